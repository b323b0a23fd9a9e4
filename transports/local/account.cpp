// What this machine can say of the account, beyond its files.
#include <sys/statvfs.h>

#include "base/process.hpp"
#include "transports/local/local_transport.hpp"

namespace stage {

Result<std::string> LocalTransport::run(const std::string& script, bool as_login, Millis patience,
                                        const Cancel& cancel) {
  std::string text;
  const auto deadline = Steady::now() + patience;
  const auto keep_output = [&](std::string_view line, Stream stream) {
    if (stream == Stream::output) (text += line) += '\n';
  };
  const auto should_stop = [&] {
    return cancel.requested() || Steady::now() > deadline || text.size() > kMostOutput;
  };
  STAGE_TRY(supervise(
      {.words = {"sh", "-c", launcher(as_login)}, .without_terminal = true},
      {.on_line = keep_output, .should_stop = should_stop, .grace = 0ms, .input = script}));
  if (cancel.requested()) return cancelled_error();
  if (Steady::now() > deadline) return too_slow(patience);
  return text;
}

Result<Space> LocalTransport::space(const std::string& path, const Cancel& /*cancel*/) {
  struct statvfs system {};
  STAGE_TRY(checked(::statvfs(path.c_str(), &system)));
  return Space{(system.f_blocks - system.f_bfree) * system.f_frsize,
               system.f_bavail * system.f_frsize, system.f_files - system.f_ffree, system.f_favail,
               system.f_fsid};
}

}  // namespace stage
