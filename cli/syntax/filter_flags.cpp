#include "cli/syntax/filter_flags.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kLargestList = kGiB;

Result<Selection> read_selection(const std::string& file, bool from_nul) {
  const auto text =
      file == "-" ? read_to_end(STDIN_FILENO, kLargestList) : read_file(file, kLargestList);
  if (!text)
    return usage_error(fmt::format("cannot read {}: {}", printable(file), text.error().message));
  if (!from_nul && text->find('\0') != std::string::npos) {
    return usage_error(printable(file) + " has NUL bytes",
                       "add -0 if they end its paths, or save it as UTF-8");
  }
  Selection selection;
  std::size_t number = 0;
  for (std::string_view path : from_nul ? split(*text, '\0') : saved_lines(*text)) {
    ++number;
    if (!from_nul) path = without_trailing_blanks(path);
    if (path.empty()) continue;
    if (const Status added = selection.add(path); !added) {
      return added.error().within(
          fmt::format("{}, {} {}", printable(file), from_nul ? "path" : "line", number));
    }
  }
  return selection;
}

}  // namespace

std::vector<Flag> FilterFlags::flags() {
  return {
      {"--exclude", "PATTERN",
       "leave out what matches, as in .gitignore; a .stageignore in the source does the same",
       &exclude},
      {"--include", "PATTERN", "take what matches, even if it is excluded", &include},
      {"--files-from", "FILE", "only the paths listed in FILE (- for stdin), relative to SRC",
       &files_from},
      {"-0,--from0", "", "those paths end with NUL, as from find -print0", &from_nul},
      {"-L,--follow-links", "", "take what symlinks point to, and not the links", &follow_links},
      {"--bwlimit", "RATE", "at most this many bytes a second: 500K, 20M", &bwlimit}};
}

Result<Filter> FilterFlags::filter(const Config& config) const {
  Filter filter{.follow_links = follow_links};
  for (const std::string& pattern : config.exclude) filter.defaults.exclude(pattern);
  for (const std::string& pattern : exclude) filter.flags.exclude(pattern);
  for (const std::string& pattern : include) filter.flags.include(pattern);
  if (from_nul && !files_from)
    return usage_error("-0 says how to read --files-from, which was not given");
  if (files_from) {
    STAGE_ASSIGN(filter.selection, read_selection(*files_from, from_nul));
  }
  return filter;
}

Result<std::uint64_t> FilterFlags::bytes_per_second() const {
  if (!bwlimit) return 0;
  auto rate = parse_size(*bwlimit, kKiB);
  return rate ? rate : rate.error().within("--bwlimit");
}

}  // namespace stage::cli
