#include "sync/lists/lists.hpp"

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

}  // namespace stage::lists
