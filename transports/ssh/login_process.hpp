#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "base/process.hpp"
#include "transports/ssh/askpass_relay.hpp"
#include "transports/ssh/dialog.hpp"
#include "transports/ssh/settings.hpp"

namespace stage::ssh {

/// What a login needs, whichever client makes it.
struct Login {
  const HostOptions& options;
  const Settings& settings;
  Dialog& dialog;
  const Cancel& cancel;
};

/// How long a server may take once a person is involved, as with a push to a phone.
constexpr Millis kPatienceWithPeople{300'000};

/// A process that may log in somewhere: `ssh -v`, or a ProxyCommand. Its prompts go through the
/// Dialog, and it is stopped at the first refusal.
class LoginProcess {
public:
  explicit LoginProcess(const Login& login) : dialog_(login.dialog), stop_(&login.cancel) {}
  ~LoginProcess();

  /// Call first.
  Status prepare() { return relay_.listen(); }
  [[nodiscard]] std::string control_path() const { return relay_.control_path(); }
  Status start(std::vector<std::string> words, const Login& login);

  /// Waits for `ssh` to ask for its subsystem, or for the first byte from the far side.
  Status wait_until_through(Millis timeout);

  [[nodiscard]] int data_fd() const { return process_->data.get(); }
  /// Why it ended, as far as its messages tell.
  [[nodiscard]] Error failure() const;
  /// What it has printed since it got through.
  [[nodiscard]] std::string messages() const;

private:
  void watch();
  bool read_messages();
  void take_line(std::string_view line);
  std::optional<std::string> answer(const Question& question);
  void give_up(Error error);

  Dialog& dialog_;
  Cancel stop_;
  AskpassRelay relay_;
  std::optional<Process> process_;
  std::string partial_line_;
  std::atomic<bool> through_ = false;
  std::atomic<bool> quiet_ = false;
  std::atomic<bool> closing_ = false;
  mutable std::mutex mutex_;
  std::optional<Error> verdict_;
  std::vector<std::string> messages_;
  std::thread watcher_;
};

/// `ssh -v` with the options that every login of ours has, whatever the configuration says.
std::vector<std::string> login_words(const Settings& settings, Millis timeout);

}  // namespace stage::ssh
