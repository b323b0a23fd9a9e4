// Backups that are damaged, full, stopped or killed.
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <random>
#include <set>

#include "tests/support/backup_test.hpp"

namespace stage::test {
namespace {

// Has one of each: a plain file, a replaced version and a packed file.
class DamagedBackup : public BackupTest {
protected:
  void SetUp() override {
    make_files(data(), {"plain.pt", "replaced.pt", "small/sound"});
    write_file(data("small/packed"), "a packed file's content");
    first_ = contents_of(data());
    ASSERT_TRUE(exits(0, backup({"--pack", "always", "--plain", "*.pt"})));
    write_file(data("replaced.pt"), "the second version");
    ASSERT_TRUE(exits(0, backup()));
  }

  fs::path pack() const { return files_ending(stored(".stage/packs"), ".tar").at(0); }

  void expect_all_but(const std::string& path, Contents expected, Arguments flags = {}) const {
    const Report report = restore(std::move(flags));
    EXPECT_TRUE(exits(1, report));
    EXPECT_EQ(report.text("problems/0/path"), path);
    expected.erase(path);
    EXPECT_EQ(contents_of(out()), expected);
    const Report checked = check_backup({"--read-data"});
    EXPECT_TRUE(exits(1, checked));
    EXPECT_EQ(checked.problems("damaged"), Names{path});
  }

  void expect_repair() const {
    EXPECT_TRUE(exits(0, backup()));
    EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
    EXPECT_EQ(restored(), contents_of(data()));
  }

  Contents first_;
};

TEST_F(DamagedBackup, CheckCountsWhatItLookedAt) {
  const Report quick = check_backup();
  EXPECT_TRUE(exits(0, quick));
  EXPECT_EQ(quick.number("snapshots_checked"), 2);
  EXPECT_EQ(quick.number("versions_checked"), 5);
  EXPECT_GT(check_backup({"--read-data"}).number("bytes_read"), quick.number("bytes_read"));
}

TEST_F(DamagedBackup, APlainFileIsNamedAndRepaired) {
  corrupt(stored("plain.pt"));
  expect_all_but("plain.pt", contents_of(data()));
  expect_repair();
  EXPECT_TRUE(holds(stored("plain.pt"), "plain.pt"));
}

TEST_F(DamagedBackup, APackedFileIsNamedAndRepaired) {
  corrupt(pack(), static_cast<std::int64_t>(read_file(pack()).find("a packed file's")));
  expect_all_but("small/packed", contents_of(data()));
  expect_repair();
}

TEST_F(DamagedBackup, AVersionIsNamedAndSpoilsNoOther) {
  corrupt(files_ending(stored(".stage/versions"), "").at(0));
  expect_all_but("replaced.pt", first_, {"--at", "1"});
  EXPECT_EQ(restored(), contents_of(data()));
}

TEST_F(DamagedBackup, MissingFilesAreNamedAndRepaired) {
  fs::remove(stored("plain.pt"));
  fs::remove(pack());
  const Report report = check_backup();
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("missing"), (Names{"plain.pt", "small/packed", "small/sound"}));
  EXPECT_TRUE(exits(1, restore()));
  EXPECT_EQ(files_in(out()), Names{"replaced.pt"});
  expect_repair();
}

TEST_F(DamagedBackup, ALostIndexIsRebuiltFromItsPack) {
  ASSERT_TRUE(fs::remove(files_ending(stored(".stage/packs"), ".index.zst").at(0)));
  EXPECT_EQ(restored(), contents_of(data()));
}

TEST_F(DamagedBackup, ACutManifestIsReportedAndTheNextBackupSucceeds) {
  const fs::path manifest = stored(".stage/snapshots/000002.zst");
  set_mode(manifest, 0644);
  fs::resize_file(manifest, fs::file_size(manifest) / 2);
  const Outcome checked = stage({"check", "backup"});
  EXPECT_TRUE(exits(1, checked));
  EXPECT_TRUE(mentions(checked.out + checked.err, "damaged"));
  const Report earlier = restore({"--at", "1"});
  EXPECT_LE(earlier.exit_code, 1) << earlier;
  EXPECT_EQ(contents_of(out()), first_);

  const Outcome next = stage(backup_command());
  EXPECT_TRUE(exits(0, next));
  EXPECT_TRUE(mentions(next.out + next.err, "damaged"));
  EXPECT_EQ(restored(), contents_of(data()));
  EXPECT_EQ(restored({"--at", "1"}), first_);
}

using FullBackup = BackupTest;

TEST_F(FullBackup, WhatFitsIsSentSmallestFirstAndTheRestIsNamed) {
  Sshd& server = keep_backup_on_server({.faults = SftpFaults{}});
  write_file(data("a-last.ckpt"), "last night's");
  ASSERT_TRUE(exits(0, backup()));
  make_many_files(data(), 5, 10 * kib);
  const Contents fitting = contents_of(data());
  write_file(data("a-last.ckpt"), random_bytes(6 * mib));
  server.set_faults({.space = 3 * mib});
  const Report report = backup();
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), Names{"a-last.ckpt"});
  EXPECT_TRUE(restored() == fitting);

  server.set_faults({});
  EXPECT_EQ(backup().number("bytes_sent"), 6 * mib);
  EXPECT_TRUE(restored() == contents_of(data()));
}

// A first backup, slowed so that its small files are there while its large one is under way.
class RunningBackup : public BackupTest {
protected:
  void SetUp() override {
    make_many_files(data("small"), 5, 1 * kib);
    write_file(data("large"), random_bytes(7 * mib));
    process_.emplace(command(backup_command({"--bwlimit", "500K"})));
    ASSERT_TRUE(eventually([&] {
      return contents_of(stored("small")) == contents_of(data("small")) || !process_->running();
    }));
    ASSERT_TRUE(process_->running()) << process_->wait();
  }

  void stop_purge_and_restore(int signal, int exit_code) {
    process_->signal(signal);
    ASSERT_TRUE(exits(exit_code, process_->wait()));
    process_.reset();
    fs::rename(local("data"), local("original"));
    fs::create_directory(data());
    EXPECT_TRUE(exits(0, restore()));
    EXPECT_TRUE(contents_of(out("small")) == contents_of(local("original/small")));
    EXPECT_FALSE(fs::exists(out("large")));

    ASSERT_TRUE(exits(0, backup()));
    EXPECT_TRUE(exits(0, restore()));
    EXPECT_TRUE(contents_of(out("small")) == contents_of(local("original/small")));
    EXPECT_EQ(temporaries_in(stored()), Names{});
  }

  std::optional<Process> process_;
};

TEST_F(RunningBackup, WhatWasSentBeforeCtrlCOutlivesAPurge) {
  stop_purge_and_restore(SIGINT, 130);
  EXPECT_EQ(json({"snapshots", "backup"}).raw("snapshots/0/complete"), "false");
}

TEST_F(RunningBackup, WhatWasSentBeforeAKillOutlivesAPurge) {
  stop_purge_and_restore(SIGKILL, -SIGKILL);
}

TEST_F(RunningBackup, WhatAKilledRunSentIsNotSentAgain) {
  process_.reset();
  EXPECT_EQ(backup().number("bytes_sent"), 7 * mib);
  EXPECT_TRUE(restored() == contents_of(data()));
}

TEST_F(RunningBackup, ASecondRunExitsFour) {
  start();
  environment_["XDG_STATE_HOME"] = local("other-state");
  const Report second = json({"backup", "data", "cluster:" + local("backup").string()});
  EXPECT_TRUE(exits(4, second));
  EXPECT_TRUE(mentions(second.text("error/message"), "lock"));
  EXPECT_TRUE(exits(4, prune({"--keep-last", "1"})));
  EXPECT_TRUE(process_->running());
}

class KilledAtEachStep : public BackupTest {
protected:
  KilledAtEachStep() { keep_backup_on_server({.faults = SftpFaults{}}); }

  void SetUp() override {
    make_files(data(), {"model.pt", "purged.pt", "small/kept"});
    write_file(data("small/changing"), random_bytes(20 * kib));
    trees_[1] = contents_of(data());
    ASSERT_TRUE(exits(0, backup(packing_)));
    write_file(data("model.pt"), "the second version");
    write_file(data("small/changing"), "changed");
    fs::remove(data("purged.pt"));
    trees_[2] = contents_of(data());
  }

  /// Kills the command ever later, each time from the same start, until it finishes.
  void kill_at_each_step(const Arguments& arguments, std::int64_t kept,
                         const SftpFaults& faults = {}) {
    run_or_throw(program({"cp", "-a", stored(), "start"}));
    Contents newest = trees_[2];
    newest["purged.pt"] = "purged.pt";
    int steps = 1;
    for (; killed_after(steps, arguments, faults); ++steps) {
      SCOPED_TRACE("killed after " + std::to_string(steps) + " steps");
      const std::vector<std::int64_t> listed = snapshots();
      for (std::int64_t id = 1; id <= kept; ++id) {
        if (id < kept && std::count(listed.begin(), listed.end(), id) == 0) continue;
        EXPECT_TRUE(restored({"--at", std::to_string(id)}) == trees_[id]) << "snapshot " << id;
      }
      EXPECT_TRUE(exits(0, stage(arguments)));
      EXPECT_EQ(temporaries_in(stored()), Names{});
      EXPECT_FALSE(fs::exists(stored(".stage/lock")));
      EXPECT_EQ(restored(), newest);
      EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
      if (HasFailure()) return;
      remove_tree(stored());
      run_or_throw(program({"cp", "-a", "start", remote("backup")}));
    }
    EXPECT_GT(steps, 8);
  }

  const Arguments packing_ = {"--pack", "always", "--plain", "*.pt"};
  std::map<std::int64_t, Contents> trees_;
};

TEST_F(KilledAtEachStep, BackupLeavesEveryEarlierSnapshotRestorable) {
  kill_at_each_step(backup_command(packing_), 1);
}

TEST_F(KilledAtEachStep, BackupDoesSoOnAServerThatCannotLink) {
  kill_at_each_step(backup_command(), 1, {.no_extensions = true});
}

TEST_F(KilledAtEachStep, PruneLeavesEverySnapshotThatIsStillListedRestorable) {
  ASSERT_TRUE(exits(0, backup(packing_)));
  kill_at_each_step(prune_command({"--keep-last", "1"}), 2);
}

// Does random things to a backup, and keeps track of what it must still give back.
class BackupModel : public BackupTest, public testing::WithParamInterface<int> {
protected:
  BackupModel() { keep_backup_on_server({.faults = SftpFaults{}}); }

  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }

  void edit_and_purge() {
    static const Names paths = {"a.pt", "b.pt", "run/c.pt", "run/d", "run/deep/e", ".stage/f"};
    for (int count = 1 + below(4); count > 0; --count) {
      const fs::path path = data(paths[below(paths.size())]);
      if (below(3) == 0) {
        fs::remove(path);
      } else {
        // Few contents, so that paths share them and return to earlier ones.
        const int content = below(12);
        write_file(path, std::string(1 + content % 3 * 20, static_cast<char>('a' + content)));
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
    EXPECT_EQ(temporaries_in(stored()), Names{});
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
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  /// What a plain restore may give for each path. A crash leaves more than one answer.
  std::map<std::string, std::set<std::string>> newest_;
  /// The snapshots that no prune was allowed to drop.
  std::map<std::int64_t, Contents> trees_;
  /// Each path and content that a backup found to have vanished.
  std::set<std::pair<std::string, std::string>> purged_;
  bool unfinished_ = false;
};

// For more: STAGE_TEST_SEEDS=200 stage_e2e_tests --gtest_filter='*BackupModel*'
int seed_count() {
  const char* count = std::getenv("STAGE_TEST_SEEDS");
  return count != nullptr ? std::stoi(count) : 3;
}

INSTANTIATE_TEST_SUITE_P(Seed, BackupModel, testing::Range(0, seed_count()));

TEST_P(BackupModel, GivesBackAllThatItMust) {
  std::cout << "Seed " << GetParam() << "\n";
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
