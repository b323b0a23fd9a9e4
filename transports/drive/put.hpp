#pragma once

#include "transports/drive/drive.hpp"

namespace stage::drive {

/// Transport::put().
Status put_files(Drive& drive, Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel);

}  // namespace stage::drive
