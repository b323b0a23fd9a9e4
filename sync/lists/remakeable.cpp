#include "sync/lists/remakeable.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace stage::lists {
namespace {

constexpr std::string_view kRemakeableText =
#include <remakeable.inc>
    ;

std::vector<Remakeable> parse_remakeables() {
  std::vector<Remakeable> kinds;
  for (const std::string_view line : split(kRemakeableText, '\n')) {
    const auto fields = split(line, '|');
    if (fields.size() != 3) continue;
    const std::string_view sign = trimmed(fields[0].substr(fields[0].find(' ')));
    kinds.push_back({'/' + std::string(sign), line.starts_with("has "),
                     std::string(trimmed(fields[1])), trimmed(fields[2]) == "remove"});
  }
  return kinds;
}

}  // namespace

const Remakeable* remakeable_by(std::string_view path, bool is_folder) {
  static const std::vector<Remakeable> kKinds = parse_remakeables();
  for (const Remakeable& kind : kKinds) {
    if ((is_folder || kind.is_inside) && path.ends_with(kind.sign)) return &kind;
  }
  return nullptr;
}

bool is_part_of_an_environment(std::string_view name) {
  return std::ranges::any_of(split(kRemakeableText, '\n'), [name](std::string_view line) {
    return line.starts_with("parts ") && is_among(name, line.substr(line.find(' ') + 1));
  });
}

}  // namespace stage::lists
