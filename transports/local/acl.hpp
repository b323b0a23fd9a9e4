#pragma once

#include <cstdint>
#include <string>

namespace stage::local {

/// See Transport::acl_masks().
std::uint16_t acl_mask_of(const std::string& path);

}  // namespace stage::local
