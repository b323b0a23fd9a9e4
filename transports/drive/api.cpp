#include "transports/drive/api.hpp"

#include "transports/drive/oauth.hpp"
#include "transports/drive/refusals.hpp"

namespace stage::drive {
namespace {

/// More than one, as a token may expire on its way to Google.
constexpr int kMostTokensRefused = 2;
/// Few, as a failure before any request has succeeded is seldom temporary.
constexpr int kRetriesAtFirstContact = 2;
constexpr int kWaitsBeforeANote = 3;
constexpr int kWaitsOfLittlePatience = 3;

}  // namespace

Api::Api(Account account, Credentials credentials, Millis timeout, AccessToken token)
    : account_(std::move(account)),
      credentials_(std::move(credentials)),
      http_(timeout),
      token_(token.value.empty() ? account_.load_token(credentials_) : std::move(token)) {}

Result<std::string> Api::token(const Cancel& cancel) {
  std::unique_lock only_one(refreshing_, std::defer_lock);
  // On the steady clock, g++ 12's TSan would not see the lock being taken.
  while (!only_one.try_lock_until(std::chrono::system_clock::now() + kCancelPoll)) {
    if (cancel.requested()) return cancelled_error();
  }
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) return *stopped_;
    if (wall_clock().seconds < token_.use_until) return token_.value;
  }
  if (credentials_.refresh_token.empty() && !credentials_.is_service_account())
    return stop_for_good(
        {ErrorKind::login, "Google Drive refuses the access token", "get a new one"});
  const auto grant = refresh(http_, credentials_, cancel);
  if (grant.is(ErrorKind::login)) return stop_for_good(dead_login(grant.error()));
  STAGE_TRY(grant);
  account_.save_token(credentials_, grant->token);
  const std::lock_guard lock(mutex_);
  token_ = grant->token;
  return token_.value;
}

void Api::distrust(const std::string& token) {
  const std::lock_guard lock(mutex_);
  if (token_.value == token) token_ = {};
}

Error Api::stop_for_good(Error cause) {
  const std::lock_guard lock(mutex_);
  if (!stopped_) stopped_ = std::move(cause);
  return *stopped_;
}

Error Api::dead_login(const Error& cause) const {
  return {ErrorKind::login,
          "the login to Google Drive has expired or was revoked: " + cause.message,
          "run " + account_.login_command() +
              (credentials_.is_service_account()
                   ? " with a new key"
                   : ", and publish the app if it is in Testing, where logins last seven days")};
}

Result<http::Response> Api::call(const http::Request& request, const Cancel& cancel,
                                 Patience patience) {
  for (Tries tries(*this, cancel, patience);;) {
    STAGE_ASSIGN(const bool succeeded, tries.send(request));
    if (succeeded) return std::move(tries.response);
  }
}

Result<bool> Api::Tries::send(http::Request request) {
  response = {};
  http::Pacer& pacer = request.method == "GET" ? api_.reads_ : api_.writes_;
  const auto turn = pacer.wait_for_turn(cancel_);
  const auto token = api_.token(cancel_);
  if (token.is(ErrorKind::disconnected) && api_.successes_ > 0)
    return wait_or_give_up(token.error());
  if (token.is(ErrorKind::disconnected))
    return api_.stop_for_good({ErrorKind::unreachable, token.error().message, token.error().hint});
  STAGE_TRY(token);
  request.headers.push_back("Authorization: Bearer " + *token);
  response = api_.http_.send(request, cancel_);
  if (response.succeeded() || (!response.broken && response.status == 308)) {
    ++api_.successes_;
    pacer.speed_up();
    return true;
  }

  Refusal refusal = read_refusal(response);
  if (api_.word_refusal && !response.broken) refusal.error.message = api_.word_refusal(response);
  switch (refusal.remedy) {
    case Refusal::Remedy::none: break;
    case Refusal::Remedy::new_token:
      if (++tokens_refused_ > kMostTokensRefused)
        return api_.stop_for_good(api_.dead_login(refusal.error));
      api_.distrust(*token);
      return false;
    case Refusal::Remedy::slow_down: {
      if ((refusal.may_be_the_cap && api_.is_capped_) ||
          (patience_ == Patience::little && retries_.waits() >= kWaitsOfLittlePatience))
        break;
      pacer.slow_down(turn);
      auto again = wait_or_give_up(std::move(refusal.error));
      // It has lasted, so the other requests need not wait as long.
      if (refusal.may_be_the_cap && again.is(ErrorKind::rate_limited)) api_.is_capped_ = true;
      return again;
    }
    case Refusal::Remedy::retry: return wait_or_give_up(std::move(refusal.error));
  }
  if (refusal.error.kind == ErrorKind::no_space && api_.credentials_.is_service_account())
    refusal.error.hint =
        "a service account has no storage of its own, so it needs a shared drive with room";
  return refusal.error;
}

Result<bool> Api::Tries::wait_or_give_up(Error failure) {
  tokens_refused_ = 0;
  // Requests that were under way when the trouble began may still succeed just after it.
  if (retries_.waits() <= 1) successes_before_ = api_.successes_;
  const bool no_contact = failure.kind == ErrorKind::disconnected && api_.successes_ == 0 &&
                          response.status == 0 && retries_.waits() >= kRetriesAtFirstContact;
  if (retries_.waits() == kWaitsBeforeANote && failure.kind != ErrorKind::rate_limited &&
      !api_.trouble_noted_.exchange(true))
    api_.note(failure.message + "; still trying");
  if (!no_contact && retries_.wait(cancel_)) return false;
  if (cancel_.requested()) return cancelled_error();
  if (failure.kind == ErrorKind::rate_limited) return failure;
  // While other requests get through, the trouble is this file's alone.
  const bool others_succeed = api_.successes_ > successes_before_;
  failure.kind = others_succeed ? ErrorKind::failed : ErrorKind::unreachable;
  return others_succeed ? failure : api_.stop_for_good(std::move(failure));
}

}  // namespace stage::drive
