#include "base/braces.hpp"

#include <vector>

#include "base/text.hpp"
#include "base/units.hpp"

namespace stage {
namespace {

constexpr std::size_t kMostAlternatives = 1000;

}  // namespace

std::optional<std::pair<std::size_t, std::size_t>> find_braces(const std::string& text) {
  for (std::size_t close = text.find('}'); close != std::string::npos;
       close = text.find('}', close + 1)) {
    const std::size_t open = text.find_last_of("{}", close - 1);
    if (open < close && text[open] == '{' && text.find(',', open) < close)
      return {{open, close - open + 1}};
  }
  return std::nullopt;
}

Result<std::set<std::string>> alternatives_of(const std::string& path) {
  std::set<std::string> done;
  std::vector<std::string> waiting{path};
  for (std::size_t made = 0; !waiting.empty(); ++made) {
    if (made > 2 * kMostAlternatives)
      return usage_error("its braces stand for over " + counted(kMostAlternatives, "name"));
    const std::string text = std::move(waiting.back());
    waiting.pop_back();
    const auto braces = find_braces(text);
    if (!braces) {
      done.insert(text);
      continue;
    }
    const auto [start, length] = *braces;
    for (const std::string_view choice :
         split(std::string_view(text).substr(start + 1, length - 2), ','))
      waiting.push_back(std::string(text).replace(start, length, choice));
  }
  return done;
}

}  // namespace stage
