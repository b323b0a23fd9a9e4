#include "base/machine.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string user_name() {
  const passwd* user = ::getpwuid(::getuid());
  return user == nullptr ? environment("USER") : user->pw_name;
}

std::string account_home() {
  const passwd* user = ::getpwuid(::getuid());
  return user == nullptr ? "" : user->pw_dir;
}

std::string home_folder() {
  const std::string home = environment("HOME");
  return home.empty() ? account_home() : home;
}

std::string xdg_folder(const char* variable, const std::string& under_home) {
  // The XDG specification says to ignore a relative value.
  const std::string set = environment(variable);
  return set.starts_with('/') ? set : join_path(home_folder(), under_home);
}

std::optional<std::string> process_birth(int pid) {
  if (pid <= 0 || (::kill(pid, 0) != 0 && errno == ESRCH)) return std::nullopt;
  const auto stat = read_file(fmt::format("/proc/{}/stat", pid), 4096);
  if (!stat) return "";
  // After the command's name in brackets come the state and, 19 fields on, the start time.
  const auto fields = split(trimmed(std::string_view(*stat).substr(stat->rfind(')') + 1)), ' ');
  if (fields[0] == "Z" || fields[0] == "X") return std::nullopt;
  return fields.size() > 19 ? std::string(fields[19]) : "";
}

}  // namespace stage
