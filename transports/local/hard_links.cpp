#include "transports/local/hard_links.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "transports/local/posix.hpp"

namespace stage::local {

Result<std::map<std::string, std::string>> linked_files(const std::string& folder,
                                                        const Cancel& cancel) {
  std::map<std::string, std::string> inodes;
  std::error_code failure;
  for (std::filesystem::recursive_directory_iterator
           item(folder, std::filesystem::directory_options::skip_permission_denied, failure),
       end;
       !failure && item != end; item.increment(failure)) {
    if (cancel.requested()) return cancelled_error();
    struct stat file {};
    if (::lstat(item->path().c_str(), &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink > 1)
      inodes.emplace(item->path(), fmt::format("{}:{}", file.st_dev, file.st_ino));
  }
  if (failure) return error_from_errno(failure.value());
  return inodes;
}

}  // namespace stage::local
