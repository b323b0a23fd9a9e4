#include "places/kinds/local_kind.hpp"

namespace stage {

const cluster::Site* LocalKind::site(const std::string& /*host*/) {
  const std::string& chosen = access_.config.site;
  return chosen.empty() ? access_.sites.of_this_machine() : &access_.sites.all().at(chosen);
}

}  // namespace stage
