#include "transports/ssh/prompts.hpp"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <mutex>

#include "base/files.hpp"
#include "base/machine.hpp"
#include "base/platform/sockets.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace stage::ssh {
namespace {

Result<Fd> open_terminal() { return open_file("/dev/tty", O_RDWR); }

// A server writes the prompt, and must not get to drive the terminal with it.
std::string harmless(std::string_view text) {
  std::string shown;
  for (const std::string_view line : saved_lines(text)) shown += printable(line) + '\n';
  shown.pop_back();
  return shown;
}

Result<std::string> ask_program(const std::string& program, const std::string& prompt,
                                const Cancel& cancel) {
  auto process = Process::start({{program, prompt}});
  if (!process) return Error{ErrorKind::login, process.error().message, "check SSH_ASKPASS"};
  auto answer = read_line(process->data.get(), cancel);
  if (answer && process->wait() != 0) {
    return Error{ErrorKind::login, "the SSH_ASKPASS program gave no answer"};
  }
  return answer;
}

}  // namespace

Result<std::string> read_line(int fd, const Cancel& cancel) {
  std::string line;
  while (!cancel.requested()) {
    if (!becomes_readable(fd, kCancelPoll)) continue;
    char typed = 0;
    const bool ended = ::read(fd, &typed, 1) != 1;
    if (ended && line.empty()) return Error{ErrorKind::login, "the prompt was not answered"};
    if (ended || typed == '\n') return line;
    if (typed != '\r') line += typed;
  }
  return cancelled_error();
}

Result<std::string> ask_terminal(const std::string& prompt, Echo echo, const Cancel& cancel) {
  // Several hosts may be logged in to at once.
  static std::mutex one_at_a_time;
  const std::lock_guard turn(one_at_a_time);
  const auto terminal = open_terminal();
  if (!terminal) {
    return Error{ErrorKind::login, "it asks for a typed answer, and there is no terminal",
                 "run this in a terminal, open a ControlMaster first, or set SSH_ASKPASS"};
  }
  termios before{};
  ::tcgetattr(terminal->get(), &before);
  termios asking = before;
  if (echo == Echo::off) asking.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  ::tcsetattr(terminal->get(), TCSANOW, &asking);
  (void)write_all(terminal->get(), harmless(prompt));
  auto answer = read_line(terminal->get(), cancel);
  ::tcsetattr(terminal->get(), TCSANOW, &before);
  if (echo == Echo::off || !answer) (void)write_all(terminal->get(), "\n");
  return answer;
}

Result<std::string> ask_user(const std::string& prompt, Echo echo, const Cancel& cancel) {
  const std::string program = environment("SSH_ASKPASS");
  const std::string rule = lowercase(environment("SSH_ASKPASS_REQUIRE"));
  const bool by_program = !program.empty() && rule != "never" &&
                          (rule == "force" || rule == "prefer" || !open_terminal());
  return by_program ? ask_program(program, prompt, cancel) : ask_terminal(prompt, echo, cancel);
}

void tell_terminal(const std::string& text) {
  if (const auto terminal = open_terminal()) {
    (void)write_all(terminal->get(), harmless(trimmed(text)) + '\n');
  }
}

}  // namespace stage::ssh
