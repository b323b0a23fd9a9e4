#pragma once

#include <cstdint>
#include <string>

namespace stage {

/// The group bits of the file's mode that only show its ACL's mask, and are not its group's.
std::uint16_t acl_mask_of(const std::string& path);

}  // namespace stage
