#pragma once

#include <functional>
#include <string>

namespace stage::exec {

/// What goes into a job's log, beside the command's own output. Called from any thread.
struct Log {
  std::function<void(const std::string&)> note;
  std::function<void(const std::string&)> warning;
  std::function<void(const std::string&)> detail;
};

}  // namespace stage::exec
