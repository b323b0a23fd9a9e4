#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace stage {

/// One gitignore pattern.
class Pattern {
public:
  explicit Pattern(std::string_view text);
  [[nodiscard]] const std::string& text() const { return text_; }
  /// `path` is relative to the folder that the pattern belongs to.
  [[nodiscard]] bool matches(std::string_view path, bool is_folder) const;

  /// Whether a slash in its middle ties it to its own folder. In rsync, only one at its start does.
  [[nodiscard]] bool is_anchored_in_passing() const {
    return anchored_ && !text_.starts_with('/') && !text_.starts_with("./") &&
           !text_.starts_with("**");
  }

  /// What a path must be to match it, if it has no wildcard, or else what its name must be. The
  /// first starts with a slash. Empty if neither is fixed.
  [[nodiscard]] std::string fixed_part() const;

private:
  std::string text_;
  std::vector<std::string> parts_;
  bool anchored_ = false;
  bool folders_only_ = false;
};

/// The pattern that matches `path` as it is spelt, whatever letters it has.
std::string literal_pattern(std::string_view path);

/// The rules of one ignore file, or of the command line. The last that matches decides.
class IgnoreRules {
public:
  static IgnoreRules parse(std::string_view file_text);
  /// Without the slips that parse() forgives, as a rule that git finds idle must stay so.
  static IgnoreRules parse_as_git(std::string_view file_text);

  void exclude(std::string_view pattern) { add({Pattern(pattern), true}); }
  void include(std::string_view pattern) { add({Pattern(pattern), false}); }

  /// Adds the rules of `other` after these.
  void add(const IgnoreRules& other);
  /// These rules with other patterns. One for which `reword` gives nothing is left out.
  [[nodiscard]] IgnoreRules reworded(
      const std::function<std::vector<std::string>(const std::string&)>& reword) const;
  /// The patterns of the rules that exclude.
  [[nodiscard]] std::vector<std::string> patterns() const;

  [[nodiscard]] bool empty() const { return rules_.empty(); }
  struct Rule {
    Pattern pattern;
    bool excludes;
  };
  /// The one that decides. Null if none matches.
  [[nodiscard]] const Rule* rule_for(std::string_view path, bool is_folder) const;
  /// One that rsync would apply to this path, and that here holds only further up.
  [[nodiscard]] const Rule* near_miss_for(std::string_view path, bool is_folder) const;
  /// Empty if no rule matches.
  [[nodiscard]] std::optional<bool> excludes(std::string_view path, bool is_folder) const;

  /// Whether `path`, or a folder above it, is matched.
  [[nodiscard]] bool covers(std::string_view path, bool is_folder) const;

private:
  void add(Rule rule);
  /// The last rule that could match `path` and that `accepts`.
  [[nodiscard]] const Rule* last_for(std::string_view path,
                                     const std::function<bool(const Pattern&)>& accepts) const;

  std::vector<Rule> rules_;
  /// Their numbers, by Pattern::fixed_part(), so that a long list of names costs a file nothing.
  std::unordered_map<std::string, std::vector<std::size_t>> by_fixed_part_;
};

}  // namespace stage
