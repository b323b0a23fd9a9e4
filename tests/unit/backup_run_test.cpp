#include <gtest/gtest.h>

#include <algorithm>
#include <future>

#include "base/text.hpp"
#include "sync/backup/backup.hpp"
#include "sync/store/reading.hpp"
#include "tests/support/process.hpp"
#include "tests/support/stage_test.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/tree.hpp"
#include "tests/support/wait.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::test {
namespace {

Resolved resolved(Transport& place, const fs::path& path) {
  return *(*place.resolve({path}, Cancel()))[0];
}

/// A backup that takes far longer than any test waits, and writes a snapshot at short intervals.
class LongRun {
public:
  LongRun(const fs::path& folder, Millis interval)
      : folder_(folder),
        state_{place_, folder / "state"},
        slowly_{.packing = backup::Packing::never,
                .bytes_per_second = 200 * kib,
                .partial_interval = interval} {}

  bool is_running() { return running_.wait_for(0s) == std::future_status::timeout; }

  void expect_it_stops() {
    stop_.request();
    const Status end = running_.get();
    EXPECT_TRUE(end.is(ErrorKind::cancelled)) << (end ? "it finished" : end.error().message);
  }

private:
  Resolved at(const char* name) { return resolved(place_, folder_ / name); }

  fs::path folder_;
  LocalTransport place_;
  Observer silent_;
  State state_;
  backup::BackupOptions slowly_;
  Cancel stop_;
  backup::BackupResult result_;
  std::future<Status> running_ = std::async(std::launch::async, [this] {
    const backup::BackupFolder to(place_, at("backup"), "backup", nullptr);
    return backup::back_up({place_, at("data"), "data", to.place, to.root, slowly_, state_},
                           result_, silent_, stop_);
  });
};

bool holds_a_manifest(const fs::path& folder) {
  std::error_code not_made_yet;
  return std::ranges::any_of(fs::directory_iterator(folder, not_made_yet),
                             [](const fs::path& file) { return file.extension() == ".zst"; });
}

TEST(PartialManifest, ALongRunWritesDownWhatItHasSentSoFar) {
  const TempDir folder;
  make_many_files(folder / "data", 100, 50 * kib);
  LongRun backup(folder.path(), 100ms);
  const auto names_a_file = [&] {
    const std::string text =
        run({{"sh", "-c", "zstdcat backup/.stage/snapshots/*.zst"}, {}, folder.path()}).out;
    return contains(text, "\tpartial\t") && contains(text, "\nf\tfile-");
  };
  EXPECT_TRUE(eventually(names_a_file));
  EXPECT_TRUE(backup.is_running());
  backup.expect_it_stops();
}

TEST(PartialManifest, AStopWhileItIsWrittenIsNotTakenForAnotherRun) {
  for (int round = 0; round < 10 && !HasFailure(); ++round) {
    const TempDir folder;
    make_many_files(folder / "data", 1000, 2 * kib);
    LongRun backup(folder.path(), 20ms);
    // No pause, as the moment is short.
    while (backup.is_running() && !holds_a_manifest(folder / "backup/.stage/snapshots")) {
    }
    backup.expect_it_stops();
  }
}

TEST(BackupRun, ThatLosesItsLockWhilePlanningReplacesNothing) {
  const TempDir folder;
  LocalTransport place;
  State state{place, folder / "state"};
  const auto back_up = [&](const std::string& content, const backup::BackupOptions& options) {
    write_file(folder / "data/result", content);
    backup::BackupResult result;
    Observer silent;
    Cancel stop;
    const backup::BackupFolder to(place, resolved(place, folder / "backup"), "backup", nullptr);
    return backup::back_up(
        {place, resolved(place, folder / "data"), "data", to.place, to.root, options, state},
        result, silent, stop);
  };
  ASSERT_TRUE(back_up("first", {}));
  backup::BackupOptions losing;
  losing.admit = [&](const auto& /*demand*/) {
    fs::remove(folder / "backup/.stage/lock");
    return Status{};
  };
  EXPECT_TRUE(back_up("second", losing).is(Reason::locked));
  EXPECT_TRUE(holds(folder / "backup/result", "first"));
  EXPECT_TRUE(back_up("second", {}));
  EXPECT_TRUE(holds(folder / "backup/result", "second"));
}

}  // namespace
}  // namespace stage::test
