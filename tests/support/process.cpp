#include "tests/support/process.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "tests/support/check.hpp"
#include "tests/support/files.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/wait.hpp"

namespace stage::test {
namespace {

std::vector<char*> pointers_to(Arguments& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Arguments assignments(Environment environment) {
  const char* path = std::getenv("PATH");
  environment.emplace("PATH", path != nullptr ? path : "/usr/bin:/bin");
  Arguments lines;
  for (const auto& [name, value] : environment) lines.emplace_back(name).append("=").append(value);
  return lines;
}

int open_terminal() {
  const int fd = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
  const winsize size{.ws_row = 24, .ws_col = 80};
  check(fd >= 0 && grantpt(fd) == 0 && unlockpt(fd) == 0 && ioctl(fd, TIOCSWINSZ, &size) == 0,
        "open a terminal");
  return fd;
}

void reset_signals() {
  for (const int number : {SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGPIPE}) std::signal(number, SIG_DFL);
}

void fail_on_crash(int exit_code, const std::string& text) {
  const bool reported = text.find("Sanitizer") != std::string::npos ||
                        text.find("runtime error:") != std::string::npos;
  if (reported || exit_code == -SIGSEGV || exit_code == -SIGABRT || exit_code == -SIGBUS) {
    ADD_FAILURE() << "a child crashed, with status " << exit_code << ":\n" << text;
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  constexpr std::size_t most = 3000;
  return out << "exit code " << outcome.exit_code << "\nstdout: " << outcome.out.substr(0, most)
             << "\nstderr: " << outcome.err.substr(0, most);
}

Process::Process(const Launch& launch) {
  Arguments arguments = launch.arguments;
  Arguments environment = assignments(launch.environment);
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(environment);
  write_file(streams_ / "in", launch.input);
  std::string streams[3] = {streams_ / "in", streams_ / "out", streams_ / "err"};
  int held_open = -1;  // the master reads as hung up until the other end is open
  if (launch.terminal) {
    terminal_ = open_terminal();
    for (std::string& stream : streams) stream = ptsname(terminal_);
    held_open = open(streams[0].c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC);
  }

  pid_ = fork();
  check(pid_ >= 0, "fork");
  if (pid_ == 0) {
    // Other threads may hold locks, so nothing here allocates.
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    reset_signals();
    for (int fd = 0; fd < 3; ++fd) {
      const bool socket = launch.socket >= 0 && fd != STDERR_FILENO;
      dup2(socket ? launch.socket : open(streams[fd].c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600),
           fd);
    }
    if (launch.directory.empty() || chdir(launch.directory.c_str()) == 0) {
      execvpe(argv[0], argv.data(), envp.data());
    }
    _exit(127);
  }
  if (held_open >= 0) close(held_open);
}

Process::~Process() {
  const bool abandoned = running();
  kill(-pid_, SIGKILL);
  if (abandoned) kill(pid_, SIGKILL);  // it may not have made its group yet
  waitpid(pid_, nullptr, 0);
  fail_on_crash(exit_code_.value_or(0), screen_ + read_file(streams_ / "err"));
  if (terminal_ >= 0) close(terminal_);
}

bool Process::running() {
  // The zombie stays until destruction, so that the id of its group cannot be reused.
  siginfo_t info{};
  if (!exit_code_ && waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
      info.si_pid != 0) {
    exit_code_ = info.si_code == CLD_EXITED ? info.si_status : -info.si_status;
  }
  read_terminal();
  return !exit_code_;
}

void Process::signal(int number) { kill(-pid_, number); }

Outcome Process::wait(std::chrono::seconds patience) {
  if (!eventually([&] { return !running(); }, patience)) {
    ADD_FAILURE() << "a child still runs after " << patience.count() << " s";
    signal(SIGKILL);
  }
  return {exit_code_.value_or(-SIGKILL), output(), read_file(streams_ / "err")};
}

std::string Process::output() {
  read_terminal();
  return terminal_ >= 0 ? screen_ : read_file(streams_ / "out");
}

bool Process::shows(const std::string& text) {
  const auto shown = [&] { return output().find(text) != std::string::npos; };
  return eventually([&] { return shown() || !running(); }) && shown();
}

bool Process::echoes() const {
  termios settings{};
  check(tcgetattr(terminal_, &settings) == 0, "tcgetattr");
  return (settings.c_lflag & ECHO) != 0;
}

void Process::type(const std::string& keys) const {
  check(write(terminal_, keys.data(), keys.size()) == static_cast<ssize_t>(keys.size()), "type");
}

void Process::read_terminal() {
  char buffer[4096];
  for (ssize_t count = 0; terminal_ >= 0 && (count = read(terminal_, buffer, sizeof buffer)) > 0;) {
    screen_.append(buffer, count);
  }
}

Outcome run(const Launch& launch) { return Process{launch}.wait(); }

std::string run_or_throw(const Launch& launch) {
  const Outcome outcome = run(launch);
  if (outcome.exit_code != 0) {
    throw std::runtime_error{launch.arguments.front() + ": " + testing::PrintToString(outcome)};
  }
  return outcome.out;
}

Environment account_environment(const fs::path& home) {
  return {{"LD_PRELOAD", Sandbox::account_library()}, {"STAGE_TEST_HOME", home}, {"HOME", home}};
}

}  // namespace stage::test
