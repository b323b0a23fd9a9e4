#pragma once

#include "transports/drive/drive.hpp"

namespace stage::drive {

/// Transport::get().
Status get_files(Drive& drive, Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel);

}  // namespace stage::drive
