#include "base/platform/acl.hpp"

#ifdef __linux__
#include <endian.h>
#include <sys/xattr.h>

#include <cstring>
#endif

namespace stage {

std::uint16_t acl_mask_of([[maybe_unused]] const std::string& path) {
#ifdef __linux__
  // The attribute's layout, which EL7's headers lack: a version, and then these.
  struct {
    std::uint16_t tag;
    std::uint16_t rights;
    std::uint32_t id;
  } entry{};
  constexpr std::uint16_t kOwningGroup = 0x04;
  constexpr const char* kName = "system.posix_acl_access";
  const ssize_t size = ::getxattr(path.c_str(), kName, nullptr, 0);
  if (size <= 0) return 0;
  std::string acl(size, '\0');
  if (::getxattr(path.c_str(), kName, acl.data(), acl.size()) != size) return 0070;
  for (std::size_t at = sizeof(std::uint32_t); at + sizeof entry <= acl.size();
       at += sizeof entry) {
    std::memcpy(&entry, &acl[at], sizeof entry);
    if (le16toh(entry.tag) == kOwningGroup) return 0070 & ~(le16toh(entry.rights) << 3);
  }
#endif
  // The ACLs of other systems leave the mode alone.
  return 0;
}

}  // namespace stage
