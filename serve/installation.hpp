#pragma once

#include "transports/channel.hpp"

// The helper's folder on a host.
namespace stage::serve {

struct InstalledFile {
  std::string path;  ///< Below the helper's folder.
  std::uint64_t size = 0;
};

class Installation {
public:
  /// `home` is the real path of the login directory.
  Installation(Transport& host, const std::string& home, const Cancel& cancel);

  [[nodiscard]] const std::string& folder() const { return folder_; }

  /// Copies `program`, with the libraries that lie beside it if it is from a tarball. An earlier
  /// installation is replaced only once this one is known to run.
  Result<std::vector<InstalledFile>> install(const std::string& program, Millis patience);
  /// Gives whether there was anything to remove.
  Result<bool> remove();

private:
  Result<std::vector<InstalledFile>> upload(const std::string& program);
  Status check_that_it_runs(const std::string& system, Millis patience);
  Result<bool> remove_tree(const std::string& root);
  void remove_empty_parents();

  Transport& host_;
  const std::string home_;
  const std::string folder_;
  const std::string fresh_;
  const Cancel& cancel_;
};

}  // namespace stage::serve
