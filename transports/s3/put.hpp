#pragma once

#include "transports/s3/store.hpp"

namespace stage::s3 {

Status put_files(Store& store, Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel);

}  // namespace stage::s3
