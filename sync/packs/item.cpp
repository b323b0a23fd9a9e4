#include "sync/packs/item.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::backup {
namespace {

constexpr std::size_t kLongestPath = 8192;

}  // namespace

Item Item::from(std::string path, const Entry& entry) {
  Item item{std::move(path), entry.kind, entry.mode, entry.stamp};
  if (entry.kind == Kind::link) item.target = entry.target;
  if (entry.kind != Kind::file) item.stamp = {0, entry.stamp.mtime};
  return item;
}

bool Item::has_stamp_of(const Entry& entry, const Capabilities& seen_by) const {
  if (!trusted || !is_file() || entry.kind != Kind::file) return false;
  if (stamp == entry.stamp) return true;
  // The host itself may have made this row, with a stamp that SFTP does not show.
  return seen_by.whole_seconds && !stamp.has_optional_token() &&
         entry.stamp == Stamp{stamp.size, seen_by.stored(stamp.mtime)};
}

bool same_time(Time a, Time b) {
  return a.seconds == b.seconds && (a.nanos == b.nanos || a.nanos == 0 || b.nanos == 0);
}

std::string_view word_for(Wholeness wholeness) {
  return wholeness == Wholeness::unknown ? "-" : wholeness == Wholeness::cut ? "cut" : "whole";
}

Wholeness parse_wholeness(std::string_view word) {
  return word == "cut" ? Wholeness::cut : word == "whole" ? Wholeness::whole : Wholeness::unknown;
}

std::string format_item(const Item& item) {
  const std::string content = item.is_file()            ? item.digest.hex()
                              : item.kind == Kind::link ? escape_field(item.target)
                                                        : "-";
  return fmt::format(FMT_COMPILE("{}\t{}\t{}\t{:o}\t{}\t{}\t{}{:x}"),
                     kKindLetters[static_cast<std::size_t>(item.kind)],
                     item.path.empty() ? "." : escape_field(item.path), item.stamp.size, item.mode,
                     format_time(item.stamp.mtime), content, item.trusted ? "" : "?",
                     item.stamp.token);
}

std::optional<Item> parse_item(const Row& row) {
  if (row.size() < kItemFields || row[0].size() != 1 || !contains(kKindLetters, row[0]))
    return std::nullopt;
  const auto kind = static_cast<Kind>(kKindLetters.find(row[0]));
  const bool trusted = !row[6].starts_with('?');
  auto path = unescape_field(row[1]);
  const auto size = parse_integer<std::int64_t>(row[2]);
  const auto mode = parse_integer<std::uint16_t>(row[3], 8);
  const auto mtime = parse_time(row[4]);
  const auto digest = kind == Kind::file ? Digest::parse(row[5]) : Digest{};
  auto target = kind == Kind::link ? unescape_field(row[5]) : "";
  const auto token = parse_integer<std::uint64_t>(row[6].substr(trusted ? 0 : 1), 16);
  if (!path || !size || *size < 0 || !mode || !mtime || !digest || !target || !token)
    return std::nullopt;
  if (*path == "." && kind == Kind::folder) {
    path->clear();
  } else if (path->size() > kLongestPath || !is_plain_path(*path)) {
    return std::nullopt;
  }
  return Item{std::move(*path),
              kind,
              *mode,
              {static_cast<std::uint64_t>(*size), *mtime, *token},
              trusted,
              *digest,
              std::move(*target)};
}

}  // namespace stage::backup
