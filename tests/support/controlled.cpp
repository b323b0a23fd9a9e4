#include "tests/support/controlled.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "tests/support/check.hpp"

namespace stage::test {

Controlled::Controlled(Arguments arguments, const std::filesystem::path& folder,
                       Environment environment) {
  std::array<int, 2> ends{};
  check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0, "socketpair");
  socket_ = ends[0];
  arguments.insert(arguments.begin(), PYTHON_PROGRAM);
  process_.emplace(Launch{.arguments = std::move(arguments),
                          .environment = std::move(environment),
                          .directory = folder,
                          .socket = ends[1]});
  close(ends[1]);
  greeting_ = read_line();
}

Controlled::~Controlled() { close(socket_); }

std::string Controlled::ask(const std::string& line) const {
  const std::string whole = line + '\n';
  check(write(socket_, whole.data(), whole.size()) == std::ssize(whole), "writing " + line);
  return read_line();
}

std::string Controlled::read_line() const {
  std::string answer;
  for (char c = 0;; answer += c) {
    check(read(socket_, &c, 1) == 1, "reading from a stand-in");
    if (c == '\n') return answer;
  }
}

}  // namespace stage::test
