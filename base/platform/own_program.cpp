#include "base/platform/own_program.hpp"

#ifdef __APPLE__
#include <mach-o/dyld.h>

#include <array>
#include <climits>
#endif

#include <filesystem>

namespace stage {

std::string own_program() {
  std::error_code unknown;
#ifdef __APPLE__
  std::array<char, PATH_MAX> started_as{};
  std::uint32_t size = started_as.size();
  if (::_NSGetExecutablePath(started_as.data(), &size) != 0) return "";
  return std::filesystem::canonical(started_as.data(), unknown);
#else
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
#endif
}

}  // namespace stage
