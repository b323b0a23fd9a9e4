#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

/// Transport::get().
Status get_files(const std::shared_ptr<Session>& session, Queue<ReadRequest>& files, ReadSink& sink,
                 const Cancel& cancel);

}  // namespace stage::sftp
