#pragma once

#include "base/cancel.hpp"
#include "base/files.hpp"

// Stream sockets and pipes that children do not inherit.
namespace stage {

Result<Fd> open_socket(int family);
Result<Fd> accept_on(const Fd& listener);
/// Two connected local sockets.
Result<std::pair<Fd, Fd>> socket_pair();
/// Its reading end, and its writing end.
Result<std::pair<Fd, Fd>> pipe_ends();

/// Whether a read would now return at once. It works on a terminal too.
bool becomes_readable(int fd, Millis patience);

}  // namespace stage
