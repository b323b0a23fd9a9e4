#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

/// See Transport::acl_masks(). SFTP does not show ACLs, so this is empty unless the host runs
/// getfacl.
std::optional<std::vector<std::uint16_t>> read_acl_masks(Session& session,
                                                         const std::vector<std::string>& paths,
                                                         const Cancel& cancel);

}  // namespace stage::sftp
