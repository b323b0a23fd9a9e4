// A restore gives the same, however many slices it takes.
#include <gtest/gtest.h>

#include "sync/backup/backup.hpp"
#include "sync/restore/restore.hpp"
#include "tests/support/backup_test.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::test {
namespace {

class SlicedRestore : public testing::Test, public Observer {
protected:
  SlicedRestore() {
    make_dataset(folder_ / "data");
    make_many_files(folder_ / "data/sealed", 9, 10);
    make_files(folder_ / "data",
               {"done/_SUCCESS", "done/a", "done/b/c", "done/d", "done/e", "z/db", "z/db-wal"});
    set_mode(folder_ / "data/sealed", 0555);
    const backup::BackupOptions options;
    backup::BackupResult result;
    const backup::BackupFolder to(place_, at("backup"), "backup", nullptr);
    EXPECT_TRUE(backup::back_up({place_, at("data"), "data", to.place, to.root, options, state_},
                                result, *this, Cancel()));
  }

  void on_effect(const Effect& effect) override {
    const std::lock_guard lock(mutex_);
    effects_.insert(effect.path);
  }

  Resolved at(const char* name) { return *(*place_.resolve({folder_ / name}, Cancel()))[0]; }

  /// The paths of its effects.
  std::multiset<std::string> restore(const char* name, std::size_t slice_size) {
    effects_.clear();
    SyncOptions options;
    options.markers.exclude("_SUCCESS");
    backup::RestoreResult result;
    EXPECT_TRUE(backup::restore({{place_, at("backup"), "backup", nullptr},
                                 place_,
                                 at(name),
                                 {},
                                 options,
                                 state_,
                                 slice_size},
                                result, *this, Cancel()));
    return effects_;
  }

  const TempDir folder_;
  LocalTransport place_;
  const State state_{place_, folder_ / "state"};
  std::mutex mutex_;
  std::multiset<std::string> effects_;
};

TEST_F(SlicedRestore, KeepsModesAndTimesAndReportsEachPathOnce) {
  const auto whole = restore("whole", 1000);
  for (const std::size_t size : {4, 7}) {
    remove_tree(folder_ / "out");
    EXPECT_EQ(restore("out", size), whole) << size;
    EXPECT_TRUE(same_tree(folder_ / "data", folder_ / "out")) << size;
  }
  remove_tree(folder_ / "out/done");
  EXPECT_EQ(restore("out", 4).size(), 7U);
  EXPECT_TRUE(same_tree(folder_ / "data/done", folder_ / "out/done"));
}

TEST_F(SlicedRestore, AMarkerWaitsForAllOfItsFolder) {
  corrupt(folder_ / "backup/done/d");
  restore("out", 4);
  EXPECT_EQ(files_in(folder_ / "out/done"), (Names{"a", "b/c", "e"}));
}

}  // namespace
}  // namespace stage::test
