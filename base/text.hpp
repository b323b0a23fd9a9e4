#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stage {

/// `bytes` as they are if a terminal can show them safely, else quoted and escaped.
std::string printable(std::string_view bytes);

/// One word for a POSIX shell.
std::string shell_quoted(std::string_view word);

/// A command line for a POSIX shell.
std::string shell_line(const std::vector<std::string>& words);
std::string replaced(std::string_view text, char what, std::string_view with);

std::string lowercase(std::string_view text);
std::string_view trimmed(std::string_view text);
bool contains(std::string_view text, std::string_view part);
/// Whether `word` is one of `words`, which have spaces between them.
bool is_among(std::string_view word, std::string_view words);
/// Letters, digits, - and _ only.
bool is_one_word(std::string_view text);

/// Every field, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string_view without_trailing_blanks(std::string_view line);

/// The lines of a file that a person saved: without a byte order mark or carriage returns.
std::vector<std::string_view> saved_lines(std::string_view text);

/// As PowerShell's `>` writes it. Text in another encoding has no NUL.
bool is_utf16(std::string_view text);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);

/// Empty unless all of `text` is the number.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value, base);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return value;
}

}  // namespace stage
