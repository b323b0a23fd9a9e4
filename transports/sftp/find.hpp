#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

/// Lists folders with the host's GNU find, at a third of what READDIR costs the server. Gives back
/// those that it could not list in full, which on a host without one is all of them.
std::vector<ListRequest> list_with_find(Session& session, std::vector<ListRequest> folders,
                                        ListSink& sink, const Cancel& cancel);

}  // namespace stage::sftp
