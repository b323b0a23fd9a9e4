#pragma once

#include "transports/sftp/session.hpp"

namespace stage::sftp {

/// A command on the host, and its output.
class Command {
public:
  enum class Input { ends, stays_open };

  Command(Session& session, std::string line, std::string input, Input then = Input::ends);

  /// Only once some output has come.
  void send(std::string bytes) { channel_->send(std::move(bytes)); }

  /// Empty at the end, when cancelled, or at the deadline.
  std::string next_bytes(Steady::time_point deadline, const Cancel& cancel);
  /// The same, after `patience` without a line. One that is too long is cut short.
  std::optional<std::string> next_line(Millis patience, const Cancel& cancel, char end = '\n');
  [[nodiscard]] bool has_ended() const;

private:
  class Output;

  void start();

  Session& session_;
  const std::string line_;
  const std::string input_;
  const Input then_;
  std::shared_ptr<Output> output_;
  std::unique_ptr<Channel> channel_;
  int refusals_ = 0;
  std::string chunk_;
  std::size_t at_ = 0;
};

}  // namespace stage::sftp
