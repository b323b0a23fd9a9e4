#include "transports/sftp/command.hpp"

#include "base/backoff.hpp"

namespace stage::sftp {
namespace {

constexpr std::size_t kLongestLine = 64 * kKiB;
constexpr std::size_t kMostUnread = kGiB;
constexpr Backoff kRefusalDelays{.first = 20ms, .longest = 1s};

}  // namespace

class Command::Output final : public ChannelListener {
public:
  void on_output(std::string_view bytes) override {
    // The connection's thread cannot wait for room, so a host that floods us is cut off.
    (unread += bytes.size()) > kMostUnread ? chunks.close() : (void)chunks.push(std::string(bytes));
  }
  void on_end(ChannelEnd end) override {
    was_refused = end.was_refused;
    chunks.close();
  }

  Queue<std::string> chunks;
  std::atomic<std::size_t> unread = 0;
  std::atomic<bool> was_refused = false;
};

Command::Command(Session& session, std::string line, std::string input, Input then)
    : session_(session), line_(std::move(line)), input_(std::move(input)), then_(then) {
  start();
}

void Command::start() {
  output_ = std::make_shared<Output>();
  channel_ = session_.open_command(line_, output_);
  if (!input_.empty()) channel_->send(input_);
  if (then_ == Input::ends) channel_->end_input();
}

std::string Command::next_bytes(Steady::time_point deadline, const Cancel& cancel) {
  while (Steady::now() < deadline) {
    std::string bytes = output_->chunks.pop(cancel, deadline).value_or("");
    output_->unread -= bytes.size();
    // The session that is kept for commands may still be a lane's, or another command's.
    if (!output_->was_refused || !session_.await_free_session(deadline, cancel)) return bytes;
    cancel.sleep_until(std::min(deadline, Steady::now() + kRefusalDelays.delay(refusals_++)));
    start();
  }
  return {};
}

std::optional<std::string> Command::next_line(Millis patience, const Cancel& cancel, char end) {
  std::string line;
  for (std::optional<Steady::time_point> deadline;;) {
    const std::size_t stop = std::min(chunk_.find(end, at_), chunk_.size());
    if (line.size() < kLongestLine) line.append(chunk_, at_, stop - at_);
    at_ = stop + 1;
    if (stop < chunk_.size()) return line;
    if (!deadline) deadline = Steady::now() + patience;
    chunk_ = next_bytes(*deadline, cancel);
    at_ = 0;
    if (chunk_.empty()) return std::nullopt;
  }
}

bool Command::has_ended() const { return output_->chunks.drained(); }

}  // namespace stage::sftp
