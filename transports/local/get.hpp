#pragma once

#include "transports/transport.hpp"

namespace stage::local {

/// One job of Transport::get(), without its on_end.
Status get_file(const ReadRequest& request, ReadSink& sink, const Cancel& cancel);

/// Transport::get().
Status get_files(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel);

}  // namespace stage::local
