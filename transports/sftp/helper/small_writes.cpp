#include "transports/sftp/helper/small_writes.hpp"

namespace stage::sftp::helper {
namespace {

/// What is kept of a file until its answer.
struct SentFile {
  JobId job;
  Entry entry;
  std::uint64_t bytes;
};

}  // namespace

bool SmallWrites::suits(const Piece& piece) const {
  return pipeline().extensions().helper && piece.target && piece.then == Piece::Then::publish &&
         !piece.target->resumable && piece.target->resume_at == 0 && !piece.target->base &&
         piece.hole == 0 && piece.data.size() <= kLargestInABatch;
}

void SmallWrites::add(Piece piece) {
  const std::uint64_t size = piece.length();
  gather(std::move(piece), size);
}

void SmallWrites::send(LaneId lane, std::shared_ptr<std::vector<Piece>> files, Done done) {
  std::vector<SmallWrite> writes;
  std::vector<SentFile> sent;
  std::string content;
  content.reserve(4 * kLargestInABatch);
  for (Piece& piece : *files) {
    WriteTarget& target = *piece.target;
    const Time mtime = kCapabilities.stored(target.mtime);
    const auto replaces = target.replaced_stamp();
    sent.push_back(
        {piece.job, {.mode = target.mode, .stamp = {piece.length(), mtime}}, piece.data.size()});
    writes.push_back({std::move(target.path), std::move(target.temporary), target.mode, mtime,
                      replaces, target.durable, piece.data.size(), std::move(piece.borrowed)});
    content += piece.data;
  }
  const auto answered = [this, sent = std::move(sent), done = std::move(done)](Reply& reply) {
    done();
    auto answer = answer_in<std::vector<SmallWritten>>(reply);
    if (answer && answer->message.size() != sent.size()) answer = malformed_reply();
    for (std::size_t i = 0; i < sent.size(); ++i) {
      SmallWritten file = answer ? answer->message[i] : SmallWritten{answer.error()};
      if (file.failure) {
        sink_.on_done(sent[i].job, *file.failure);
        continue;
      }
      // Our own writes move a copy's token, so it is recorded without.
      if (file.as_left) file.as_left->stamp.token = 0;
      sink_.on_written(sent[i].bytes);
      sink_.on_done(sent[i].job, Outcome{file.as_left.value_or(sent[i].entry), file.refused});
    }
  };
  pipeline().send(lane, Type::extended, answered, kWriteFiles, pack(writes), content);
}

}  // namespace stage::sftp::helper
