#include "cli/output/columns.hpp"

#include <algorithm>

namespace stage::cli {

std::vector<std::string> in_columns(const Rows& rows, std::size_t gap, Measure width_of) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i)
      line +=
          row[i] + std::string(i + 1 < row.size() ? widths[i] + gap - width_of(row[i]) : 0, ' ');
  }
  return lines;
}

}  // namespace stage::cli
