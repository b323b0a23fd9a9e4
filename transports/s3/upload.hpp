#pragma once

#include "transports/s3/publish.hpp"

namespace stage::s3 {

/// One file on its way into the store. Its parts may be sent side by side.
class Upload {
public:
  Upload(Store& store, JobId job, WriteTarget target, WriteSink& sink);

  [[nodiscard]] const WriteTarget& target() const { return target_; }
  [[nodiscard]] std::uint64_t part_size() const { return part_size_; }

  /// Sending a part does this too, if need be.
  Status begin(const Cancel& cancel);
  /// The first is number 1, also where the write resumes.
  Status send_part(std::size_t number, std::string_view data, const Cancel& cancel);
  /// Once the parts have been sent.
  Result<Entry> publish_parts(const Cancel& cancel);
  /// In place of all that.
  Result<Entry> publish_at_once(std::string_view content, const Cancel& cancel);
  /// After a failure, or if it is not to be published.
  void abandon(bool keep_progress);

private:
  [[nodiscard]] Entry entry() const;
  [[nodiscard]] Spot spot() const;
  Status create(const Cancel& cancel);
  Status take_up(const Cancel& cancel);
  Status abort_rivals(const Cancel& cancel);
  Status confirm_name(const Cancel& cancel);
  /// Tells the sink of each byte once, however often a request is tried.
  std::function<void(std::uint64_t)> progress();
  void note_safe();

  Store& store_;
  const JobId job_;
  const WriteTarget target_;
  WriteSink& sink_;
  const std::uint64_t part_size_;

  std::once_flag beginning_;
  Status begun_;
  Multipart multipart_;
  bool is_noted_ = false;
  std::mutex mutex_;
  Multipart::Parts parts_;
  std::size_t safe_parts_ = 0;
};

}  // namespace stage::s3
