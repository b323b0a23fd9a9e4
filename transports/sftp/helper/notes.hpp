#pragma once

#include <string>

namespace stage::sftp::helper {

/// Which accounts had the helper when this machine last looked. It only spares round trips, so it
/// may be lost or wrong.
struct Notes {
  std::string folder;  ///< If empty, nothing is noted.

  [[nodiscard]] bool has(const std::string& identity) const;
  void set(const std::string& identity, bool is_installed) const;
};

}  // namespace stage::sftp::helper
