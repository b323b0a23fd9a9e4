#pragma once

#include "transports/transport.hpp"

namespace stage::cluster {

/// A name for each. SFTP gives only numbers, so without a shell all but the user's own stay so.
std::map<std::uint32_t, std::string> names_of_owners(Transport& place,
                                                     const std::set<std::uint32_t>& owners,
                                                     Millis patience, const Cancel& cancel);

}  // namespace stage::cluster
