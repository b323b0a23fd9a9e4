#pragma once

#include "base/result.hpp"

namespace stage::http {

/// The service no longer has what a stopped run sent, or it was sent for another file.
inline Error upload_has_gone() {
  return {ErrorKind::damaged, "its unfinished upload cannot be continued",
          "rerun to send it afresh"};
}

}  // namespace stage::http
