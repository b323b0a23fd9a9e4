#include "transports/sftp/helper/notes.hpp"

#include <unistd.h>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"

namespace stage::sftp::helper {

bool Notes::has(const std::string& identity) const {
  return !folder.empty() &&
         ::access(join_path(folder, Digest::of(identity).hex()).c_str(), F_OK) == 0;
}

void Notes::set(const std::string& identity, bool is_installed) const {
  if (folder.empty() || has(identity) == is_installed) return;
  const std::string path = join_path(folder, Digest::of(identity).hex());
  is_installed ? (void)replace_private_file(path, "") : (void)::unlink(path.c_str());
}

}  // namespace stage::sftp::helper
