#include "cli/syntax/pattern_flags.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <deque>
#include <utility>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kLargestList = kGiB;

/// Takes rsync's "- " or "+ " off its front, and says whether that excludes. Empty without one.
std::optional<bool> take_sign(std::string_view& pattern) {
  if (!pattern.starts_with("+ ") && !pattern.starts_with("- ")) return std::nullopt;
  return std::exchange(pattern, pattern.substr(2))[0] == '-';
}

Result<IgnoreRules> read_exclusions(const std::string& file) {
  STAGE_ASSIGN(const std::string text, read_list(file));
  if (text.find('\0') != std::string::npos)
    return usage_error(printable(file) + " is not plain text", "save it as UTF-8");
  // A list that was written for rsync may mark its lines, and there the first that matches counts.
  std::vector<std::string_view> lines = saved_lines(text);
  if (std::ranges::any_of(lines, [](std::string_view line) { return line.starts_with("+ "); }))
    std::ranges::reverse(lines);
  std::string rules;
  for (std::string_view line : lines) {
    if (!take_sign(line).value_or(true)) rules += '!';
    (rules += line) += '\n';
  }
  return IgnoreRules::parse(rules);
}

/// rsync lets a sign outrank the flag.
IgnoreRules rule_from(std::string_view pattern, bool excludes) {
  excludes = take_sign(pattern).value_or(excludes);
  IgnoreRules rule;
  excludes ? rule.exclude(pattern) : rule.include(pattern);
  return rule;
}

/// In rsync, "dir/***" is a folder of that name at any depth with all that it holds, and a "**"
/// within a name matches across folders.
std::vector<std::string> without_rsyncs_stars(const std::string& pattern) {
  if (pattern.ends_with("/***")) {
    const std::string folder = pattern.substr(0, pattern.size() - 3);
    const std::string anywhere = (folder.starts_with('/') ? "" : "**/") + folder;
    return {folder, folder + "**", anywhere, anywhere + "**"};
  }
  for (const std::string_view name : split(pattern, '/')) {
    if (name == "**" || !contains(name, "**")) continue;
    const std::size_t stars = name.data() - pattern.data() + name.find("**");
    const bool is_anchored = pattern.find('/') < pattern.size() - 1;
    return {pattern, fmt::format("{}{}*/**/*{}", is_anchored ? "" : "**/", pattern.substr(0, stars),
                                 pattern.substr(stars + 2))};
  }
  return {pattern};
}

}  // namespace

Result<std::string> read_list(const std::string& file) {
  auto text = file == "-" ? read_to_end(STDIN_FILENO, kLargestList) : read_file(file, kLargestList);
  if (text) return text;
  return usage_error(fmt::format("cannot read {}: {}", printable(file), text.error().message));
}

// --include is first, so that a line that is written from these needs no word about rsync.
std::vector<Flag> PatternFlags::flags() {
  return {
      {"--include", "PATTERN", "take what matches, even if it is excluded", &include, {}, &order},
      {"--exclude",
       "PATTERN",
       "leave out what matches, as in .gitignore; a .stageignore in the source does the same",
       &exclude,
       {},
       &order},
      {"--exclude-from",
       "FILE",
       "leave out what the patterns in FILE match",
       &exclude_from,
       {},
       &order}};
}

Status PatternFlags::read_into(Filter& filter) const {
  std::map<std::string, std::deque<IgnoreRules>> by_flag;
  for (const std::string& file : exclude_from) {
    STAGE_ASSIGN(by_flag["--exclude-from"].emplace_back(), read_exclusions(file));
  }
  for (const std::string& pattern : exclude)
    by_flag["--exclude"].push_back(rule_from(pattern, true));
  for (const std::string& pattern : include)
    by_flag["--include"].push_back(rule_from(pattern, false));
  IgnoreRules ranked;
  for (const char* flag : {"--exclude-from", "--exclude", "--include"}) {
    for (const IgnoreRules& rules : by_flag[flag]) ranked.add(rules);
  }
  filter.flags = ranked.reworded(without_rsyncs_stars);
  if (order.size() < 2) return {};

  IgnoreRules first_counts;
  IgnoreRules excluded;
  auto included = include.begin();
  for (const std::string& flag : order) {
    IgnoreRules rules = std::move(by_flag[flag].front());
    by_flag[flag].pop_front();
    if (flag != "--include") excluded.add(rules);
    // An --include that would be idle in rsync was not written for it.
    const bool is_an_exception =
        flag == "--include" && excluded.covers(tidy_path("./" + *included++), true);
    if (!is_an_exception) std::swap(rules, first_counts);
    first_counts.add(rules);
  }
  filter.as_in_rsync = first_counts.reworded(without_rsyncs_stars);
  return {};
}

}  // namespace stage::cli
