#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp::helper {

/// Transport::compress().
Result<std::vector<std::uint64_t>> compress_there(const std::shared_ptr<Session>& session,
                                                  const Compression& work, const Cancel& cancel);

}  // namespace stage::sftp::helper
