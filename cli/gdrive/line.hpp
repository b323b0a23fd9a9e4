#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.hpp"

// gdrive's command line: flags anywhere after the command's words, each value in the next word.
namespace stage::cli::gdrive {

class Client;
struct Line;

struct Option {
  std::string_view name;
  std::string_view letter;
  std::string_view value;
  std::string_view help;
};

struct Verb {
  std::string_view words;     ///< "sync upload"
  std::string_view operands;  ///< "PATH ID"
  std::string_view flags;     ///< Their long names.
  std::string_view summary;
  Status (*run)(const Line&, Client&);
};

const std::vector<Verb>& verbs();
/// The verb's own, or with none those that every verb takes.
std::vector<Option> options_of(const Verb* verb);
/// The longest that `words` start with, if any.
const Verb* find_verb(const std::vector<std::string>& words);

struct Line {
  const Verb* verb = nullptr;
  std::vector<std::string> operands;
  /// By long name. A switch has an empty value.
  std::map<std::string, std::vector<std::string>, std::less<>> flags;

  [[nodiscard]] bool has(std::string_view flag) const { return flags.contains(flag); }
  [[nodiscard]] std::string text(std::string_view flag, const std::string& otherwise = "") const;
  [[nodiscard]] std::int64_t number(std::string_view flag, std::int64_t otherwise) const;
};

Result<Line> parse_line(const std::vector<std::string>& words);

/// `words`, with the flags of `line` that say how to log in.
std::vector<std::string> with_same_login(const Line& line, std::vector<std::string> words);

/// Of the commands that start with `words`, or with none an overview.
Result<std::string> help_for(const std::vector<std::string>& words);

}  // namespace stage::cli::gdrive
