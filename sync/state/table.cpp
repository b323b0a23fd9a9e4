#include "sync/state/table.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/text.hpp"

namespace stage {
namespace {

constexpr std::string_view kRaw = "\\\t\r\n";
constexpr std::string_view kEscaped = "\\trn";
constexpr std::size_t kBatchSize = 128 * kKiB;
/// Holds the block digests of a file of 16 TiB.
constexpr std::size_t kLongestLine = 129 * kMiB;

/// Rows differ from one another, so only a crafted file compresses this well.
constexpr std::uint64_t kMostExpansion = 4000;
constexpr std::uint64_t kTextAllowance = 16 * kMiB;

}  // namespace

std::string escape_field(std::string_view bytes) {
  std::string field;
  field.reserve(bytes.size());
  for (const char c : bytes) {
    if (c == '\\' || c == '\t' || c == '\r' || c == '\n') {
      field += {'\\', kEscaped[kRaw.find(c)]};
    } else {
      field += c;
    }
  }
  return field;
}

std::optional<std::string> unescape_field(std::string_view field) {
  std::string bytes;
  for (std::size_t slash = 0; (slash = field.find('\\')) != std::string_view::npos;) {
    const std::size_t which =
        slash + 1 < field.size() ? kEscaped.find(field[slash + 1]) : std::string_view::npos;
    if (which == std::string_view::npos) return std::nullopt;
    bytes += field.substr(0, slash);
    bytes += kRaw[which];
    field.remove_prefix(slash + 2);
  }
  return bytes += field;
}

std::string format_time(Time time) {
  return fmt::format(FMT_COMPILE("{}.{:09}"), time.seconds, time.nanos);
}

std::optional<Time> parse_time(std::string_view text) {
  const std::size_t dot = text.find('.');
  if (dot == std::string_view::npos || text.size() - dot != 10) return std::nullopt;
  const auto seconds = parse_integer<std::int64_t>(text.substr(0, dot));
  const auto nanos = parse_integer<std::uint32_t>(text.substr(dot + 1));
  if (!seconds || !nanos) return std::nullopt;
  return Time{*seconds, static_cast<std::int32_t>(*nanos)};
}

std::string format_stamp(const Stamp& stamp) {
  return fmt::format(FMT_COMPILE("{}:{}:{:x}"), stamp.size, format_time(stamp.mtime), stamp.token);
}

std::optional<Stamp> parse_stamp(std::string_view text) {
  const std::size_t first = text.find(':');
  const std::size_t last = text.rfind(':');
  if (first == last) return std::nullopt;
  const auto size = parse_integer<std::uint64_t>(text.substr(0, first));
  const auto mtime = parse_time(text.substr(first + 1, last - first - 1));
  const auto token = parse_integer<std::uint64_t>(text.substr(last + 1), 16);
  if (!size || !mtime || !token) return std::nullopt;
  return Stamp{*size, *mtime, *token};
}

TableWriter::TableWriter(std::string_view kind, int version, ByteSink sink)
    : compressor_(std::move(sink)), pending_(fmt::format("{}\t{}\n", kind, version)) {}

void TableWriter::add(std::string_view row) {
  pending_ += row;
  pending_ += '\n';
  if (pending_.size() < kBatchSize) return;
  if (status_) status_ = compressor_.add(pending_);
  pending_.clear();
}

Status TableWriter::finish() {
  STAGE_TRY(status_);
  STAGE_TRY(compressor_.add(pending_));
  return compressor_.finish();
}

TableReader::TableReader(std::string kind, int version, std::function<bool(const Row&)> take_row)
    : kind_(std::move(kind)),
      version_(version),
      take_row_(std::move(take_row)),
      decompressor_([this](std::string_view text) { return take_text(text); }) {}

Status TableReader::add(std::string_view compressed) {
  for (; !compressed.empty();
       compressed.remove_prefix(std::min<std::size_t>(kKiB, compressed.size()))) {
    compressed_bytes_ += std::min<std::size_t>(kKiB, compressed.size());
    STAGE_TRY(decompressor_.add(compressed.substr(0, kKiB)));
  }
  return {};
}

Status TableReader::take_text(std::string_view text) {
  if ((text_bytes_ += text.size()) > kTextAllowance + compressed_bytes_ * kMostExpansion)
    return Error{ErrorKind::damaged,
                 fmt::format("it unpacks to over {} times its size", format_count(kMostExpansion))};
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    const std::string_view rest = text.substr(0, end);
    STAGE_TRY(take_line(partial_line_.empty() ? rest : std::string_view(partial_line_ += rest)));
    partial_line_.clear();
    text.remove_prefix(end + 1);
  }
  partial_line_ += text;
  if (partial_line_.size() <= kLongestLine) return {};
  return Error{ErrorKind::damaged, "a line is longer than " + format_bytes(kLongestLine)};
}

Status TableReader::take_line(std::string_view line) {
  const Row row = split(line, '\t');
  if (++lines_ == 1) {
    STAGE_TRY(check_heading(row, kind_, version_));
    version_found_ = parse_integer<int>(row[1]).value_or(0);
    return {};
  }
  if (take_row_(row)) return {};
  return Error{ErrorKind::damaged, fmt::format("line {} cannot be read", lines_)};
}

Status TableReader::finish() const {
  STAGE_TRY(decompressor_.finish());
  if (lines_ > 0 && partial_line_.empty()) return {};
  return Error{ErrorKind::damaged, "it is cut short"};
}

Status check_heading(const Row& heading, std::string_view kind, int version) {
  const auto found = heading.size() >= 2 ? parse_integer<int>(heading[1]) : std::nullopt;
  if (!found || heading[0] != kind) {
    return Error{ErrorKind::damaged, fmt::format("it does not start with '{}'", kind)};
  }
  if (*found <= version) return {};
  return Error{
      ErrorKind::usage,
      fmt::format("it has format version {}, and this stage reads up to {}", *found, version),
      "upgrade stage"};
}

}  // namespace stage
