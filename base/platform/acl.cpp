#include "base/platform/acl.hpp"

#ifdef __linux__
#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include <cstring>
#endif

namespace stage {

std::uint16_t acl_mask_of([[maybe_unused]] const std::string& path) {
#ifdef __linux__
  constexpr const char* kName = "system.posix_acl_access";
  const ssize_t size = ::getxattr(path.c_str(), kName, nullptr, 0);
  if (size <= 0) return 0;
  std::string acl(size, '\0');
  if (::getxattr(path.c_str(), kName, acl.data(), acl.size()) != size) return 0070;
  posix_acl_xattr_entry entry{};
  for (std::size_t at = sizeof(posix_acl_xattr_header); at + sizeof entry <= acl.size();
       at += sizeof entry) {
    std::memcpy(&entry, &acl[at], sizeof entry);
    if (le16toh(entry.e_tag) == ACL_GROUP_OBJ) return 0070 & ~(le16toh(entry.e_perm) << 3);
  }
#endif
  // The ACLs of other systems leave the mode alone.
  return 0;
}

}  // namespace stage
