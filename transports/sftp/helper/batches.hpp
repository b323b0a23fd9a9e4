#pragma once

#include "transports/sftp/helper/messages.hpp"
#include "transports/sftp/pipeline.hpp"

namespace stage::sftp::helper {

/// Gathers files into messages. Each file takes its share of a lane as it would alone, so the
/// lanes are loaded as evenly.
template <class File>
class Batches {
public:
  explicit Batches(Pipeline& pipeline) : pipeline_(pipeline) {}
  virtual ~Batches() = default;

  /// Of the files that have not been answered.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  /// Sends the batch that is not full, unless an answer is soon to come and more files may too.
  void send_some(bool is_the_last) {
    if (is_the_last || under_way_ < kFewUnderWay) flush();
  }

protected:
  using Done = std::function<void()>;

  /// `done` is to be called once the batch has been answered.
  virtual void send(LaneId lane, std::shared_ptr<std::vector<File>> files, Done done) = 0;

  void gather(File file, std::uint64_t size) {
    const Claim claim = pipeline_.claim(size);
    if (!claims_.empty() && claims_[0].lane != claim.lane) flush();
    files_.push_back(std::move(file));
    claims_.push_back(claim);
    bytes_ += claim.bytes;
    if ((gathered_ += claim.bytes) >= kFull) flush();
  }

  [[nodiscard]] Pipeline& pipeline() const { return pipeline_; }

private:
  static constexpr std::uint64_t kFull = 384 * kKiB;
  static constexpr int kFewUnderWay = 4;

  void flush() {
    if (files_.empty()) return;
    const LaneId lane = claims_[0].lane;
    ++under_way_;
    gathered_ = 0;
    send(lane, std::make_shared<std::vector<File>>(std::exchange(files_, {})),
         [this, claims = std::exchange(claims_, {})] {
           --under_way_;
           for (const Claim& claim : claims) {
             bytes_ -= claim.bytes;
             pipeline_.release(claim);
           }
         });
  }

  Pipeline& pipeline_;
  std::vector<File> files_;
  std::vector<Claim> claims_;
  std::uint64_t gathered_ = 0;
  std::uint64_t bytes_ = 0;
  int under_way_ = 0;
};

}  // namespace stage::sftp::helper
