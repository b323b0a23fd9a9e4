#include "transports/sftp/helper/framing.hpp"

#include "transports/sftp/helper/messages.hpp"
#include "transports/sftp/pipeline.hpp"

namespace stage::sftp::helper {

Result<std::vector<std::uint64_t>> compress_there(const std::shared_ptr<Session>& session,
                                                  const Compression& work, const Cancel& cancel) {
  Pipeline pipeline(session);
  Result<std::vector<std::uint64_t>> frame_ends =
      Error{ErrorKind::damaged, "stage no longer answers there", "rerun"};
  if (!pipeline.extensions().helper) return frame_ends;
  const auto take = [&frame_ends](Reply& reply) {
    auto answer = answer_in<Compressed>(reply);
    if (const auto failure = answer ? answer->message.failure : answer.error()) {
      frame_ends = *failure;
    } else {
      frame_ends = std::move(answer->message.frame_ends);
    }
  };
  pipeline.send(0, Type::extended, take, kCompress, pack(work));
  STAGE_TRY(pipeline.finish(cancel));
  return frame_ends;
}

}  // namespace stage::sftp::helper
