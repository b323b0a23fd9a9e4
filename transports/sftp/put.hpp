#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

/// Transport::put().
Status put_files(const std::shared_ptr<Session>& session, Queue<Piece>& pieces, WriteSink& sink,
                 const Cancel& cancel);

}  // namespace stage::sftp
