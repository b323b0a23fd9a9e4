#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace stage::ssh {

struct Question {
  std::string kind;  ///< SSH_ASKPASS_PROMPT: "none" for a notice, "confirm", or empty.
  std::string prompt;
};

/// Our end of SSH_ASKPASS: a socket, in a private folder, where the helper brings each prompt of
/// an `ssh` that we started, its jump hosts' too.
class AskpassRelay {
public:
  AskpassRelay() = default;
  AskpassRelay(const AskpassRelay&) = delete;
  ~AskpassRelay();

  Status listen();
  [[nodiscard]] int fd() const { return listener_.get(); }
  /// Also the place for a control socket, which is removed with it.
  [[nodiscard]] std::string control_path() const { return folder_ + "/control"; }
  [[nodiscard]] std::vector<std::string> environment_for(const std::string& helper) const;

  /// Takes one question. Without an answer, the helper stops the `ssh` that asked, which would
  /// otherwise send an empty password.
  void serve(const std::function<std::optional<std::string>(const Question&)>& answer) const;

private:
  [[nodiscard]] std::string socket_path() const { return folder_ + "/askpass"; }

  std::string folder_;
  Fd listener_;
};

}  // namespace stage::ssh
