#include "jobs/supervised.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/machine.hpp"
#include "base/platform/children.hpp"

namespace stage::jobs {

namespace {

int result_descriptor = -1;

}  // namespace

bool accept_supervision() {
  if (environment(kSupervised).empty()) return false;
  ::unsetenv(kSupervised);
  end_with_parent();
  result_descriptor = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  return true;
}

void send_result(const CommandResult& result) {
  // The job takes a missing result for a failure.
  if (result_descriptor >= 0) (void)write_all(result_descriptor, result.encode() + '\n');
}

}  // namespace stage::jobs
