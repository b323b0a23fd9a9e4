#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/cancel.hpp"
#include "base/result.hpp"
#include "transports/ssh/prompts.hpp"

namespace stage::ssh {

/// Everything that the logins to one host ask of the user, on every hop. It asks during the first
/// login only, and never for a second try at something that a server refused.
class Dialog {
public:
  explicit Dialog(bool batch_mode) : open_(!batch_mode) {}

  /// The first login is over; nothing more is asked.
  void close() { open_ = false; }
  [[nodiscard]] bool is_open() const { return open_; }

  /// Whether a login needed the user, as another login then would too.
  [[nodiscard]] bool took_help() const { return took_help_; }
  /// For help that needs no answer here: a push to a phone, a touch of a security key.
  void note_help() { took_help_ = true; }
  /// Whether the user has been waited for at all.
  [[nodiscard]] bool has_asked() const { return asked_ || took_help_; }

  /// A password or a second factor.
  Result<std::string> secret(const std::string& prompt, Echo echo, const Cancel& cancel);
  /// A server took the answers given so far.
  void answers_accepted();
  [[nodiscard]] bool answers_pending() const;

  /// A key's passphrase. It never leaves this machine, so later logins reuse it.
  Result<std::string> passphrase(const std::string& prompt, const Cancel& cancel);

  /// The user's reply, typed on a terminal, on whether to trust an unknown host key.
  Result<std::string> confirm_host_key(const std::string& prompt, const Cancel& cancel);

private:
  std::atomic<bool> open_;
  std::atomic<bool> took_help_ = false;
  std::atomic<bool> asked_ = false;
  mutable std::mutex mutex_;
  std::vector<std::string> pending_prompts_;
  std::map<std::string, std::string> passphrases_;
};

Error answer_refused();
Error host_key_unknown();
Error host_key_changed();

}  // namespace stage::ssh
