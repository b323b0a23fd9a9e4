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
  static Result<Installation> on(Transport& host, Millis patience, const Cancel& cancel);

  [[nodiscard]] const std::string& folder() const { return folder_; }

  /// Copies `program`, with the libraries that lie beside it if it is from a tarball. An earlier
  /// installation is replaced only once this one is known to run.
  Result<std::vector<InstalledFile>> install(const std::string& program, bool is_our_own);
  /// Gives whether there was anything to remove.
  Result<bool> remove();

private:
  Installation(Transport& host, const std::string& home, bool starts_at_home, Millis patience,
               const Cancel& cancel);

  Result<std::vector<InstalledFile>> upload(const std::string& program);
  Status check_that_it_runs(const std::string& system);
  Result<bool> remove_tree(const std::string& root);
  void remove_empty_parents();

  Transport& host_;
  const std::string home_;
  const std::string folder_;
  const std::string fresh_;
  const bool starts_at_home_;  ///< Both SFTP and commands do.
  const Millis patience_;
  const Cancel& cancel_;
};

}  // namespace stage::serve
