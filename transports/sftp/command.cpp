#include "transports/sftp/command.hpp"

namespace stage::sftp {
namespace {

constexpr std::size_t kLongestLine = 64 * kKiB;
constexpr std::size_t kMostUnread = kGiB;

}  // namespace

class Command::Output final : public ChannelListener {
public:
  void on_output(std::string_view bytes) override {
    // The connection's thread cannot wait for room, so a host that floods us is cut off.
    (unread += bytes.size()) > kMostUnread ? chunks.close() : (void)chunks.push(std::string(bytes));
  }
  void on_end(ChannelEnd /*end*/) override { chunks.close(); }

  Queue<std::string> chunks;
  std::atomic<std::size_t> unread = 0;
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
  if (Steady::now() >= deadline) return {};
  std::string bytes = output_->chunks.pop(cancel, deadline).value_or("");
  output_->unread -= bytes.size();
  // Lanes that are just being opened may hold all the sessions that the server allows.
  may_have_been_refused_ &= bytes.empty();
  if (has_ended() && std::exchange(may_have_been_refused_, false) &&
      session_.await_free_session(deadline, cancel)) {
    start();
    return next_bytes(deadline, cancel);
  }
  return bytes;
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
