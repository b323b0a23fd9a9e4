#pragma once

#include <string>

#include "base/result.hpp"

namespace stage::jobs {

struct Notice {
  std::string job;
  std::string event;  ///< "success", "failure" or "warning".
  std::string message;
  int exit_code = 0;
};

bool is_url(const std::string& target);
/// A command's first word, if that is a plain name. Any other may be a secret.
std::string program_of(const std::string& command);

/// `target` is a URL, or else a command for sh.
Status notify(const std::string& target, const Notice& notice);
Status check_notify_target(const std::string& target);

/// Without a URL's path, which is often its secret.
std::string shown_target(const std::string& target);

}  // namespace stage::jobs
