#include "cli/syntax/filter_flags.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/syntax/times.hpp"
#include "sync/lists/lists.hpp"

namespace stage::cli {
namespace {

template <class T, class Parse>
Status read_limit(const std::optional<std::string>& text, const char* flag, std::optional<T>& limit,
                  Parse parse) {
  if (!text) return {};
  const Result<T> value = parse(*text);
  if (!value) return value.error().within(flag);
  limit = *value;
  return {};
}

Result<Selection> read_selection(const std::string& file, bool from_nul) {
  const auto text = read_list(file);
  STAGE_TRY(text);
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
  std::vector<Flag> all = patterns.flags();
  all.insert(
      all.end(),
      {{"--gitignore", "", "leave out what git would, and .git itself: for code, not results",
        &gitignore},
       {"--max-size", "SIZE", "leave out larger files: 50M", &max_size},
       {"--min-size", "SIZE", "leave out smaller files", &min_size},
       {"--newer", "WHEN", "only files modified since then: 1d, 2026-12-01", &newer},
       {"--older", "WHEN", "only files modified before then", &older},
       {"--files-from", "FILE", "only the paths listed in FILE (- for stdin), which lie in SRC",
        &files_from},
       {"-0,--from0", "", "those paths end with NUL, as from find -print0", &from_nul},
       {"-L,--follow-links", "", "take what symlinks point to, and not the links", &follow_links},
       {"--copy-unsafe-links", "", "do that only for links that lead out of SRC",
        &copy_unsafe_links},
       {"--bwlimit", "RATE", "at most this many bytes a second: 500K, 20M", &bwlimit}});
  return all;
}

std::vector<Flag> FilterFlags::pattern_and_rate_flags() {
  std::vector<Flag> some = patterns.flags();
  some.push_back(flags().back());
  return some;
}

Result<Filter> FilterFlags::filter(const Config& config) const {
  Filter filter{.follow_links = follow_links,
                .outside_links = copy_unsafe_links ? OutsideLinks::follow : OutsideLinks::name,
                .heeds_git = gitignore};
  STAGE_ASSIGN(filter.limits, limits());
  for (const std::string& pattern : config.exclude) filter.defaults.exclude(pattern);
  STAGE_TRY(patterns.read_into(filter));
  if (from_nul && !files_from)
    return usage_error("-0 says how to read --files-from, which was not given");
  if (files_from) {
    STAGE_ASSIGN(filter.selection, read_selection(*files_from, from_nul));
  }
  return filter;
}

Result<FileLimits> FilterFlags::limits() const {
  const auto size = [](const std::string& text) { return parse_size(text, 1); };
  const auto moment = [](const std::string& text) {
    return parse_moment(text, Edge::start, wall_clock().seconds);
  };
  FileLimits limits;
  STAGE_TRY(read_limit(max_size, "--max-size", limits.largest, size));
  STAGE_TRY(read_limit(min_size, "--min-size", limits.smallest, size));
  STAGE_TRY(read_limit(newer, "--newer", limits.since, moment));
  STAGE_TRY(read_limit(older, "--older", limits.before, moment));
  if (limits.largest && limits.smallest > limits.largest)
    return usage_error("--min-size is more than --max-size, so no file would be taken");
  if (limits.before && limits.since >= limits.before)
    return usage_error("--newer is no earlier than --older, so no file would be taken");
  return limits;
}

IgnoreRules markers_for(const Config& config) {
  IgnoreRules markers = lists::markers();
  for (const std::string& pattern : config.markers) markers.add(IgnoreRules::parse(pattern));
  return markers;
}

Result<std::uint64_t> FilterFlags::bytes_per_second() const {
  if (!bwlimit) return 0;
  auto rate = parse_size(*bwlimit, kKiB);
  return rate ? rate : rate.error().within("--bwlimit");
}

}  // namespace stage::cli
