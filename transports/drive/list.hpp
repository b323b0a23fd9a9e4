#pragma once

#include "transports/drive/drive.hpp"

namespace stage::drive {

/// Transport::list().
Status list_folders(Drive& drive, Queue<ListRequest>& folders, ListSink& sink,
                    const Cancel& cancel);

/// For several items of one name, by their ids.
Error about_namesakes(const std::string& chosen, const std::vector<std::string>& others);

}  // namespace stage::drive
