#include "base/spelling.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.hpp"

namespace stage {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= b.size(); ++i) {
      const std::size_t best =
          std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(const std::string& word, const std::vector<std::string>& known,
                       std::string otherwise) {
  // One letter in the other case is another flag altogether.
  if (word.size() == 2 && word.starts_with('-')) return otherwise;
  std::size_t closest = std::clamp<std::size_t>(word.size(), 2, 4) - 1;
  for (const std::string& candidate : known) {
    const std::size_t distance =
        edit_distance(lowercase(word).substr(0, 100), lowercase(candidate));
    if (distance >= closest) continue;
    closest = distance;
    otherwise = "did you mean " + candidate + "?";
  }
  return otherwise;
}

}  // namespace stage
