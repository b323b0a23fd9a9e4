#pragma once

#include "transports/s3/store.hpp"

namespace stage::s3 {

Status apply_changes(Store& store, const std::vector<Change>& changes, const ChangeSink& sink,
                     const Cancel& cancel);

}  // namespace stage::s3
