#include "base/spare_folder.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include "base/digest.hpp"

namespace stage {

std::string spare_folder_for(const std::string& state_folder) {
  return fmt::format("/var/tmp/stage-{}-{}", ::getuid(),
                     Digest::of(state_folder).hex().substr(0, 12));
}

bool is_private_folder(const std::string& path) {
  struct stat folder {};
  return ::lstat(path.c_str(), &folder) == 0 && S_ISDIR(folder.st_mode) &&
         folder.st_uid == ::geteuid() && (folder.st_mode & 0077) == 0;
}

Status make_spare_folder(const std::string& path) {
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) return error_from_errno(errno);
  if (is_private_folder(path)) return {};
  return Error{ErrorKind::denied, path + " is not this user's alone"};
}

}  // namespace stage
