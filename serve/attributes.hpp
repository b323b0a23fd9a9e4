#pragma once

#include <sys/stat.h>

#include <array>

#include "transports/sftp/wire.hpp"

// SFTP's attributes, from the server's side.
namespace stage::serve {

void append_status(std::string& out, const struct stat& status);

/// What a request asks to set. An owner is never set.
struct WantedAttributes {
  explicit WantedAttributes(sftp::Fields& in);

  /// Each gives -1 and leaves errno if any of them fails.
  [[nodiscard]] int set_on(int fd) const;
  [[nodiscard]] int set_on(const std::string& path, int flags) const;

  std::optional<off_t> size;
  std::optional<mode_t> mode;
  std::optional<std::array<timespec, 2>> times;
};

}  // namespace stage::serve
