#include "sync/state/ledger_rows.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

constexpr std::size_t kDigestDigits = 32;

std::string format_digest(const std::optional<Digest>& digest) {
  return digest ? digest->hex() : "-";
}

std::string format_side(const SideRecord& side) {
  return fmt::format(FMT_COMPILE("{}{}\t{:o}"), side.trusted ? "" : "?", format_stamp(side.stamp),
                     side.mode);
}

std::optional<SideRecord> parse_side(std::string_view stamp_text, std::string_view mode_text) {
  const bool trusted = !stamp_text.starts_with('?');
  const auto stamp = parse_stamp(stamp_text.substr(trusted ? 0 : 1));
  const auto mode = parse_integer<std::uint16_t>(mode_text, 8);
  if (!stamp || !mode) return std::nullopt;
  return SideRecord{*stamp, *mode, trusted};
}

}  // namespace

std::string format_record(std::string_view path, const Record& record, bool flipped) {
  std::string row = fmt::format(FMT_COMPILE("{}\t{}\t{}\t{}\t{}\t"),
                                kKindLetters[static_cast<std::size_t>(record.kind)],
                                escape_field(path), format_digest(record.digest),
                                format_side(flipped ? record.destination : record.source),
                                format_side(flipped ? record.source : record.destination));
  for (const Digest& block : record.blocks) row += block.hex();
  return row;
}

std::optional<std::pair<std::string, Record>> parse_record(const Row& row, bool flipped) {
  if (row.size() != 8 || row[0].size() != 1 || !contains(kKindLetters, row[0])) return std::nullopt;
  auto path = unescape_field(row[1]);
  const auto digest = Digest::parse(row[2]);
  const auto left = parse_side(row[3], row[4]);
  const auto right = parse_side(row[5], row[6]);
  if (!path || (!digest && row[2] != "-") || !left || !right) return std::nullopt;
  Record record{static_cast<Kind>(kKindLetters.find(row[0])), digest, flipped ? *right : *left,
                flipped ? *left : *right};
  const SideRecord removed{.trusted = false};
  record.moved = !digest && (*left == removed || *right == removed);
  for (std::size_t at = 0; at < row[7].size(); at += kDigestDigits) {
    const auto block = Digest::parse(row[7].substr(at, kDigestDigits));
    if (!block) return std::nullopt;
    record.blocks.push_back(*block);
  }
  return std::pair(std::move(*path), std::move(record));
}

std::string format_partial(std::string_view path, const Partial& partial) {
  return fmt::format("{}\t{}\t{}\t{}\t{}", escape_field(path), partial.temporary,
                     format_stamp(partial.source), partial.length, format_digest(partial.digest));
}

std::optional<std::pair<std::string, Partial>> parse_partial(const Row& row) {
  if (row.size() != 5 || !is_plain_name(row[1]) || !writer_of_temporary(row[1]))
    return std::nullopt;
  auto path = unescape_field(row[0]);
  const auto stamp = parse_stamp(row[2]);
  const auto length = parse_integer<std::uint64_t>(row[3]);
  if (!path || !stamp || !length || *length > stamp->size) return std::nullopt;
  return std::pair(std::move(*path),
                   Partial{std::string(row[1]), *stamp, *length, Digest::parse(row[4])});
}

}  // namespace stage
