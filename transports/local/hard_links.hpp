#pragma once

#include "transports/transport.hpp"

namespace stage::local {

/// Transport::linked_files().
Result<std::map<std::string, std::string>> linked_files(const std::string& folder,
                                                        const Cancel& cancel);

}  // namespace stage::local
