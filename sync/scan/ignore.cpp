#include "sync/scan/ignore.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

bool name_matches(const std::string& pattern, std::string_view name) {
  // Most names can be ruled out by their last letter, which is much quicker.
  const char last = pattern.back();
  if (last != '*' && last != '?' && last != ']' && !name.ends_with(last)) return false;
  return ::fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0;
}

/// Where the bracket expression that starts at `open` ends, if it does.
std::size_t end_of_brackets(std::string_view pattern, std::size_t open) {
  const std::size_t first = open + (pattern.find_first_of("!^", open) == open + 1 ? 2 : 1);
  for (std::size_t at = first; at < pattern.size(); ++at) {
    if (pattern[at] == ']' && at > first) return at;
    if (pattern[at] == '\\')
      ++at;
    else if (const std::size_t end = pattern.find(":]", at);
             pattern.substr(at).starts_with("[:") && end != std::string_view::npos)
      at = end + 1;
  }
  return std::string_view::npos;
}

/// With a slash only where it parts two names. Empty if git would match nothing with it.
std::string with_plain_slashes(std::string_view pattern) {
  std::string plain;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::size_t end =
        pattern[at] == '[' ? end_of_brackets(pattern, at) : at + (pattern[at] == '\\' ? 1 : 0);
    if (end >= pattern.size()) return "";
    const std::string_view piece = pattern.substr(at, end + 1 - at);
    at = end;
    if (piece == "\\/" && at + 1 == pattern.size()) return "";
    // In brackets it matches nothing, but still ties the pattern to its folder.
    if (piece.starts_with('[') && contains(piece, "/") && !plain.starts_with('/'))
      plain.insert(0, "/");
    plain += piece.starts_with('[') ? replaced(piece, '/', "")
             : piece == "\\/"       ? "/"
                                    : std::string(piece);
  }
  return plain;
}

std::string as_git_means(std::string_view written) {
  const std::string pattern = with_plain_slashes(written);
  std::vector<std::string_view> names = split(pattern, '/');
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == "." || (names[i].empty() && i > 0 && i + 1 < names.size())) return "";
    if (names[i].size() > 2 && names[i].find_first_not_of('*') == std::string_view::npos)
      names[i] = "**";
  }
  return fmt::format("{}", fmt::join(names, "/"));
}

}  // namespace

Pattern::Pattern(std::string_view text) : text_(text) {
  folders_only_ = text.ends_with('/');
  while (text.ends_with('/')) text.remove_suffix(1);
  anchored_ = contains(text, "/");
  for (const std::string_view part : split(text, '/')) {
    if (!part.empty() && part != ".") parts_.emplace_back(part);
  }
  // "a/**" is everything inside a, and not a itself.
  if (anchored_ && !parts_.empty() && parts_.back() == "**") parts_.emplace_back("*");
}

bool Pattern::matches(std::string_view path, bool is_folder) const {
  if (parts_.empty() || (folders_only_ && !is_folder)) return false;
  if (!anchored_) return name_matches(parts_[0], name_of(path));

  // Only the latest "**" is ever stretched, which keeps this quadratic at worst.
  const std::vector<std::string_view> names = split(path, '/');
  std::size_t part = 0;
  std::optional<std::pair<std::size_t, std::size_t>> retry;
  for (std::size_t name = 0; name < names.size();) {
    if (part < parts_.size() && parts_[part] == "**") {
      retry = {++part, name};
    } else if (part < parts_.size() && name_matches(parts_[part], names[name])) {
      ++part;
      ++name;
    } else if (retry) {
      part = retry->first;
      name = ++retry->second;
    } else {
      return false;
    }
  }
  return part == parts_.size();
}

std::string Pattern::fixed_part() const {
  const auto is_fixed = [](const std::string& part) {
    return part.find_first_of("\\*?[") == std::string::npos;
  };
  if (parts_.empty() || !is_fixed(parts_.back())) return "";
  if (!anchored_ || !std::ranges::all_of(parts_, is_fixed)) return parts_.back();
  return fmt::format("/{}", fmt::join(parts_, "/"));
}

std::string literal_pattern(std::string_view path) {
  std::string pattern;
  for (const char letter : path) {
    if (contains("\\*?[", {&letter, 1})) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

IgnoreRules IgnoreRules::parse(std::string_view file_text) {
  IgnoreRules rules;
  for (const std::string_view saved : saved_lines(file_text)) {
    std::string_view line = without_trailing_blanks(saved);
    // A backslash keeps the space after it.
    if (line.ends_with('\\')) line = saved.substr(0, line.size() + 1);
    if (line.empty() || line.starts_with('#')) continue;
    line.starts_with('!') ? rules.include(line.substr(1)) : rules.exclude(line);
  }
  return rules;
}

IgnoreRules IgnoreRules::parse_as_git(std::string_view file_text) {
  IgnoreRules rules;
  for (const std::string_view saved : saved_lines(file_text)) {
    std::string_view line = saved.substr(0, saved.find_last_not_of(' ') + 1);
    const std::size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
    line = saved.substr(0, line.size() + backslashes % 2);
    const bool includes = line.starts_with('!');
    const std::string pattern = as_git_means(line.substr(includes ? 1 : 0));
    if (pattern.empty() || line.starts_with('#')) continue;
    includes ? rules.include(pattern) : rules.exclude(pattern);
  }
  return rules;
}

void IgnoreRules::add(const IgnoreRules& other) {
  for (const Rule& rule : other.rules_) add(rule);
}

void IgnoreRules::add(Rule rule) {
  by_fixed_part_[rule.pattern.fixed_part()].push_back(rules_.size());
  rules_.push_back(std::move(rule));
}

IgnoreRules IgnoreRules::reworded(
    const std::function<std::vector<std::string>(const std::string&)>& reword) const {
  IgnoreRules result;
  for (const Rule& rule : rules_) {
    for (const std::string& text : reword(rule.pattern.text()))
      result.add({Pattern(text), rule.excludes});
  }
  return result;
}

std::vector<std::string> IgnoreRules::patterns() const {
  std::vector<std::string> texts;
  for (const Rule& rule : rules_) {
    if (rule.excludes) texts.push_back(rule.pattern.text());
  }
  return texts;
}

bool IgnoreRules::covers(std::string_view path, bool is_folder) const {
  for (; !path.empty(); path = parent_of(path), is_folder = true) {
    if (excludes(path, is_folder).value_or(false)) return true;
  }
  return false;
}

const IgnoreRules::Rule* IgnoreRules::last_for(
    std::string_view path, const std::function<bool(const Pattern&)>& accepts) const {
  if (rules_.empty()) return nullptr;
  std::size_t end = 0;
  for (const std::string& key :
       {std::string(), std::string(name_of(path)), '/' + std::string(path)}) {
    const auto found = by_fixed_part_.find(key);
    if (found == by_fixed_part_.end()) continue;
    for (auto next = found->second.rbegin(); next != found->second.rend() && *next >= end; ++next) {
      if (accepts(rules_[*next].pattern)) end = *next + 1;
    }
  }
  return end == 0 ? nullptr : &rules_[end - 1];
}

const IgnoreRules::Rule* IgnoreRules::rule_for(std::string_view path, bool is_folder) const {
  return last_for(path, [&](const Pattern& pattern) { return pattern.matches(path, is_folder); });
}

const IgnoreRules::Rule* IgnoreRules::near_miss_for(std::string_view path, bool is_folder) const {
  for (std::size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string_view::npos;) {
    const std::string_view lower = path.substr(slash + 1);
    const Rule* rule = last_for(lower, [&](const Pattern& pattern) {
      return pattern.is_anchored_in_passing() && pattern.matches(lower, is_folder);
    });
    if (rule != nullptr) return rule;
  }
  return nullptr;
}

std::optional<bool> IgnoreRules::excludes(std::string_view path, bool is_folder) const {
  const Rule* rule = rule_for(path, is_folder);
  return rule == nullptr ? std::nullopt : std::optional(rule->excludes);
}

}  // namespace stage
