// Backups that are damaged, full, stopped or killed.
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <set>

#include "tests/support/backup_test.hpp"

namespace stage::test {
namespace {

// Has one of each: a plain file, a replaced version and a packed file.
class DamagedBackup : public BackupTest {
protected:
  void SetUp() override {
    make_files(data(), {"plain.pt", "replaced.pt", "small/sound"});
    write_file(data("small/packed"), packed_);
    first_ = contents_of(data());
    ASSERT_TRUE(exits(0, backup({"--pack", "always", "--plain", "*.pt"})));
    write_file(data("replaced.pt"), "the second version");
    ASSERT_TRUE(exits(0, backup()));
  }

  fs::path pack() const { return files_ending(stored(".stage/packs"), ".tar.zst").at(0); }
  const std::string packed_ = random_bytes(8 * kib);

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
  corrupt_in_pack(pack(), packed_);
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

TEST_F(DamagedBackup, ANoteOfDamageEndsWithTheDamageAndCostsNoData) {
  const auto offset = static_cast<std::int64_t>(read_file(pack()).find(packed_.substr(100, 16)));
  corrupt(pack(), offset);
  ASSERT_TRUE(exits(1, check_backup({"--read-data"})));
  EXPECT_TRUE(exits(1, check_backup()));
  corrupt(pack(), offset);
  EXPECT_EQ(prune({"--forget", "sound"}).number("packs_rewritten"), 1);
  EXPECT_EQ(restored({"packed"}), (Contents{{"small/packed", packed_}}));
  EXPECT_TRUE(exits(0, check_backup()));
  EXPECT_EQ(files_in(stored(".stage/damaged")), Names{});
}

TEST_F(DamagedBackup, EitherFileOfAManifestMayGoAndIsSaidAndMended) {
  for (const std::string folder : {"snapshots", "spare"}) {
    for (const bool is_newest : {true, false}) {
      const std::vector<fs::path> files = files_ending(stored(".stage/" + folder), ".zst");
      if (is_newest && folder == "snapshots") {
        fs::remove(files.back());
      } else {
        corrupt(is_newest ? files.back() : files.front(), 30);
      }
      const Report report = restore({"--at", "now"});
      EXPECT_TRUE(exits(0, report));
      EXPECT_EQ(report.has("notes/0"), folder == "snapshots");
      EXPECT_EQ(contents_of(out()), contents_of(data()));
      EXPECT_TRUE(exits(1, check_backup()));
      EXPECT_EQ(backup().raw("snapshot"), "null");
      EXPECT_TRUE(exits(0, check_backup()));
    }
  }
  EXPECT_EQ(restored({"--at", "1"}), first_);
}

TEST_F(DamagedBackup, AManifestWithoutItsSpareIsNeverPassedOver) {
  for (const std::string folder : {"snapshots", "spare"})
    corrupt(stored(".stage/" + folder + "/000002.zst"), 30);
  for (const Arguments& flags : std::vector<Arguments>{{}, {"--at", "now"}, {"--at", "1"}}) {
    EXPECT_TRUE(exits(1, restore(flags)));
    EXPECT_EQ(contents_of(out()), first_);
  }
  EXPECT_TRUE(exits(1, check_backup()));
  EXPECT_TRUE(exits(1, prune()));

  EXPECT_TRUE(exits(1, backup()));
  EXPECT_EQ(restored(), contents_of(data()));
  EXPECT_EQ(restored({"--at", "1"}), first_);
  EXPECT_TRUE(exits(1, restore({"--at", "2"})));
  EXPECT_TRUE(exits(1, check_backup()));
  EXPECT_TRUE(exits(0, prune()));
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

TEST_F(DamagedBackup, TheNewestManifestIsMissedEvenWithItsSpare) {
  for (const std::string folder : {"snapshots", "spare"})
    fs::remove(stored(".stage/" + folder + "/000002.zst"));
  for (const Report& report : {restore(), check_backup(), prune(), backup()})
    EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(restored(), contents_of(data()));
}

TEST_F(DamagedBackup, WhatALostFirstManifestHadPackedIsStillFound) {
  for (const std::string folder : {"snapshots", "spare"})
    fs::remove(stored(".stage/" + folder + "/000001.zst"));
  EXPECT_TRUE(exits(1, restore()));
  EXPECT_EQ(files_in(out()), (Names{"replaced.pt", "small/packed", "small/sound"}));
  EXPECT_EQ(backup().number("bytes_sent"), 0);
  EXPECT_EQ(restored(), contents_of(data()));
}

using CheckInTurns = BackupTest;

TEST_F(CheckInTurns, AStoppedCheckSaysWhatItReadAndTheNextReadsTheRestFirst) {
  constexpr int files = 12;
  make_many_files(data(), files, 40 * kib);
  ASSERT_TRUE(exits(0, backup()));
  for (const std::string& name : files_in(data())) corrupt(stored(name));
  Process slow(with_json({"check", "--read-data", "--bwlimit", "100K", "backup"}));
  ASSERT_TRUE(eventually([&] { return !files_ending(state(), ".checked").empty(); }));
  slow.signal(SIGTERM);
  const Report stopped(slow.wait());
  EXPECT_TRUE(exits(130, stopped));
  EXPECT_GT(stopped.number("bytes_read"), 0);
  EXPECT_LT(stopped.number("bytes_read"), stopped.number("bytes_to_read"));

  const Report next = check_backup({"--read-data", "--bwlimit", "2M"});
  EXPECT_EQ(next.number("bytes_read"), files * 40 * kib);
  EXPECT_NE(next.text("problems/0/path"), stopped.text("problems/0/path"));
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

TEST_F(FullBackup, PruneMakesRoomWhereNotEvenItsLockFits) {
  Sshd& server = keep_backup_on_server({.faults = SftpFaults{}});
  for (const char* content : {"first", "second"}) {
    write_file(data("model"), content);
    ASSERT_TRUE(exits(0, backup()));
  }
  server.set_faults({.full_while_there = files_ending(stored(".stage/versions"), "").at(0)});
  const Report report = prune({"--keep-last", "1"});
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("bytes_freed"), 5);
  EXPECT_EQ(snapshots().size(), 1U);
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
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

TEST_F(RunningBackup, WhatAKilledRunSentIsNotSentAgainAndNothingElseIsAdopted) {
  process_.reset();
  write_file(stored("small/theirs"), "put there after the kill");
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
    const Contents pins = contents_of(kept_keys());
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
      for (const auto& [name, text] : pins) write_file(kept_keys() / name, text);
      // A machine that only reads it by its path has pinned that too.
      for (const std::string& name : files_in(kept_keys())) {
        if (!pins.contains(name)) fs::remove(kept_keys() / name);
      }
    }
    EXPECT_GT(steps, 8);
  }

  Arguments packing_ = {"--pack", "always", "--plain", "*.pt"};
  std::map<std::int64_t, Contents> trees_;
};

TEST_F(KilledAtEachStep, BackupLeavesEveryEarlierSnapshotRestorable) {
  kill_at_each_step(backup_command(packing_), 1);
}

class EncryptedAndKilledAtEachStep : public KilledAtEachStep {
protected:
  EncryptedAndKilledAtEachStep() {
    encrypt();
    packing_.clear();
  }
};

TEST_F(EncryptedAndKilledAtEachStep, BackupLeavesEveryEarlierSnapshotRestorable) {
  write_file(data("model.pt"), trees_[2]["model.pt"] = std::string(mib, 'w'));
  kill_at_each_step(backup_command(), 1);
}

TEST_F(EncryptedAndKilledAtEachStep, PruneLeavesEverySnapshotThatIsStillListedRestorable) {
  ASSERT_TRUE(exits(0, backup()));
  kill_at_each_step(prune_command({"--keep-last", "1", "--key", "key.txt"}), 2);
}

TEST_F(KilledAtEachStep, BackupDoesSoOnAServerThatCannotLink) {
  kill_at_each_step(backup_command(), 1, {.no_extensions = true});
}

TEST_F(KilledAtEachStep, PruneLeavesEverySnapshotThatIsStillListedRestorable) {
  ASSERT_TRUE(exits(0, backup(packing_)));
  kill_at_each_step(prune_command({"--keep-last", "1"}), 2);
}

}  // namespace
}  // namespace stage::test
