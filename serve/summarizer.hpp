#pragma once

#include <future>

#include "serve/replies.hpp"

namespace stage::serve {

/// Reads files for their summaries, on a thread of its own, as one may take hours.
class Summarizer {
public:
  explicit Summarizer(Streams& streams) : streams_(streams) {}
  ~Summarizer();

  void ask(RequestId id, std::vector<sftp::helper::FileToSummarize> files);

private:
  struct Task {
    Streams::Ticket ticket;
    std::vector<sftp::helper::FileToSummarize> files;
  };

  void carry_out(const Task& task);

  Streams& streams_;
  Cancel stop_;
  Queue<Task> tasks_;
  std::future<void> working_;
};

}  // namespace stage::serve
