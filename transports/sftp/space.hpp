#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

/// Transport::space().
Result<Space> space_at(const std::shared_ptr<Session>& session, const std::string& path,
                       const Cancel& cancel);

}  // namespace stage::sftp
