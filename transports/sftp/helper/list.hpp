#pragma once

#include "transports/sftp/pipeline.hpp"

namespace stage::sftp::helper {

/// Transport::list(). All folders go to one lane, whose threads bound the calls to the disk.
Status list_folders(Pipeline& pipeline, Queue<ListRequest>& folders, ListSink& sink,
                    const Cancel& cancel);

}  // namespace stage::sftp::helper
