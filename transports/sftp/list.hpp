#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

/// Transport::list().
Status list_folders(const std::shared_ptr<Session>& session, Queue<ListRequest>& folders,
                    ListSink& sink, const Cancel& cancel);

}  // namespace stage::sftp
