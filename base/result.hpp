#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace stage {

enum class ErrorKind {
  failed,
  not_found,
  denied,
  no_space,
  changed,       ///< The file is not, or did not stay, as it was seen.
  damaged,       ///< Stored bytes are not what was written.
  usage,         ///< The command line or the configuration is wrong.
  unreachable,   ///< No connection; trying again later may work.
  login,         ///< The host or its key was refused; never tried again.
  disconnected,  ///< A working link was lost.
  guard,         ///< Stopped on purpose, before harm was done.
  rate_limited,  ///< The place takes no more work for now.
  cancelled,
};

/// A particular cause, for callers that treat it apart from the rest of its kind. Code branches on
/// this and on the kind, never on the wording.
enum class Reason {
  unspecified,
  unknown_host,  ///< Its name does not resolve.
  jump_host,     ///< The failure came on the way to the host.
  host_key,      ///< It is unknown, or has changed.
  sftp_server,   ///< The login worked, but SFTP did not.
  needs_prompt,  ///< A new login would have to ask the user.
  timed_out,
  no_match,       ///< A wildcard matches nothing.
  may_be_hidden,  ///< Not found, by a place that says the same of what a login may not see.
  conflict,       ///< Kept, as replacing it could lose someone's work.
  broken_link,    ///< A link that was to be followed dangles or loops.
  wrong_sum,      ///< It was read, and is not as a list of checksums says.
  locked,         ///< Another run is using these folders.
};

/// `message` is safe to print: names in it have been through printable().
struct Error {
  ErrorKind kind = ErrorKind::failed;
  std::string message;
  std::string hint;  ///< What to do next, if we know.
  Reason reason = Reason::unspecified;

  /// The same error, as "`context`: cause".
  [[nodiscard]] Error within(const std::string& context) const {
    return {kind, context + ": " + message, hint, reason};
  }
  [[nodiscard]] Error with_hint(std::string other) const {
    return {kind, message, std::move(other), reason};
  }
  /// The same error, with one more sentence in its hint.
  [[nodiscard]] Error with_more_advice(const std::string& advice) const;
  [[nodiscard]] std::string sentence() const {
    return hint.empty() ? message : message + "; " + hint;
  }
};

Error error_from_errno(int number);
Error cancelled_error();
inline Error usage_error(std::string message, std::string hint = "") {
  return {ErrorKind::usage, std::move(message), std::move(hint)};
}

template <class T>
class [[nodiscard]] Result {
public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  [[nodiscard]] bool is(ErrorKind kind) const { return !*this && error().kind == kind; }
  [[nodiscard]] bool is(Reason reason) const { return !*this && error().reason == reason; }
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

private:
  std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> {
public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }
  [[nodiscard]] bool is(ErrorKind kind) const { return error_ && error_->kind == kind; }
  [[nodiscard]] bool is(Reason reason) const { return error_ && error_->reason == reason; }
  [[nodiscard]] const Error& error() const { return error_.value(); }

private:
  std::optional<Error> error_;
};

using Status = Result<void>;

/// Of two stages that stop each other, the failure that came first.
inline Status first_cause(const Status& a, const Status& b) {
  return a || (a.is(ErrorKind::cancelled) && !b) ? b : a;
}

/// The network failed, and may work again soon.
template <class Outcome>
bool lost_the_link(const Outcome& result) {
  return result.is(ErrorKind::disconnected) || result.is(ErrorKind::unreachable);
}

/// Whether a failure is the whole run's, and not just one file's.
template <class T>
bool ends_the_run(const Result<T>& result) {
  return result.is(ErrorKind::cancelled) || lost_the_link(result) || result.is(ErrorKind::login) ||
         result.is(ErrorKind::rate_limited);
}

}  // namespace stage

#define STAGE_TRY(expression)                                                       \
  do {                                                                              \
    if (const auto& stage_try = (expression); !stage_try) return stage_try.error(); \
  } while (false)

#define STAGE_PASTE_(a, b) a##b
#define STAGE_PASTE(a, b) STAGE_PASTE_(a, b)

/// `STAGE_ASSIGN(auto x, f())` unwraps a Result, or returns its error.
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define STAGE_ASSIGN(target, expression)                                              \
  auto STAGE_PASTE(result_, __LINE__) = (expression);                                 \
  if (!STAGE_PASTE(result_, __LINE__)) return STAGE_PASTE(result_, __LINE__).error(); \
  target = std::move(*STAGE_PASTE(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
