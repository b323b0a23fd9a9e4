#pragma once

#include "base/result.hpp"

namespace stage {

enum class ExitCode {
  done = 0,
  incomplete = 1,
  usage = 2,
  no_link = 3,
  guard = 4,
  unsaved = 5,  ///< The command of `exec` succeeded, and its last save did not.
  interrupted = 130
};

constexpr ExitCode exit_code_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::usage: return ExitCode::usage;
    case ErrorKind::unreachable:
    case ErrorKind::login:
    case ErrorKind::disconnected: return ExitCode::no_link;
    case ErrorKind::rate_limited:
    case ErrorKind::guard: return ExitCode::guard;
    case ErrorKind::cancelled: return ExitCode::interrupted;
    default: return ExitCode::incomplete;
  }
}

}  // namespace stage
