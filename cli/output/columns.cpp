#include "cli/output/columns.hpp"

#include <algorithm>

namespace stage::cli {

std::vector<std::string> in_columns(const Rows& rows, std::size_t gap,
                                    const std::set<std::size_t>& right_aligned, Measure width_of) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      const bool to_the_right = right_aligned.contains(i);
      line += to_the_right ? padding + row[i] : row[i];
      if (i + 1 < row.size()) line += (to_the_right ? "" : padding) + std::string(gap, ' ');
    }
  }
  return lines;
}

std::string shortened(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  const auto starts_a_letter = [text](std::size_t at) { return (text[at] & 0xc0) != 0x80; };
  const std::size_t room = width - std::min<std::size_t>(width, 3);
  // The end of a path says the most.
  std::size_t head = text.size() - 1;
  while (head > 0 && (!starts_a_letter(head) || display_width(text.substr(0, head)) > room / 3))
    --head;
  const std::size_t rest = room - display_width(text.substr(0, head));
  std::size_t tail = head;
  while (tail < text.size() && (!starts_a_letter(tail) || display_width(text.substr(tail)) > rest))
    ++tail;
  return std::string(text.substr(0, head)).append("...").append(text.substr(tail));
}

void fit_column(Rows& rows, std::size_t column, std::size_t gap, std::size_t width) {
  constexpr std::size_t kNarrowest = 12;
  Rows others = rows;
  for (auto& row : others) row[column].clear();
  std::size_t taken = 0;
  for (const std::string& line : in_columns(others, gap))
    taken = std::max(taken, display_width(line));
  for (auto& row : rows)
    row[column] = shortened(row[column], std::max(kNarrowest, width - std::min(width, taken)));
}

}  // namespace stage::cli
