#pragma once

#include "tests/support/process.hpp"

namespace stage::test {

/// An SFTP server that is not OpenSSH's, on loopback, known as "other". It serves all files.
class OtherServer {
public:
  enum class Make { proftpd, rclone };

  explicit OtherServer(Make make);

  std::filesystem::path config() const { return folder_ / "ssh_config"; }

private:
  Arguments set_up_proftpd(const std::string& port) const;

  TempDir folder_;
  std::optional<Process> server_;
};

}  // namespace stage::test
