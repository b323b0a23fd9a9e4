#include "cli/gdrive/formats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/local_time.hpp"
#include "base/text.hpp"
#include "transports/drive/node.hpp"

namespace stage::cli::gdrive {
namespace {

constexpr std::int64_t kNarrowestCut = 9;

/// As in mime.types: those that export makes or import takes, which must not depend on the machine.
constexpr std::string_view kUsualTypes = R"(
text/plain txt
text/csv csv
text/tab-separated-values tsv
text/html html htm
text/markdown md
application/pdf pdf
application/rtf rtf
application/zip zip
application/epub+zip epub
application/json json
application/vnd.google-apps.script+json json
image/svg+xml svg
image/png png
image/jpeg jpg jpeg
application/vnd.oasis.opendocument.text odt
application/vnd.oasis.opendocument.spreadsheet ods
application/vnd.oasis.opendocument.presentation odp
application/vnd.openxmlformats-officedocument.wordprocessingml.document docx
application/vnd.openxmlformats-officedocument.spreadsheetml.sheet xlsx
application/vnd.openxmlformats-officedocument.presentationml.presentation pptx
)";

struct MediaTypes {
  std::map<std::string, std::string, std::less<>> by_extension;
  std::map<std::string, std::string, std::less<>> extensions;

  MediaTypes() {
    const auto system = read_file("/etc/mime.types", kMiB);
    const std::string all = std::string(kUsualTypes) + replaced(system ? *system : "", '\t', " ");
    for (const std::string_view line : saved_lines(all)) {
      auto words = split(line.substr(0, line.find('#')), ' ');
      std::erase(words, "");
      for (std::size_t i = 1; i < words.size(); ++i) {
        by_extension.emplace(words[i], words[0]);
        extensions.emplace(words[0], words[i]);
      }
    }
  }
};

const MediaTypes& media_types() {
  static const MediaTypes kTypes;
  return kTypes;
}

/// `nanos` in `unit`s, without needless zeros.
std::string fraction_text(std::int64_t nanos, std::int64_t unit) {
  std::string digits = std::to_string(unit + nanos % unit).substr(1);
  digits.erase(digits.find_last_not_of('0') + 1);
  return std::to_string(nanos / unit) + (digits.empty() ? "" : '.' + digits);
}

}  // namespace

std::string size_text(std::optional<std::int64_t> bytes, bool exact) {
  if (bytes.value_or(0) == 0) return "";
  if (exact) return fmt::format("{} B", *bytes);
  auto value = static_cast<double>(*bytes);
  constexpr std::array kUnits{"B", "KB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; value > 1000 && unit + 1 < kUnits.size(); ++unit) value /= 1000;
  return fmt::format("{:.1f} {}", value, kUnits[unit]);
}

std::string rate_text(std::uint64_t bytes, Steady::time_point start) {
  return size_text(static_cast<std::int64_t>(static_cast<double>(bytes) /
                                             std::max(1.0, seconds_since(start)))) +
         "/s";
}

std::string time_text(const std::string& moment) {
  return moment.empty() ? "" : local_text(drive::parse_moment(moment).seconds);
}

std::string conflict_time_text(Time time) {
  return fmt::format("{}.{:03}", local_text(time.seconds, "%b %e %Y %H:%M:%S"),
                     time.nanos / 1'000'000);
}

std::string duration_text(Steady::duration duration) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  const std::int64_t nanos = std::chrono::nanoseconds(duration).count();
  if (nanos < kSecond) return fraction_text(nanos, kSecond / 1000) + "ms";
  const std::int64_t minutes = nanos / kSecond / 60;
  return (minutes >= 60 ? fmt::format("{}h", minutes / 60) : "") +
         (minutes > 0 ? fmt::format("{}m", minutes % 60) : "") +
         fraction_text(nanos % (60 * kSecond), kSecond) + 's';
}

std::string truth_text(const std::string& json_value) {
  return json_value == "true" ? "True" : "False";
}

std::string type_text(const Json& file) {
  return file.text("/mimeType") == drive::kFolderType ? "dir"
         : file.text("/md5Checksum").empty()          ? "doc"
                                                      : "bin";
}

std::string shortened(const std::string& name, std::int64_t width) {
  std::string text = printable(name);
  const auto length = static_cast<std::int64_t>(count_code_points(text));
  if (width < kNarrowestCut || length <= width) return text;
  const auto offset_of = [&](std::int64_t characters) {
    std::size_t offset = 0;
    while (offset < text.size() && ((text[offset] & 0xC0) == 0x80 || characters-- > 0)) ++offset;
    return offset;
  };
  return text.substr(0, offset_of((width - 2) / 2)) + "..." +
         text.substr(offset_of(length - (width - 3) / 2));
}

std::string table_text(Rows rows, const Line& line) {
  if (line.has("--no-header")) rows.erase(rows.begin());
  // As gdrive does, since scripts cut its tables by position.
  return rows.empty()
             ? ""
             : fmt::format("{}\n", fmt::join(in_columns(rows, 3, {}, count_code_points), "\n"));
}

std::string media_type_of(std::string_view name) {
  const auto& types = media_types().by_extension;
  const auto found =
      contains(name, ".") ? types.find(lowercase(name.substr(name.rfind('.') + 1))) : types.end();
  if (found == types.end()) return "";
  return found->second + (found->second.starts_with("text/") ? "; charset=utf-8" : "");
}

std::string extension_for(std::string_view media_type) {
  const auto found = media_types().extensions.find(media_type);
  return found == media_types().extensions.end() ? "" : '.' + found->second;
}

}  // namespace stage::cli::gdrive
