#pragma once

#include "transports/s3/store.hpp"

namespace stage::s3 {

Status get_files(Store& store, Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel);

}  // namespace stage::s3
