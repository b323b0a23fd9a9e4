#include "sync/lists/lists.hpp"

#include "base/braces.hpp"
#include "base/text.hpp"

namespace stage::lists {

const IgnoreRules& markers() {
  static const IgnoreRules kRules = IgnoreRules::parse(
#include <markers.inc>
  );
  return kRules;
}

const IgnoreRules& editor_files() {
  static const IgnoreRules kRules = IgnoreRules::parse(
#include <editor_files.inc>
  );
  return kRules;
}

const IgnoreRules& system_files() {
  static const IgnoreRules kRules = IgnoreRules::parse(
#include <system_files.inc>
  );
  return kRules;
}

const IgnoreRules& checkpoints() {
  static const IgnoreRules kRules = checkpoint_rules(
#include <checkpoints.inc>
  );
  return kRules;
}

const IgnoreRules& weights() {
  static const IgnoreRules kRules = checkpoint_rules(
#include <weights.inc>
  );
  return kRules;
}

IgnoreRules checkpoint_rules(std::string_view lines) {
  return IgnoreRules::parse(lowercase(lines)).reworded([](const std::string& pattern) {
    const auto all = alternatives_of(pattern);
    return all ? std::vector(all->begin(), all->end()) : std::vector{pattern};
  });
}

}  // namespace stage::lists
