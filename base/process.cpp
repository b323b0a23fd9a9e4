#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <future>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

#ifdef __APPLE__
extern char** environ;
#endif

namespace stage {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& additions) {
  std::vector<std::string> all = additions;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view setting = *variable;
    const std::string_view name = setting.substr(0, setting.find('=') + 1);
    const auto replaces = [&](const std::string& added) { return added.starts_with(name); };
    if (std::none_of(additions.begin(), additions.end(), replaces)) all.emplace_back(setting);
  }
  return all;
}

struct Launch {
  std::vector<char*> places;
  std::vector<char*> words;
  std::vector<char*> environment;
  std::array<int, 3> streams;
  int failure_report;
  bool new_session;
};

/// Runs in the parent's memory, so it makes system calls and nothing else.
[[noreturn]] void become(const Launch& child) {
  for (int number = 0; number < 3; ++number) {
    ::dup2(child.streams[number], number);
    ::fcntl(number, F_SETFD, 0);
  }
  if (child.new_session) ::setsid();
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGINT);
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
  int cause = ENOENT;
  for (char* const* place = child.places.data(); *place != nullptr; ++place) {
    ::execve(*place, child.words.data(), child.environment.data());
    if (errno != ENOENT && errno != ENOTDIR) cause = errno;
  }
  ::send(child.failure_report, &cause, sizeof cause, 0);
  ::_exit(127);
}

// EL7's posix_spawn can neither start a session nor report a missing program, and fork would copy
// the page tables of a million files.
[[gnu::noinline]] pid_t launch(const Launch& child) {
  const pid_t pid = ::vfork();
  if (pid == 0) become(child);
  return pid;
}

/// A program that does not want its input is judged by its exit code.
void give_input(const Process& process, std::string_view input) {
  (void)write_all(process.data.get(), input);
  ::shutdown(process.data.get(), SHUT_WR);
}

/// Hands on the whole lines that have come. False once the stream has ended.
bool take_lines(int fd, std::string& pending, const std::function<void(std::string_view)>& take) {
  std::array<char, 16 * kKiB> buffer;
  const ssize_t got = ::read(fd, buffer.data(), buffer.size());
  if (got < 0 && (errno == EINTR || errno == ECONNRESET)) return true;
  if (got > 0) pending.append(buffer.data(), got);
  if (!pending.empty() && (got <= 0 || pending.size() > 64 * kKiB)) pending += '\n';
  std::vector<std::string_view> lines = split(pending, '\n');
  const std::size_t unfinished = lines.back().size();
  lines.pop_back();
  for (const std::string_view line : lines) take(line);
  pending.erase(0, pending.size() - unfinished);
  return got > 0;
}

}  // namespace

std::vector<std::string> places_on_path(const std::string& name) {
  if (contains(name, "/")) return {name};
  const char* search_path = std::getenv("PATH");
  std::vector<std::string> places;
  for (const std::string_view folder :
       split(search_path == nullptr ? "/bin:/usr/bin" : search_path, ':'))
    places.push_back(join_path(folder, name));
  return places;
}

Result<Process> Process::start(const Program& program) {
  STAGE_ASSIGN(auto data, socket_pair());
  STAGE_ASSIGN(auto errors, socket_pair());
  STAGE_ASSIGN(auto failure, socket_pair());
  const std::vector<std::string> places = places_on_path(program.words[0]);
  const std::vector<std::string> environment =
      program.bare ? program.environment : environment_with(program.environment);
  const pid_t pid = launch({pointers_to(places),
                            pointers_to(program.words),
                            pointers_to(environment),
                            {data.second.get(), data.second.get(), errors.second.get()},
                            failure.second.get(),
                            program.without_terminal});
  int cause = errno;
  Process process;
  process.pid_ = pid;
  (void)failure.second.close();
  if (pid < 0 || ::recv(failure.first.get(), &cause, sizeof cause, MSG_WAITALL) > 0)
    return error_from_errno(cause).within("cannot run " + printable(program.words[0]));
  process.data = std::move(data.first);
  process.errors = std::move(errors.first);
  return process;
}

Process::Process(Process&& other) noexcept
    : data(std::move(other.data)),
      errors(std::move(other.errors)),
      pid_(std::exchange(other.pid_, -1)) {}

Process::~Process() {
  kill();
  wait();
}

void Process::kill() const {
  if (pid_ > 0) ::kill(pid_, SIGKILL);
}

void Process::terminate() const {
  if (pid_ > 0) ::kill(pid_, SIGTERM);
}

bool Process::has_ended() const {
  siginfo_t state{};
  return ::waitid(P_PID, pid_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

int Process::wait() {
  int status = 0;
  while (pid_ > 0 && ::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Result<Finished> run_program(const Program& program, std::string_view input) {
  STAGE_ASSIGN(Process process, Process::start(program));
  give_input(process, input);
  auto errors = std::async(std::launch::async, read_to_end, process.errors.get(), kMiB);
  auto output = read_to_end(process.data.get(), kMiB);
  if (!output) process.kill();
  Finished finished;
  STAGE_ASSIGN(finished.errors, errors.get());
  STAGE_ASSIGN(finished.output, std::move(output));
  finished.exit_code = process.wait();
  return finished;
}

Result<int> supervise(const Program& program, const Supervision& supervision) {
  STAGE_ASSIGN(Process process, Process::start(program));
  give_input(process, supervision.input);
  std::array streams{pollfd{process.data.get(), POLLIN, 0},
                     pollfd{process.errors.get(), POLLIN, 0}};
  std::array<std::string, 2> pending;
  std::optional<Steady::time_point> kill_at;
  // Its streams may outlive it, in a daemon that it started.
  for (bool ended = false;; ended = process.has_ended()) {
    const bool closed = streams[0].fd < 0 && streams[1].fd < 0;
    const int patience = ended ? 0 : closed ? 1 : static_cast<int>(kCancelPoll.count());
    if (::poll(streams.data(), streams.size(), patience) <= 0 && ended) return process.wait();
    for (std::size_t i = 0; i < streams.size(); ++i) {
      const auto take = [&](std::string_view line) { supervision.on_line(line, i == 1); };
      if (streams[i].revents != 0 && !take_lines(streams[i].fd, pending[i], take))
        streams[i].fd = -1;
    }
    if (!kill_at && supervision.should_stop()) {
      process.terminate();
      kill_at = Steady::now() + supervision.grace;
    }
    if (kill_at && Steady::now() > *kill_at) {
      process.kill();
      return process.wait();
    }
  }
}

}  // namespace stage
