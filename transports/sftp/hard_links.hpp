#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

/// Transport::linked_files(), by the host's GNU find, as SFTP shows no inodes.
Result<std::map<std::string, std::string>> find_linked_files(Session& session,
                                                             const std::string& folder,
                                                             const Cancel& cancel);

}  // namespace stage::sftp
