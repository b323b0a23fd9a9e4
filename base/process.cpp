#include "base/process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <future>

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

Result<Process> Process::start(const Program& program) {
  STAGE_ASSIGN(auto data, socket_pair());
  STAGE_ASSIGN(auto errors, socket_pair());

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, data.second.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, data.second.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors.second.get(), STDERR_FILENO);

  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGINT);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes,
                           static_cast<short>(POSIX_SPAWN_SETSIGMASK |
                                              (program.without_terminal ? POSIX_SPAWN_SETSID : 0)));

  const std::vector<std::string> environment =
      program.bare ? program.environment : environment_with(program.environment);
  pid_t pid = -1;
  const int failure =
      posix_spawnp(&pid, program.words[0].c_str(), &files, &attributes,
                   pointers_to(program.words).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) {
    return error_from_errno(failure).within("cannot run " + printable(program.words[0]));
  }
  Process process;
  process.pid_ = pid;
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
