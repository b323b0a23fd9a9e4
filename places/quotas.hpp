#pragma once

#include "cluster/quotas.hpp"
#include "places/places.hpp"

namespace stage {

/// Asks all at the same time. "" stands for this machine.
std::vector<cluster::QuotaAnswer> ask_for_quotas(const std::vector<std::string>& hosts,
                                                 Places& places);

}  // namespace stage
