#include "cli/syntax/actions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "base/text.hpp"

namespace stage::cli {

Status require_action(const Syntax& syntax, const std::string& typed) {
  const std::vector<std::string>& actions = syntax.operands.actions;
  if (std::ranges::count(actions, typed) > 0) return {};
  const std::string all = fmt::format(
      "there are {} and {}", fmt::join(actions.begin(), actions.end() - 1, ", "), actions.back());
  return usage_error(syntax.name + " has no action " + printable(typed),
                     suggestion(typed, actions, all));
}

}  // namespace stage::cli
