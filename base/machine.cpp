#include "base/machine.hpp"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/paths.hpp"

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

std::string system_name() {
  utsname system{};
  ::uname(&system);
  return std::string(system.sysname) + ' ' + system.machine;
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

}  // namespace stage
