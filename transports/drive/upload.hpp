#pragma once

#include "transports/drive/chunks.hpp"
#include "transports/drive/publish.hpp"

namespace stage::drive {

/// One file on its way to Drive. A small one goes in one request. A large new one goes in chunks
/// under its temporary name, and is renamed once its checksum is right. A large replacement goes to
/// the old file's id, which keeps its content until the last chunk.
class Upload {
public:
  Upload(Drive& drive, JobId job, WriteTarget target, WriteSink& sink);

  void add(std::string_view data);
  [[nodiscard]] std::size_t buffered() const { return buffer_.size(); }
  [[nodiscard]] std::uint64_t length() const { return offset_ + buffer_.size(); }

  /// Sends all but the end of what was added.
  Status flush(const Cancel& cancel);
  Result<Outcome> publish(const std::optional<Digest>& digest, const Cancel& cancel);
  /// With `keep_progress`, or after a passing failure, what is safe stays for a later run.
  void abandon(bool keep_progress, const Cancel& cancel);

private:
  Status start(const Cancel& cancel);
  Status take_up(const Spot& spot, const Cancel& cancel);
  Status send(bool last, const Cancel& cancel);
  Result<Spot> confirm_spot(const Cancel& cancel);
  Result<Outcome> publish_chunks(const std::optional<Digest>& digest, const Cancel& cancel);

  Drive& drive_;
  const JobId job_;
  const WriteTarget target_;
  WriteSink& sink_;
  std::shared_ptr<Checksum> md5_;
  std::string buffer_;
  std::uint64_t offset_;  ///< Of the buffer in the file.
  std::uint64_t reported_;
  std::uint64_t safe_;
  OpenUpload open_;
  std::optional<Chunks> chunks_;
  bool remembered_ = false;
  bool failed_in_passing_ = false;
};

/// Removes an upload that a stopped run left open, with the file that it may have become.
void abandon_upload(Drive& drive, const OpenUpload& upload, const Cancel& cancel);

}  // namespace stage::drive
