#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

bool has_sha256sum(Session& session, const Cancel& cancel);

/// Transport::checksum(), on a host that has sha256sum.
Status checksum_files(Session& session, const std::vector<std::string>& paths, Algorithm algorithm,
                      const ChecksumSink& sink, const Cancel& cancel);

}  // namespace stage::sftp
