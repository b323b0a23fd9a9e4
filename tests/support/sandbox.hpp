#pragma once

#include <filesystem>

namespace stage::test {

/// The folder that holds all that a test process makes, and the programs that it runs.
///
/// Permissions mean nothing to root, so a root process becomes `nobody` here. That user may be
/// unable to enter the build folder, which is why the programs are brought along first.
class Sandbox {
public:
  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  static const std::filesystem::path& root();
  static std::filesystem::path stage_program();
  static std::filesystem::path sftp_filter();
  static std::filesystem::path account_library();
  static std::filesystem::path odd_disk();
  static std::filesystem::path drive_stand_in();
  static std::filesystem::path s3_rig();
  /// A folder with those of MinIO and Garage that were on the PATH.
  static std::filesystem::path s3_servers();
};

}  // namespace stage::test
