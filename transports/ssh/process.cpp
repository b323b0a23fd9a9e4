#include "transports/ssh/process.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <future>

#include "base/text.hpp"
#include "base/units.hpp"

#ifdef __APPLE__
extern char** environ;
#endif

namespace stage::ssh {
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

}  // namespace

Result<Process> Process::start(const Command& command) {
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
                                              (command.without_terminal ? POSIX_SPAWN_SETSID : 0)));

  const std::vector<std::string> environment = environment_with(command.environment);
  pid_t pid = -1;
  const int failure =
      posix_spawnp(&pid, command.words[0].c_str(), &files, &attributes,
                   pointers_to(command.words).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) {
    return error_from_errno(failure).within("cannot run " + printable(command.words[0]));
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

int Process::wait() {
  int status = 0;
  while (pid_ > 0 && ::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Result<Finished> run(const Command& command) {
  STAGE_ASSIGN(Process process, Process::start(command));
  ::shutdown(process.data.get(), SHUT_WR);
  auto errors = std::async(std::launch::async, read_to_end, process.errors.get(), kMiB);
  auto output = read_to_end(process.data.get(), kMiB);
  if (!output) process.kill();
  Finished finished;
  STAGE_ASSIGN(finished.errors, errors.get());
  STAGE_ASSIGN(finished.output, std::move(output));
  finished.exit_code = process.wait();
  return finished;
}

}  // namespace stage::ssh
