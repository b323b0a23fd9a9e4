#include "base/result.hpp"

#include <cerrno>
#include <system_error>

#include "base/platform/privacy.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

ErrorKind kind_of(int number) {
  switch (number) {
    case ENOENT:
    case ENOTDIR: return ErrorKind::not_found;
    case EACCES:
    case EPERM: return ErrorKind::denied;
    case ENOSPC:
    case EDQUOT: return ErrorKind::no_space;
    default: return ErrorKind::failed;
  }
}

}  // namespace

Error Error::with_more_advice(const std::string& advice) const {
  if (hint.empty()) return with_hint(advice);
  return with_hint(hint + (hint.ends_with('?') ? " " : ". ") + advice);
}

Error error_from_errno(int number) {
  const ErrorKind kind = kind_of(number);
  Error error{kind, lowercase(std::generic_category().message(number))};
  if (kind == ErrorKind::no_space) error.hint = "free some space or quota, then rerun";
  if (may_be_privacy_refusal(number))
    error.hint = "if macOS guards that folder, allow stage or your terminal in " +
                 std::string(kPrivacySetting);
  return error;
}

Error cancelled_error() { return {ErrorKind::cancelled, "interrupted"}; }

}  // namespace stage
