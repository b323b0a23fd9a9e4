#pragma once

#include "tests/support/controlled.hpp"
#include "tests/support/temp_dir.hpp"

namespace stage::test {

/// A real MinIO or Garage with the bucket "lab", behind the proxy of tests/s3.
class S3Rig {
public:
  explicit S3Rig(const std::string& server);

  /// They come from conda-forge, by way of scripts/test.
  static bool is_installed(const std::string& server);

  /// From now on, some requests fail.
  void inject_faults(int seed) const { rig_.ask("faults " + std::to_string(seed)); }
  /// With -1 it stops, and drops what it has held.
  void stall_after(int writes) const { rig_.ask("stall_after " + std::to_string(writes)); }
  bool stalled() const { return rig_.ask("held") != "0"; }
  int abandoned_parts() const { return std::stoi(rig_.ask("parts")); }
  /// What leads a client here.
  Environment environment() const;

private:
  TempDir folder_;
  Controlled rig_;
};

}  // namespace stage::test
