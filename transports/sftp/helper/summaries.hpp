#pragma once

#include "transports/sftp/helper/batches.hpp"

namespace stage::sftp::helper {

/// Has files read where they lie. See ReadRequest::summary.
class Summaries final : public Batches<ReadRequest> {
public:
  Summaries(Pipeline& pipeline, ReadSink& sink) : Batches(pipeline), sink_(sink) {}

  void add(ReadRequest request);

private:
  void send(LaneId lane, std::shared_ptr<std::vector<ReadRequest>> files, Done done) override;
  void deliver(const ReadRequest& file, Summarized answer);

  ReadSink& sink_;
};

}  // namespace stage::sftp::helper
