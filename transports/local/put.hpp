#pragma once

#include "transports/transport.hpp"

namespace stage::local {

/// Transport::put().
Status put_files(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel);

}  // namespace stage::local
