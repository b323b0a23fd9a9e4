#include "sync/lists/remakeable.hpp"

#include "base/text.hpp"

namespace stage::lists {
namespace {

std::vector<Remakeable> parse_remakeables(std::string_view text) {
  std::vector<Remakeable> kinds;
  for (const std::string_view line : split(text, '\n')) {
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
  static const std::vector<Remakeable> kKinds = parse_remakeables(
#include <remakeable.inc>
  );
  for (const Remakeable& kind : kKinds) {
    if ((is_folder || kind.is_inside) && path.ends_with(kind.sign)) return &kind;
  }
  return nullptr;
}

}  // namespace stage::lists
