#include "base/sum_line.hpp"

#include "base/text.hpp"

namespace stage {
namespace {

std::string unescaped(std::string_view name) {
  std::string path;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool is_escape = name[i] == '\\' && i + 1 < name.size();
    const char letter = name[is_escape ? ++i : i];
    path += is_escape && letter == 'n' ? '\n' : is_escape && letter == 'r' ? '\r' : letter;
  }
  return path;
}

std::optional<SumLine> parse_sum_first(std::string_view line) {
  const std::size_t gap = std::min(line.find_first_of(" \t"), line.size());
  auto sum = Sum::parse(line.substr(0, gap));
  if (!sum) return std::nullopt;
  std::string_view path = line.substr(std::min(gap + 1, line.size()));
  if (path.starts_with(' ') || path.starts_with('*')) path.remove_prefix(1);
  return SumLine{std::move(*sum), std::string(path)};
}

std::optional<SumLine> parse_tagged(std::string_view line) {
  const std::size_t open = line.find('(');
  const std::size_t equals = line.rfind('=');
  const std::size_t close = line.rfind(')', equals);
  if (equals == std::string_view::npos || close == std::string_view::npos || open >= close)
    return std::nullopt;
  auto sum = Sum::parse(trimmed(line.substr(equals + 1)));
  std::string tag = lowercase(trimmed(line.substr(0, open)));
  if (tag.starts_with("sha2-")) tag.erase(3, 2);
  std::erase(tag, '-');
  // Other algorithms have sums of the same lengths.
  if (!sum || tag != word_for(sum->algorithm)) return std::nullopt;
  return SumLine{std::move(*sum), std::string(line.substr(open + 1, close - open - 1))};
}

}  // namespace

std::optional<Sum> Sum::parse(std::string_view digits) {
  const auto algorithm = algorithm_with_digits(digits.size());
  std::string hex = lowercase(digits);
  if (!algorithm || !from_hex(hex)) return std::nullopt;
  return Sum{*algorithm, std::move(hex)};
}

std::optional<SumLine> parse_sum_line(std::string_view line) {
  const bool is_escaped = line.starts_with('\\');
  if (is_escaped) line.remove_prefix(1);
  auto parsed = parse_sum_first(line);
  if (!parsed) parsed = parse_tagged(line);
  if (parsed && is_escaped) parsed->path = unescaped(parsed->path);
  return parsed;
}

std::string format_sum_line(std::string_view hex, std::string_view path) {
  const std::string escaped =
      replaced(replaced(replaced(path, '\\', "\\\\"), '\n', "\\n"), '\r', "\\r");
  // A path of "-" would be taken for standard input.
  return (escaped == path ? "" : "\\") + std::string(hex) + (path == "-" ? "  ./" : "  ") + escaped;
}

}  // namespace stage
