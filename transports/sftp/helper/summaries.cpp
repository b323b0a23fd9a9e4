#include "transports/sftp/helper/summaries.hpp"

#include "transports/sftp/helper/stream.hpp"

namespace stage::sftp::helper {
namespace {

/// Holds the block digests of a file of 16 TiB.
constexpr std::size_t kLongestStream = 65 * kMiB;

}  // namespace

void Summaries::add(ReadRequest request) {
  // Nothing of it crosses the link, so a large file must not fill the window by itself.
  const std::uint64_t weight = std::min(request.seen.stamp.size, kBlockSize);
  gather(std::move(request), weight);
}

void Summaries::send(LaneId lane, std::shared_ptr<std::vector<ReadRequest>> files, Done done) {
  std::vector<FileToSummarize> wanted;
  for (const ReadRequest& file : *files)
    wanted.push_back({file.path, file.seen.stamp, file.follow_links, *file.summary});
  const auto stream = std::make_shared<std::string>();
  const auto on_part = [stream](std::string_view part, bool /*is_last*/) {
    return (*stream += part).size() <= kLongestStream ? Status{} : malformed_reply();
  };
  const auto on_end = [this, files, stream, done = std::move(done)](const Status& arrived) {
    done();
    auto answers = arrived ? summaries_in(*stream, files->size()) : arrived.error();
    for (std::size_t i = 0; i < files->size(); ++i)
      deliver((*files)[i], answers ? std::move((*answers)[i]) : Summarized{answers.error()});
  };
  ask_for_stream(pipeline(), lane, kSummarize, pack(wanted), {on_part, on_end});
}

void Summaries::deliver(const ReadRequest& file, Summarized answer) {
  if (answer.failure) return sink_.on_end(file.job, *answer.failure);
  sink_.on_summary(file.job, answer.summary);
  sink_.on_end(file.job, {});
}

}  // namespace stage::sftp::helper
