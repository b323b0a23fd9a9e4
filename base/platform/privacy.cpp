#include "base/platform/privacy.hpp"

#include <cerrno>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {

bool may_be_privacy_refusal([[maybe_unused]] int number) {
#ifdef __APPLE__
  return number == EPERM;
#else
  return false;
#endif
}

bool is_guarded_on_a_mac(std::string_view path, std::string_view home) {
  // A Mac's disk ignores case.
  const std::string folder = lowercase(path);
  for (const std::string& guarded :
       {join_path(home, "Desktop"), join_path(home, "Documents"), join_path(home, "Downloads"),
        join_path(home, "Library/CloudStorage"), join_path(home, "Library/Mobile Documents"),
        std::string("/Volumes")}) {
    if (is_within(folder, lowercase(guarded)) || is_within(lowercase(guarded), folder)) return true;
  }
  return false;
}

}  // namespace stage
