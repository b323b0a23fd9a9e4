// Random edits, purges, backups, prunes and crashes, against a model of what must be restorable.
#include <random>
#include <set>

#include "tests/support/backup_test.hpp"

namespace stage::test {
namespace {

// Does random things to a backup, and keeps track of what it must still give back.
class BackupModel : public BackupTest, public testing::WithParamInterface<std::tuple<Keeper, int>> {
protected:
  void SetUp() override {
    if (seed() >= first_encrypting_seed) encrypt();
    keep_backup_with(std::get<0>(GetParam()), seed());
  }

  static int seed() { return std::get<1>(GetParam()); }

  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }

  void edit_and_purge() {
    static const Names paths = {"a.pt", "b.pt", "run/c.pt", "run/d", "run/deep/e", ".stage/f"};
    for (int count = 1 + below(4); count > 0; --count) {
      const fs::path path = data(paths[below(paths.size())]);
      if (below(3) == 0) {
        fs::remove(path);
      } else {
        // Few contents, so that paths share them, return to earlier ones, and often only grow.
        const int content = below(12);
        write_file(path, std::string(1 + content % 4 * 20, static_cast<char>('a' + content / 4)));
      }
    }
  }

  void back_up(bool crash) {
    const Arguments flags = {"--pack", below(2) == 0 ? "always" : "never"};
    const Contents tree = contents_of(data());
    if (crash && killed_after(3 + below(25), backup_command(flags))) {
      for (const auto& [path, content] : tree) {
        if (!newest_.contains(path)) newest_[path] = {absent};
        newest_[path].insert(content);
      }
      unfinished_ = true;
      return;
    }
    if (!crash) {
      ASSERT_TRUE(exits(0, backup(flags)));
    }
    for (const auto& [path, contents] : newest_) {
      if (!tree.contains(path) && contents.size() == 1) purged_.emplace(path, *contents.begin());
    }
    for (const auto& [path, content] : tree) newest_[path] = {content};
    trees_[snapshots().back()] = tree;
    unfinished_ = false;
    EXPECT_EQ(stored_temporaries(), Names{});
  }

  void thin(bool crash) {
    const int keep = 1 + below(3);
    const Arguments flags = {"--keep-last", std::to_string(keep)};
    // What a killed backup left may become a snapshot, and take one of the places.
    const std::size_t certain = keep - (unfinished_ ? 1 : 0);
    const std::vector<std::int64_t> ids = snapshots();
    if (ids.size() > certain) {
      trees_.erase(trees_.begin(), trees_.upper_bound(ids[ids.size() - certain - 1]));
    }
    if (crash) {
      killed_after(3 + below(15), prune_command(flags));
    } else {
      ASSERT_TRUE(exits(0, prune(flags)));
    }
  }

  void expect_newest() const {
    Contents actual = restored();
    for (const auto& [path, contents] : newest_) {
      EXPECT_TRUE(contents.contains(actual[path])) << path << " holds '" << actual[path] << "'";
    }
    EXPECT_EQ(actual.size(), newest_.size());
  }

  void expect_history() const {
    for (const auto& [id, tree] : trees_) {
      EXPECT_EQ(restored({"--at", std::to_string(id)}), tree) << "snapshot " << id;
    }
  }

  static constexpr const char* absent = "";
  std::mt19937 random_{static_cast<unsigned>(seed())};
  /// What a plain restore may give for each path. A crash leaves more than one answer.
  std::map<std::string, std::set<std::string>> newest_;
  /// The snapshots that no prune was allowed to drop.
  std::map<std::int64_t, Contents> trees_;
  /// Each path and content that a backup found to have vanished.
  std::set<std::pair<std::string, std::string>> purged_;
  bool unfinished_ = false;
};

INSTANTIATE_TEST_SUITE_P(OverSftp, BackupModel, model_seeds(Keeper::server, 3));
INSTANTIATE_TEST_SUITE_P(OnDrive, BackupModel, model_seeds(Keeper::drive, 1));
INSTANTIATE_TEST_SUITE_P(Encrypted, BackupModel,
                         model_seeds(Keeper::server, 2, first_encrypting_seed));
INSTANTIATE_TEST_SUITE_P(EncryptedOnDrive, BackupModel,
                         model_seeds(Keeper::drive, 1, first_encrypting_seed));

INSTANTIATE_TEST_SUITE_P(OnMinio, BackupModel, model_seeds(Keeper::minio, 1));
INSTANTIATE_TEST_SUITE_P(OnGarage, BackupModel, model_seeds(Keeper::garage, 1, 1));
INSTANTIATE_TEST_SUITE_P(EncryptedOnGarage, BackupModel,
                         model_seeds(Keeper::garage, 1, first_encrypting_seed));

TEST_P(BackupModel, GivesBackAllThatItMust) {
  std::cout << "Seed " << seed() << "\n";
  write_file(data("a.pt"), "first");
  back_up(false);
  for (int round = 0; round < 14 && !HasFailure(); ++round) {
    const bool crash = below(3) == 0;
    const bool pruning = below(4) == 0;
    std::cout << round << (pruning ? ": prune" : ": backup") << (crash ? ", killed\n" : "\n");
    if (pruning) {
      thin(crash);
    } else {
      edit_and_purge();
      back_up(crash);
    }
    expect_newest();
    if (pruning || crash) expect_history();
  }
  back_up(false);
  expect_newest();
  expect_history();
  for (const auto& [path, content] : purged_) {
    EXPECT_TRUE(restorable(path, content)) << path << " as '" << content << "'";
  }
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

}  // namespace
}  // namespace stage::test
