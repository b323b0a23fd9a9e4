#pragma once

#include "tests/support/fake_drive.hpp"
#include "tests/support/s3_rig.hpp"
#include "tests/support/stage_test.hpp"

namespace stage::test {

/// The content of each regular file, by relative path.
using Contents = std::map<std::string, std::string>;
Contents contents_of(const fs::path& root);

/// Changes one byte as a failing disk would, leaving size and time as they were.
void corrupt(const fs::path& file, std::int64_t offset = 0);
/// The sorted full paths of the files below `folder` whose names end so.
std::vector<fs::path> files_ending(const fs::path& folder, const std::string& suffix);

/// Changes one byte of the pack where it holds `content`, which must be random to lie there as it
/// is.
void corrupt_in_pack(const fs::path& pack, const std::string& content);

/// From this seed on, a model's backup is encrypted.
constexpr int first_encrypting_seed = 1000;

enum class Keeper { server, drive, minio, garage };

/// For more: STAGE_TEST_SEEDS=200 stage_e2e_tests --gtest_filter='*BackupModel*'
inline auto model_seeds(Keeper keeper, int usual_count, int first = 0) {
  const char* count = std::getenv("STAGE_TEST_SEEDS");
  return testing::Combine(
      testing::Values(keeper),
      testing::Range(first, first + (count != nullptr ? std::stoi(count) : usual_count)));
}

/// Backs up "data" into "backup". Both are local, unless a test moves the backup to a server.
class BackupTest : public StageTest {
protected:
  BackupTest() { fs::create_directory(data()); }

  /// The first backup will begin an encrypted one with "key.txt". Only restores get that too.
  void encrypt();
  fs::path kept_keys() const { return config_file().parent_path() / "credentials/backups"; }

  /// Starts "cluster" and keeps the backup there. It is still read through the file system.
  Sshd& keep_backup_on_server(SshdOptions options = {});

  /// Keeps it on a stand-in for Drive. `stored()` then names nothing.
  void keep_backup_on_drive(int seed, bool with_faults = true);
  /// Either of those, or a bucket, where `killed_after` works. It skips a test that lacks its
  /// server.
  void keep_backup_with(Keeper keeper, int seed, bool with_faults = true);
  /// Starts "cluster", through which "data" is then reached. The backup stays local.
  void reach_data_by_server();
  /// Another folder on that server or Drive.
  void move_backup_to(const std::string& name);
  Names stored_temporaries() const;

  fs::path data(const fs::path& path = "") const { return local("data") / path; }
  fs::path stored(const fs::path& path = "") const { return folder_ / path; }
  fs::path out(const fs::path& path = "") const { return local("out") / path; }

  Arguments backup_command(Arguments flags = {}) const;
  Arguments prune_command(Arguments flags = {}) const;
  Report backup(Arguments flags = {}) const { return json(backup_command(std::move(flags))); }
  Report prune(Arguments flags = {}) const { return json(prune_command(std::move(flags))); }
  Report check_backup(Arguments flags = {}) const;
  /// Into `out()`, which is removed first.
  Report restore(Arguments flags = {}) const;
  Report restore_in_place(Arguments flags = {}) const;
  /// What a restore gives. The test fails unless it exits 0.
  Contents restored(Arguments flags = {}) const;

  std::vector<std::int64_t> snapshots() const;
  /// Whether a plain restore, or one `--at` a snapshot that `snapshots PATH` names, gives this.
  bool restorable(const std::string& path, const std::string& content) const;

  /// Lets the server carry out `steps` changes, then kills `stage`. False if it finished first.
  /// The server must have been given `faults`, and is left with these.
  bool killed_after(int steps, const Arguments& arguments, SftpFaults faults = {});

private:
  fs::path folder_ = local("backup");
  std::string place_ = "backup";
  std::string source_ = "data";
  Arguments key_flags_;
  Sshd* server_ = nullptr;
  std::optional<FakeDrive> drive_;
  std::optional<S3Rig> bucket_;
};

}  // namespace stage::test
