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
#include <map>

#include "base/paths.hpp"
#include "base/platform/children.hpp"
#include "base/platform/sockets.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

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
  for (char** variable = own_environment(); *variable != nullptr; ++variable) {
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
  bool has_our_streams;
};

/// Runs in the parent's memory, so it makes system calls and nothing else.
[[noreturn]] void become(const void* launch) {
  const Launch& child = *static_cast<const Launch*>(launch);
  for (int number = 0; number < 3 && !child.has_our_streams; ++number) {
    ::dup2(child.streams[number], number);
    ::fcntl(number, F_SETFD, 0);
  }
  if (child.new_session) ::setsid();
  sigset_t blocked;
  sigemptyset(&blocked);
  if (child.has_our_streams) {
    ::signal(SIGPIPE, SIG_DFL);
    ::signal(SIGXFSZ, SIG_DFL);
  } else {
    sigaddset(&blocked, SIGINT);
  }
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
  int cause = ENOENT;
  for (char* const* place = child.places.data(); *place != nullptr; ++place) {
    ::execve(*place, child.words.data(), child.environment.data());
    if (errno != ENOENT && errno != ENOTDIR) cause = errno;
  }
  ::send(child.failure_report, &cause, sizeof cause, 0);
  ::_exit(127);
}

using TakeOutput = std::function<void(Stream stream, std::string_view bytes)>;

/// Sends as much as the socket takes now, and gives back the rest.
std::string_view send_some(int fd, std::string_view input) {
  const ssize_t sent = ::send(fd, input.data(), input.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0 && (errno == EAGAIN || errno == EINTR)) return input;
  // A program that does not want its input is judged by its exit code.
  input.remove_prefix(sent < 0 ? input.size() : sent);
  if (input.empty()) ::shutdown(fd, SHUT_WR);
  return input;
}

/// False once the stream has ended.
bool receive_some(int fd, Stream stream, const TakeOutput& take) {
  std::array<char, 16 * kKiB> buffer;
  const ssize_t got = ::read(fd, buffer.data(), buffer.size());
  // A child that leaves its input unread causes one reset, which takes nothing from its output.
  if (got < 0) return errno == EINTR || errno == ECONNRESET;
  take(stream, std::string_view(buffer.data(), got));
  return got > 0;
}

/// Feeds a program and reads both of its streams in one loop, so that none waits for another.
Result<int> run_to_end(const Program& program, const Supervision& supervision,
                       const TakeOutput& take) {
  STAGE_ASSIGN(Process process, Process::start(program));
  std::string_view unsent = send_some(process.data.get(), supervision.input);
  std::array streams{pollfd{process.data.get()}, pollfd{process.errors.get(), POLLIN}};
  std::optional<Steady::time_point> kill_at;
  // Its streams may outlive it, in a daemon that it started.
  for (bool ended = false;; ended = process.has_ended()) {
    streams[0].events = unsent.empty() || ended ? POLLIN : POLLIN | POLLOUT;
    const bool closed = streams[0].fd < 0 && streams[1].fd < 0;
    const int patience = ended ? 0 : closed ? 1 : static_cast<int>(kCancelPoll.count());
    if (::poll(streams.data(), streams.size(), patience) <= 0 && ended) return process.wait();
    if (!unsent.empty()) unsent = send_some(process.data.get(), unsent);
    for (const Stream stream : {Stream::output, Stream::errors}) {
      pollfd& polled = streams[static_cast<std::size_t>(stream)];
      if ((polled.revents & ~POLLOUT) != 0 && !receive_some(polled.fd, stream, take))
        polled.fd = -1;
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
  const auto stream = program.piped_input ? pipe_ends : socket_pair;
  STAGE_ASSIGN(auto data, stream());
  STAGE_ASSIGN(auto errors, stream());
  Fd input;
  if (program.piped_input) {
    STAGE_ASSIGN(auto ends, pipe_ends());
    set_nonblocking(ends.second.get());
    (void)write_all(ends.second.get(), *program.piped_input);
    input = std::move(ends.first);
  }
  STAGE_ASSIGN(auto failure, socket_pair());
  const std::vector<std::string> places = places_on_path(program.words[0]);
  const std::vector<std::string> environment =
      program.bare ? program.environment : environment_with(program.environment);
  const Launch child{pointers_to(places),
                     pointers_to(program.words),
                     pointers_to(environment),
                     {(input ? input : data.second).get(), data.second.get(), errors.second.get()},
                     failure.second.get(),
                     program.without_terminal,
                     program.has_our_streams};
  const pid_t pid = start_child(become, &child);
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
  Finished finished;
  const auto printed_too_much = [&] {
    return std::max(finished.output.size(), finished.errors.size()) > kMiB;
  };
  const auto keep = [&](Stream stream, std::string_view bytes) {
    (stream == Stream::output ? finished.output : finished.errors) += bytes;
  };
  STAGE_ASSIGN(
      finished.exit_code,
      run_to_end(program,
                 {.should_stop = printed_too_much, .grace = 0ms, .input = std::string(input)},
                 keep));
  if (printed_too_much())
    return Error{ErrorKind::failed,
                 printable(program.words[0]) + " printed more than " + format_bytes(kMiB)};
  return finished;
}

Result<int> supervise(const Program& program, const Supervision& supervision) {
  constexpr std::size_t kLongestLine = 64 * kKiB;
  std::map<Stream, std::string> unfinished;
  const auto split_lines = [&](Stream stream, std::string_view bytes) {
    std::string& text = unfinished[stream];
    text += bytes;
    if (text.size() > kLongestLine) text += '\n';
    std::vector<std::string_view> lines = split(text, '\n');
    std::string rest(lines.back());
    lines.pop_back();
    for (const std::string_view line : lines) supervision.on_line(line, stream);
    text = std::move(rest);
  };
  auto exit_code = run_to_end(program, supervision, split_lines);
  for (const auto& [stream, text] : unfinished) {
    if (!text.empty()) supervision.on_line(text, stream);
  }
  return exit_code;
}

}  // namespace stage
