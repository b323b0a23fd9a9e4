#pragma once

#include "transports/sftp/helper/batches.hpp"

namespace stage::sftp::helper {

/// Writes and publishes many small files with one message.
class SmallWrites final : public Batches<Piece> {
public:
  SmallWrites(Pipeline& pipeline, WriteSink& sink) : Batches(pipeline), sink_(sink) {}

  /// Whether the helper serves, and this is the whole of a small file.
  [[nodiscard]] bool suits(const Piece& piece) const;
  void add(Piece piece);

private:
  void send(LaneId lane, std::shared_ptr<std::vector<Piece>> files, Done done) override;

  WriteSink& sink_;
};

}  // namespace stage::sftp::helper
