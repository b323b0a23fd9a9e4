#include "tests/support/fake_drive.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "tests/support/check.hpp"
#include "tests/support/sandbox.hpp"

namespace stage::test {

FakeDrive::FakeDrive(const Arguments& settings) {
  std::array<int, 2> ends{};
  check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0, "socketpair");
  socket_ = ends[0];
  process_.emplace(Launch{.arguments = {PYTHON_PROGRAM, Sandbox::drive_stand_in(), "--folder",
                                        folder_.path(), "--scope", "drive.file"},
                          .directory = folder_.path(),
                          .socket = ends[1]});
  close(ends[1]);
  port_ = ask("");
  for (const std::string& setting : settings) set(setting);
}

FakeDrive::~FakeDrive() { close(socket_); }

std::string FakeDrive::ask(const std::string& line) const {
  check(write(socket_, line.data(), line.size()) == std::ssize(line), "writing to the stand-in");
  std::string answer;
  for (char c = 0;; answer += c) {
    check(read(socket_, &c, 1) == 1, "reading from the stand-in");
    if (c == '\n') return answer;
  }
}

void FakeDrive::set(const std::string& setting) const {
  check(ask(setting + '\n') == "ok", setting);
}

bool FakeDrive::stalled() const {
  return ask("counters\n").find("\"held\": 0") == std::string::npos;
}

Environment FakeDrive::environment() const {
  return {{"HTTPS_PROXY", "http://127.0.0.1:" + port_}, {"SSL_CERT_FILE", folder_ / "ca.pem"}};
}

}  // namespace stage::test
