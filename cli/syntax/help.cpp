#include "cli/syntax/help.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kWidth = 79;
constexpr std::size_t kFlagColumn = 26;

/// Continues a line that is already `indent` columns long.
std::string wrapped(std::string_view text, std::size_t indent) {
  std::string out;
  std::size_t column = indent;
  for (const std::string_view word : split(text, ' ')) {
    if (column > indent) {
      const bool fits = column + 1 + word.size() <= kWidth;
      out += fits ? " " : '\n' + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    out += word;
    column += word.size();
  }
  return out + '\n';
}

std::string flag_lines(const std::vector<Flag>& flags) {
  std::string out;
  for (const Flag& flag : flags) {
    const std::string names = fmt::format("  {}{} {}", flag.names.starts_with("--") ? "    " : "",
                                          fmt::join(split(flag.names, ','), ", "), flag.value_name);
    out += fmt::format("{:<{}}", names, kFlagColumn);
    if (names.size() >= kFlagColumn) out += '\n' + std::string(kFlagColumn, ' ');
    out += wrapped(flag.help, kFlagColumn);
  }
  return out;
}

}  // namespace

std::string wrapped_line(std::string_view text) { return std::string(trimmed(wrapped(text, 0))); }

std::string overview(const std::vector<Task>& tasks) {
  std::string out = fmt::format("stage {}.\n\n", kPurpose);
  for (const Task& task : tasks) {
    out += fmt::format("{:<16}{}\n{:<18}{}\n", task.title + ':', fmt::join(task.commands, ", "), "",
                       task.example);
  }
  return out + "\n" + wrapped(kAboutPlaces, 0) +
         "\n`stage COMMAND --help` explains a command, with its flags and examples.\n"
         "`man stage` has all of them, and `stage --version` shows the version.\n";
}

std::string command_help(const Syntax& command, const std::vector<Flag>& common_flags) {
  std::string out = fmt::format("Usage: stage {} [FLAGS] {}\n\n{}\nExamples:\n", command.name,
                                command.operands.shown, wrapped(command.description, 0));
  for (const Example& example : command.examples) {
    out += fmt::format("  {}\n      {}", example.line, wrapped(example.meaning, 6));
  }
  if (!command.flags.empty()) out += "\nFlags:\n" + flag_lines(command.flags);
  return out + "\nOn every command:\n" + flag_lines(common_flags);
}

}  // namespace stage::cli
