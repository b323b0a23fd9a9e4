#pragma once

#include "tests/support/process.hpp"

namespace stage::test {

/// The stand-in for Google in tests/drive, as a process of its own.
class FakeDrive {
public:
  /// Each setting is "switch=value".
  explicit FakeDrive(const Arguments& settings = {});
  ~FakeDrive();

  void set(const std::string& setting) const;
  /// Whether `stall_after` is holding a write.
  bool stalled() const;

  /// What leads a client here, and makes it trust the certificate.
  Environment environment() const;
  /// Holds a login, with the narrow scope.
  std::filesystem::path rclone_config() const { return folder_ / "rclone.conf"; }

private:
  std::string ask(const std::string& line) const;

  TempDir folder_;
  int socket_ = -1;
  std::optional<Process> process_;
  std::string port_;
};

}  // namespace stage::test
