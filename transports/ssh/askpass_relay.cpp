#include "transports/ssh/askpass_relay.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/machine.hpp"
#include "base/platform/sockets.hpp"
#include "base/units.hpp"
#include "transports/ssh/ssh_host.hpp"

namespace stage::ssh {
namespace {

constexpr const char* kSocketVariable = "STAGE_ASKPASS_SOCKET";
constexpr std::size_t kLongestMessage = 64 * kKiB;

Result<Fd> socket_at(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  STAGE_ASSIGN(Fd socket, open_socket(AF_UNIX));
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  STAGE_TRY(checked(attach(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address)));
  return socket;
}

Result<std::string> relay(const std::string& path, const Question& question) {
  STAGE_ASSIGN(const Fd socket, socket_at(path, ::connect));
  STAGE_TRY(write_all(socket.get(), question.kind + '\n' + question.prompt));
  ::shutdown(socket.get(), SHUT_WR);
  return read_to_end(socket.get(), kLongestMessage);
}

}  // namespace

AskpassRelay::~AskpassRelay() {
  if (folder_.empty()) return;
  ::unlink(socket_path().c_str());
  ::unlink(control_path().c_str());
  ::rmdir(folder_.c_str());
}

Status AskpassRelay::listen() {
  // Not $TMPDIR: a socket's path has room for about 100 bytes.
  std::string folder = "/tmp/stage-ssh-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) {
    return error_from_errno(errno).within("cannot make a folder in /tmp");
  }
  folder_ = folder;
  STAGE_ASSIGN(listener_, socket_at(socket_path(), ::bind));
  return checked(::listen(listener_.get(), 4));
}

std::vector<std::string> AskpassRelay::environment_for(const std::string& helper) const {
  std::vector<std::string> variables{"SSH_ASKPASS=" + helper, "SSH_ASKPASS_REQUIRE=force",
                                     kSocketVariable + ("=" + socket_path())};
  // Before 8.4, ssh turns to askpass only with a DISPLAY and no terminal.
  if (environment("DISPLAY").empty()) variables.emplace_back("DISPLAY=none");
  return variables;
}

void AskpassRelay::serve(
    const std::function<std::optional<std::string>(const Question&)>& answer) const {
  const auto helper = accept_on(listener_);
  if (!helper) return;
  const auto message = read_to_end(helper->get(), kLongestMessage);
  if (!message) return;
  const std::size_t newline = message->find('\n');
  if (newline == std::string::npos) return;
  if (const auto reply = answer({message->substr(0, newline), message->substr(newline + 1)})) {
    (void)write_all(helper->get(), *reply + '\n');
  }
}

std::optional<int> run_askpass_helper(int argc, char** argv) {
  const std::string path = environment(kSocketVariable);
  if (path.empty() || argc != 2) return std::nullopt;
  const pid_t asker = ::getppid();
  const Question question{environment("SSH_ASKPASS_PROMPT"), argv[1]};
  const auto reply = relay(path, question);
  if (reply && !reply->empty()) return write_all(STDOUT_FILENO, *reply) ? 0 : 1;
  if (question.kind.empty() && asker > 1 && asker == ::getppid()) ::kill(asker, SIGKILL);
  return 1;
}

}  // namespace stage::ssh
