#include "tests/support/text.hpp"

#include <algorithm>
#include <cctype>

namespace stage::test {
namespace {

constexpr std::string_view introducer = "\x1b[";

// The position of the letter that ends the control sequence at `start`.
std::size_t sequence_end(std::string_view text, std::size_t start) {
  return std::min(text.find_first_not_of("0123456789;?", start + introducer.size()),
                  text.size() - 1);
}

}  // namespace

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + part.size())) ++count;
  return count;
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    if (end > start) lines.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return lines;
}

std::string without_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with(introducer)) {
      at = sequence_end(text, at);
    } else {
      plain += text[at];
    }
  }
  return plain;
}

bool has_colour(std::string_view text) {
  for (auto at = text.find(introducer); at != text.npos; at = text.find(introducer, at + 1)) {
    if (text[sequence_end(text, at)] == 'm') return true;
  }
  return false;
}

int columns_of(std::string_view line) {
  return static_cast<int>(
      std::count_if(line.begin(), line.end(), [](char c) { return (c & 0xc0) != 0x80; }));
}

}  // namespace stage::test
