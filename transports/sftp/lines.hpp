#pragma once

#include "base/queue.hpp"
#include "base/units.hpp"
#include "transports/channel.hpp"

namespace stage::sftp {

/// A command's output, line by line. A line that is too long is cut short.
class Lines final : public ChannelListener {
public:
  explicit Lines(char end = '\n') : end_(end) {}

  void on_output(std::string_view bytes) override {
    // The connection's thread cannot wait for room, so a host that floods us is cut off.
    (unread_ += bytes.size()) > kMostUnread ? chunks_.close()
                                            : (void)chunks_.push(std::string(bytes));
  }
  void on_end(ChannelEnd /*end*/) override { chunks_.close(); }

  /// Empty at the end, when cancelled, or after `patience` without a line.
  std::optional<std::string> next(Millis patience, const Cancel& cancel) {
    std::string line;
    for (std::optional<Steady::time_point> deadline;;) {
      const std::size_t end = std::min(chunk_.find(end_, at_), chunk_.size());
      if (line.size() < kLongestLine) line.append(chunk_, at_, end - at_);
      at_ = end + 1;
      if (end < chunk_.size()) return line;
      if (!deadline) deadline = Steady::now() + patience;
      chunk_ = Steady::now() < *deadline ? chunks_.pop(cancel, *deadline).value_or("") : "";
      unread_ -= chunk_.size();
      at_ = 0;
      if (chunk_.empty()) return std::nullopt;
    }
  }

private:
  static constexpr std::size_t kLongestLine = 64 * kKiB;
  static constexpr std::size_t kMostUnread = kGiB;

  const char end_;
  Queue<std::string> chunks_;
  std::atomic<std::size_t> unread_ = 0;
  std::string chunk_;
  std::size_t at_ = 0;
};

}  // namespace stage::sftp
