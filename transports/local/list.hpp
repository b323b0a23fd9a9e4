#pragma once

#include "transports/transport.hpp"

namespace stage::local {

/// Transport::list().
Status list_folders(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel);

}  // namespace stage::local
