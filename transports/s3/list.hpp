#pragma once

#include "transports/s3/store.hpp"

namespace stage::s3 {

Status list_folders(Store& store, Queue<ListRequest>& folders, ListSink& sink,
                    const Cancel& cancel);

/// Each page of a listing needs the one before, so a long one is cut into stretches that are listed
/// side by side. From a full page's names, this guesses at cuts after its last, in order.
std::vector<std::string> cuts_after(const std::vector<std::string_view>& names);

}  // namespace stage::s3
