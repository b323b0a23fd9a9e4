#include "base/platform/processes.hpp"

#ifdef __APPLE__
#include <libproc.h>
#include <sys/sysctl.h>

#include <array>
#endif

#include <fmt/format.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "base/files.hpp"
#include "base/folder_items.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage {
namespace {

bool is_gone(int pid) { return pid <= 0 || (::kill(pid, 0) != 0 && errno == ESRCH); }

bool set_holds(std::uint64_t signals, int signal) { return ((signals >> (signal - 1)) & 1) != 0; }

}  // namespace

#ifdef __APPLE__

namespace {

/// All zeros for a process that cannot be seen.
extern_proc about_process(int pid) {
  std::array<int, 4> name{CTL_KERN, KERN_PROC, KERN_PROC_PID, pid};
  kinfo_proc found{};
  std::size_t size = sizeof found;
  ::sysctl(name.data(), name.size(), &found, &size, nullptr, 0);
  return found.kp_proc;
}

bool ignores(int pid, int signal) { return set_holds(about_process(pid).p_sigignore, signal); }

}  // namespace

std::optional<std::string> process_birth(int pid) {
  if (is_gone(pid)) return std::nullopt;
  const extern_proc process = about_process(pid);
  if (process.p_pid != pid) return "";
  if (process.p_stat == SZOMB) return std::nullopt;
  return fmt::format("{}.{:06}", process.p_starttime.tv_sec, process.p_starttime.tv_usec);
}

std::string pid_space() {
  std::array<char, 64> boot{};
  std::size_t size = boot.size() - 1;
  ::sysctlbyname("kern.bootsessionuuid", boot.data(), &size, nullptr, 0);
  return boot.data();
}

std::string name_of_program(int pid) { return about_process(pid).p_comm; }

bool catches(int pid, int signal) { return set_holds(about_process(pid).p_sigcatch, signal); }

std::vector<int> children_of(int pid) {
  std::vector<int> children(4096);
  ::proc_listchildpids(pid, children.data(), static_cast<int>(children.size() * sizeof(int)));
  std::erase(children, 0);
  return children;
}

// launchd starts cron once there is a table.
bool cron_may_be_running() { return true; }

#else

namespace {

std::string about_process(int pid, std::string_view file) {
  const auto text = read_file(fmt::format("/proc/{}/{}", pid, file), 64 * kKiB);
  return text ? *text : "";
}

std::uint64_t signal_set(int pid, std::string_view label) {
  const std::string status = about_process(pid, "status");
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with(label))
      return parse_integer<std::uint64_t>(split(line, '\t').back(), 16).value_or(0);
  }
  return 0;
}

bool ignores(int pid, int signal) { return set_holds(signal_set(pid, "SigIgn:"), signal); }

}  // namespace

std::optional<std::string> process_birth(int pid) {
  if (is_gone(pid)) return std::nullopt;
  const std::string stat = about_process(pid, "stat");
  // After the command's name in brackets come the state and, 19 fields on, the start time.
  const auto fields = split(trimmed(std::string_view(stat).substr(stat.rfind(')') + 1)), ' ');
  if (fields.size() <= 19) return "";
  if (fields[0] == "Z" || fields[0] == "X") return std::nullopt;
  return std::string(fields[19]);
}

std::string pid_space() {
  const auto boot = read_file("/proc/sys/kernel/random/boot_id", kKiB);
  std::error_code unknown;
  return boot ? std::string(trimmed(*boot)) +
                    std::filesystem::read_symlink("/proc/self/ns/pid", unknown).string()
              : "";
}

std::string name_of_program(int pid) {
  std::error_code unknown;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), unknown).filename();
}

bool catches(int pid, int signal) { return set_holds(signal_set(pid, "SigCgt:"), signal); }

std::vector<int> children_of(int pid) {
  const std::string list = about_process(pid, fmt::format("task/{}/children", pid));
  std::vector<int> children;
  for (const std::string_view word : split(list, ' ')) {
    if (const auto child = parse_integer<int>(word)) children.push_back(*child);
  }
  return children;
}

bool cron_may_be_running() {
  if (about_process(1, "comm").empty()) return true;
  for (const auto& process : items_in("/proc")) {
    const auto name = read_file(process / "comm", kKiB);
    if (name && (*name == "cron\n" || *name == "crond\n")) return true;
  }
  return false;
}

#endif

bool is_a_deaf_shell(int pid, int signal) {
  // A shell catches INT only to wait for its program, which it takes to have got one too.
  return is_among(name_of_program(pid), "sh bash dash ksh zsh") &&
         (signal == SIGINT || (!catches(pid, signal) && !ignores(pid, signal)));
}

}  // namespace stage
