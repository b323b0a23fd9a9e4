#pragma once

#include "transports/sftp/pipeline.hpp"

namespace stage::sftp::helper {

/// An answer that is too long, or too slow, for one reply.
struct StreamReader {
  /// A failure ends the stream.
  std::function<Status(std::string_view part, bool is_last)> on_part;
  std::function<void(Status)> on_end;
};

void ask_for_stream(Pipeline& pipeline, LaneId lane, std::string_view extension,
                    const std::string& message, StreamReader reader);

}  // namespace stage::sftp::helper
