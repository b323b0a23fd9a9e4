#include "transports/sftp/helper/small_reads.hpp"

namespace stage::sftp::helper {

void SmallReads::add(ReadRequest request) {
  const std::uint64_t size = request.seen.stamp.size;
  gather(std::move(request), size);
}

void SmallReads::send(LaneId lane, std::shared_ptr<std::vector<ReadRequest>> files, Done done) {
  std::vector<SmallRead> reads;
  for (const ReadRequest& file : *files) reads.push_back({file.path, file.seen.stamp});
  const auto answered = [this, files, done = std::move(done)](Reply& reply) {
    done();
    const auto answer = answer_in<std::vector<std::uint32_t>>(reply);
    const bool is_sound = answer && answer->message.size() == files->size();
    std::string_view content = is_sound ? answer->content : "";
    for (std::size_t i = 0; i < files->size(); ++i) {
      ReadRequest& file = (*files)[i];
      const std::uint64_t size = file.seen.stamp.size;
      if (is_sound && answer->message[i] != 0 && size <= content.size()) {
        deliver(file, content.substr(0, size));
        content.remove_prefix(size);
      } else {
        wrong_guesses_.push_back(std::move(file));
      }
    }
  };
  pipeline().send(lane, Type::extended, answered, kReadFiles, pack(reads));
}

void SmallReads::deliver(const ReadRequest& file, std::string_view content) {
  sink_.on_open(file.job, file.seen, 0);
  const bool is_taken = content.empty() || sink_.on_data(file.job, std::string(content));
  sink_.on_end(file.job, is_taken ? Status{} : cancelled_error());
}

}  // namespace stage::sftp::helper
