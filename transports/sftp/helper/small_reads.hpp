#pragma once

#include <deque>

#include "transports/sftp/helper/batches.hpp"

namespace stage::sftp::helper {

/// Reads many small files with one message, on the guess that they are still as they were listed.
class SmallReads final : public Batches<ReadRequest> {
public:
  /// A file that is not, or that cannot be read, is added to `wrong_guesses`.
  SmallReads(Pipeline& pipeline, ReadSink& sink, std::deque<ReadRequest>& wrong_guesses)
      : Batches(pipeline), sink_(sink), wrong_guesses_(wrong_guesses) {}

  void add(ReadRequest request);

private:
  void send(LaneId lane, std::shared_ptr<std::vector<ReadRequest>> files, Done done) override;
  void deliver(const ReadRequest& file, std::string_view content);

  ReadSink& sink_;
  std::deque<ReadRequest>& wrong_guesses_;
};

}  // namespace stage::sftp::helper
