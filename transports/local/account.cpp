// What this machine can say of the account, beyond its files.
#include <poll.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>

#include "base/process.hpp"
#include "transports/local/local_transport.hpp"

namespace stage {

Result<std::string> LocalTransport::run(const std::string& script, bool as_login, Millis patience,
                                        const Cancel& cancel) {
  STAGE_ASSIGN(const Process process,
               Process::start({{"sh", "-c", "exec 2>/dev/null; " + launcher(as_login)}, {}, true}));
  STAGE_TRY(write_all(process.data.get(), script));
  ::shutdown(process.data.get(), SHUT_WR);
  std::string text;
  for (const auto deadline = Steady::now() + patience; Steady::now() < deadline;) {
    if (cancel.requested()) return cancelled_error();
    pollfd waiting{process.data.get(), POLLIN, 0};
    if (::poll(&waiting, 1, static_cast<int>(kCancelPoll.count())) <= 0) continue;
    std::array<char, 4 * kKiB> buffer{};
    const ssize_t size = ::read(waiting.fd, buffer.data(), buffer.size());
    if (size <= 0 || text.size() > kMostOutput) return text;
    text.append(buffer.data(), size);
  }
  return too_slow(patience);
}

Result<Space> LocalTransport::space(const std::string& path, const Cancel& /*cancel*/) {
  struct statvfs system {};
  STAGE_TRY(checked(::statvfs(path.c_str(), &system)));
  return Space{(system.f_blocks - system.f_bfree) * system.f_frsize,
               system.f_bavail * system.f_frsize, system.f_files - system.f_ffree, system.f_favail,
               system.f_fsid};
}

}  // namespace stage
