#pragma once

#include "transports/transport.hpp"

namespace stage::local {

/// Transport::get().
Status get_files(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel);

}  // namespace stage::local
