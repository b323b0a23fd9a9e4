#pragma once

#include "tests/support/controlled.hpp"

namespace stage::test {

/// The stand-in for Google in tests/drive, as a process of its own.
class FakeDrive {
public:
  /// Each setting is "switch=value".
  explicit FakeDrive(const Arguments& settings = {});

  void set(const std::string& setting) const;
  /// Whether `stall_after` is holding a write.
  bool stalled() const;

  /// What leads a client here, and makes it trust the certificate.
  Environment environment() const;
  /// Holds a login, with the narrow scope.
  std::filesystem::path rclone_config() const { return folder_ / "rclone.conf"; }

private:
  TempDir folder_;
  Controlled stand_in_;
};

}  // namespace stage::test
