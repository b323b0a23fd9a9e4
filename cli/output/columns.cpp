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

}  // namespace stage::cli
