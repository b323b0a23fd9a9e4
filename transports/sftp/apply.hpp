#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

/// Transport::apply().
Status apply_changes(const std::shared_ptr<Session>& session, const std::vector<Change>& changes,
                     const ChangeSink& sink, const Cancel& cancel);

}  // namespace stage::sftp
