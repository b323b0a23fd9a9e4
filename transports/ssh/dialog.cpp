#include "transports/ssh/dialog.hpp"

#include <algorithm>

#include "transports/ssh/prompts.hpp"

namespace stage::ssh {
namespace {

Error may_not_ask() {
  return {ErrorKind::login, "it asks for a typed answer, which cannot be given now",
          "rerun without BatchMode, or open a ControlMaster first"};
}

}  // namespace

Result<std::string> Dialog::secret(const std::string& prompt, Echo echo, const Cancel& cancel) {
  took_help_ = true;
  if (!open_) return may_not_ask();
  {
    const std::lock_guard lock(mutex_);
    // The same question again, or a fall back to the password method, follows a wrong answer.
    const bool again = std::count(pending_prompts_.begin(), pending_prompts_.end(), prompt) > 0;
    if (again || (!pending_prompts_.empty() && prompt.ends_with("'s password: "))) {
      return answer_refused();
    }
    pending_prompts_.push_back(prompt);
  }
  return ask_user(prompt, echo, cancel);
}

void Dialog::answers_accepted() {
  const std::lock_guard lock(mutex_);
  pending_prompts_.clear();
}

bool Dialog::answers_pending() const {
  const std::lock_guard lock(mutex_);
  return !pending_prompts_.empty();
}

Result<std::string> Dialog::passphrase(const std::string& prompt, const Cancel& cancel) {
  const std::lock_guard lock(mutex_);
  if (open_) {
    asked_ = true;
    STAGE_ASSIGN(passphrases_[prompt], ask_user(prompt, Echo::off, cancel));
  }
  const auto known = passphrases_.find(prompt);
  if (known == passphrases_.end()) return may_not_ask();
  return known->second;
}

Result<std::string> Dialog::confirm_host_key(const std::string& prompt, const Cancel& cancel) {
  if (!open_) return host_key_unknown();
  asked_ = true;
  auto reply = ask_terminal(prompt, Echo::on, cancel);
  return reply.is(ErrorKind::login) ? host_key_unknown() : reply;
}

Error answer_refused() {
  return {ErrorKind::login, "the password or code was refused",
          "rerun to try once more (sites ban after a few failures)"};
}

Error host_key_unknown() {
  return {ErrorKind::login, "its host key is unknown and was not accepted",
          "log in once from a terminal to check the key and add it to known_hosts",
          Reason::host_key};
}

Error host_key_changed() {
  return {ErrorKind::login, "its host key has changed, so someone may be intercepting the link",
          "confirm the new key with the site, then remove the old one with ssh-keygen -R",
          Reason::host_key};
}

}  // namespace stage::ssh
