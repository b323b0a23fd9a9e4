// `push --pack` and `pull --unpack`.
#include <csignal>
#include <functional>

#include "tests/support/backup_test.hpp"
#include "tests/support/fixtures.hpp"

namespace stage::test {
namespace {

class Shards : public BackupTest {
protected:
  Shards() { make_many_files(data(), 20, 20 * kib); }

  static Arguments pack_command(Arguments flags = {}) {
    flags.insert(flags.begin(), {"push", "data", "shards", "--pack", "--shard-size", "100K"});
    return flags;
  }
  Report pack(Arguments flags = {}) const { return json(pack_command(std::move(flags))); }
  std::vector<fs::path> tars() const { return files_ending(local("shards"), ".tar"); }

  Report verify() const { return json({"verify", "--unpack", "shards", "data"}); }
  fs::path shards(const std::string& name) const { return local("shards") / name; }

  /// Runs a slow push until two shards have landed.
  void while_packing(const std::function<void(Process&)>& meanwhile) const {
    Process process{command(pack_command({"--bwlimit", "100K"}))};
    ASSERT_TRUE(eventually([&] { return tars().size() >= 2 || !process.running(); }));
    ASSERT_TRUE(process.running());
    meanwhile(process);
  }
  void kill_while_packing() const {
    while_packing([](Process& process) {
      process.signal(SIGKILL);
      ASSERT_TRUE(exits(-SIGKILL, process.wait()));
    });
  }

  void expect_whole() const {
    EXPECT_TRUE(exits(0, verify()));
    EXPECT_TRUE(exits(0, unpack()));
    EXPECT_TRUE(same_tree(data(), out()));
  }

  Report unpack(Arguments flags = {}) const {
    remove_tree(local("out"));
    flags.insert(flags.begin(), {"pull", "--unpack", "shards", "out"});
    return json(std::move(flags));
  }
};

TEST_F(Shards, RoundTripOverSftp) {
  start({.sftp_only = true});
  make_dataset(data());
  EXPECT_EQ(json({"push", "--pack", "data", "cluster:project/"}).number("shards_written"), 1);
  EXPECT_EQ(files_in(remote("project/data")),
            (Names{"shard-000001.index.zst", "shard-000001.tar", "shards.list.zst"}));
  EXPECT_TRUE(exits(0, stage({"pull", "--unpack", "cluster:project/data", "out/"})));
  EXPECT_TRUE(same_tree(data(), out("data")));
  EXPECT_TRUE(exits(0, stage({"verify", "--unpack", "cluster:project/data", "data"})));
}

TEST_F(Shards, ArePlainTarsWithMembersInNameOrder) {
  EXPECT_TRUE(exits(0, pack({"-n"})));
  EXPECT_FALSE(fs::exists(local("shards")));
  ASSERT_TRUE(exits(0, pack()));
  EXPECT_GE(tars().size(), 4U);
  fs::create_directory(out());
  std::string members;
  for (const fs::path& tar : tars())
    members += run_or_throw(program({"tar", "-xvf", tar, "-C", "out"}));
  EXPECT_EQ(lines_of(members), files_in(data()));
  EXPECT_TRUE(same_tree(data(), out()));
}

TEST_F(Shards, ARerunRewritesOnlyWhatChanged) {
  ASSERT_TRUE(exits(0, pack()));
  remove_tree(state());
  EXPECT_EQ(pack().number("shards_written"), 0);
  const std::size_t count = tars().size();
  write_file(data("file-0"), "changed");
  EXPECT_EQ(pack().number("shards_written"), 1);
  EXPECT_TRUE(fs::exists(local("shards/shard-000001.2.tar")));
  EXPECT_EQ(tars().size(), count);
  write_file(data("a-new-one"), "new");
  EXPECT_EQ(pack().number("shards_written"), 1);
  EXPECT_EQ(tars().size(), count + 1);
  expect_whole();
}

TEST_F(Shards, FilesStayWithoutDeleteWhichHasItsGuard) {
  ASSERT_TRUE(exits(0, pack()));
  fs::remove(data("file-0"));
  write_file(data("file-1"), "in the same shard");
  ASSERT_TRUE(exits(0, pack()));
  EXPECT_EQ(unpack().number("files_copied"), 20);
  EXPECT_EQ(pack({"--delete"}).number("files_deleted"), 1);
  for (int i = 1; i < 15; ++i) fs::remove(data("file-" + std::to_string(i)));
  EXPECT_TRUE(exits(4, pack({"--delete"})));
  EXPECT_EQ(unpack().number("files_copied"), 19);
  EXPECT_TRUE(exits(0, pack({"--delete", "--force"})));
  expect_whole();
}

TEST_F(Shards, UnpackingHasTheRulesOfPull) {
  ASSERT_TRUE(exits(0, pack()));
  EXPECT_EQ(unpack({"--exclude", "file-1*"}).number("files_copied"), 9);
  EXPECT_EQ(json({"diff", "--unpack", "shards", "out"}).changes("create").size(), 11U);
  write_file(out("file-0"), "my edit");
  EXPECT_EQ(json({"pull", "--unpack", "shards", "out"}).problems("kept"), Names{"file-0"});
  EXPECT_TRUE(holds(out("file-0"), "my edit"));
  EXPECT_EQ(json({"verify", "--unpack", "shards", "out"}).problems("differs"), Names{"file-0"});
}

TEST_F(Shards, ADamagedMemberIsNamedAndTheRestIsUnpacked) {
  ASSERT_TRUE(exits(0, pack()));
  corrupt(tars().at(0), 10 * kib);
  const Report report = unpack();
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), Names{"file-0"});
  fs::remove(data("file-0"));
  EXPECT_TRUE(same_tree(data(), out()));
}

TEST_F(Shards, AKilledRunKeepsItsFinishedShards) {
  kill_while_packing();
  const Report rerun = pack();
  EXPECT_GT(rerun.number("shards_written"), 0);
  EXPECT_TRUE(exits(0, rerun));
  EXPECT_LT(rerun.number("shards_written"), std::ssize(tars()));
  EXPECT_EQ(temporaries_in(local("shards")), Names{});
  expect_whole();
}

TEST_F(Shards, ChecksumRewritesADamagedShard) {
  ASSERT_TRUE(exits(0, pack()));
  corrupt(tars().front(), 1000);
  EXPECT_EQ(pack({"--checksum"}).number("shards_written"), 1);
  expect_whole();
}

TEST_F(Shards, AnotherSourceMeetsTheConflictsOfAPlainPush) {
  write_file(local("other/file-0"), "older");
  write_file(data("file-0"), "newer");
  ASSERT_TRUE(exits(0, pack()));
  EXPECT_TRUE(exits(4, stage({"push", "--pack", "other", "shards"})));
  const Report report = json({"push", "--pack", "--delete", "--force", "other/.", "shards/"});
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("conflict"), Names{"file-0"});
  expect_whole();

  EXPECT_TRUE(exits(0, stage({"push", "--pack", "--overwrite", "other", "shards"})));
  EXPECT_EQ(pack().problems("kept"), Names{"file-0"});
  EXPECT_EQ(unpack().number("files_copied"), 20);
  EXPECT_TRUE(holds(out("file-0"), "older"));
}

TEST_F(Shards, DeleteSparesExcludedMembers) {
  ASSERT_TRUE(exits(0, pack()));
  fs::remove(data("file-0"));
  fs::remove(data("file-2"));
  EXPECT_EQ(pack({"--delete", "--exclude", "file-0"}).number("files_deleted"), 1);
  EXPECT_EQ(unpack().number("files_copied"), 19);
  EXPECT_TRUE(fs::exists(out("file-0")));
}

TEST_F(Shards, AFileTakesAFoldersNameOnlyWithOverwrite) {
  write_file(data("d/x"), "x");
  ASSERT_TRUE(exits(0, pack()));
  remove_tree(data("d"));
  write_file(data("d"), "a file now");
  EXPECT_EQ(pack().problems("conflict"), Names{"d"});
  EXPECT_TRUE(exits(0, unpack()));
  EXPECT_TRUE(holds(out("d/x"), "x"));
  EXPECT_TRUE(exits(0, pack({"--overwrite"})));
  expect_whole();
}

TEST_F(Shards, AnUnfinishedSetFailsVerifyAndPull) {
  kill_while_packing();
  EXPECT_TRUE(exits(1, verify()));
  const Report report = unpack();
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), Names{"shards.unfinished"});
  EXPECT_GE(report.number("files_copied"), 8);
}

TEST_F(Shards, AWriterOnAnotherMachineExitsFour) {
  while_packing([this](Process& first) {
    Launch second = command(pack_command());
    second.environment["XDG_STATE_HOME"] = local("another state");
    EXPECT_TRUE(exits(4, run(second)));
    EXPECT_TRUE(exits(0, first.wait()));
  });
  expect_whole();
}

TEST_F(Shards, ALostShardIsNamedDeletesNothingAndIsPackedAgain) {
  ASSERT_TRUE(exits(0, pack()));
  ASSERT_TRUE(exits(0, unpack()));
  const std::string last = tars().back().stem();
  for (const char* suffix : {".tar", ".index.zst"}) fs::remove(shards(last + suffix));
  EXPECT_TRUE(exits(1, verify()));
  const Report report = json({"pull", "--unpack", "--delete", "--force", "shards", "out"});
  EXPECT_TRUE(exits(1, report));
  EXPECT_TRUE(mentions(report.text(report.find("problems", "file-9") + "message"), last));
  EXPECT_TRUE(same_tree(data(), out()));
  EXPECT_EQ(pack().number("shards_written"), 1);
  expect_whole();
}

TEST_F(Shards, ALostMemberIsReportedUntilItIsGivenUp) {
  ASSERT_TRUE(exits(0, pack()));
  fs::remove(tars().front());
  fs::remove(data("file-0"));
  EXPECT_EQ(pack().problems("failed"), Names{"file-0"});
  EXPECT_EQ(unpack().problems("failed"), Names{"file-0"});
  EXPECT_TRUE(exits(0, pack({"--delete"})));
  expect_whole();
}

TEST_F(Shards, ALostOrDamagedIndexIsRebuilt) {
  ASSERT_TRUE(exits(0, pack()));
  const Contents sound = contents_of(local("shards"));
  fs::remove(shards("shard-000001.index.zst"));
  fs::resize_file(shards("shard-000002.index.zst"), 40);
  expect_whole();
  EXPECT_EQ(pack().number("shards_written"), 0);
  EXPECT_EQ(files_in(local("shards")).size(), sound.size());
  EXPECT_FALSE(mentions(stage({"verify", "--unpack", "shards", "data"}).err, "tar itself"));
  expect_whole();
}

TEST_F(Shards, ALostOrDamagedListFailsUntilTheNextPush) {
  ASSERT_TRUE(exits(0, pack()));
  for (const bool lost : {true, false}) {
    if (lost) fs::remove(shards("shards.list.zst"));
    if (!lost) fs::resize_file(shards("shards.list.zst"), 30);
    EXPECT_EQ(unpack().problems("failed"), Names{"shards.list.zst"});
    EXPECT_TRUE(same_tree(data(), out()));
    EXPECT_EQ(pack().number("shards_written"), 0);
    expect_whole();
  }
}

TEST_F(Shards, ARebuiltIndexDoesNotVouchForDamage) {
  ASSERT_TRUE(exits(0, pack()));
  corrupt(tars().front(), 2000);
  fs::remove(shards("shard-000001.index.zst"));
  EXPECT_EQ(unpack().problems("failed"), Names{"file-0"});
  EXPECT_TRUE(exits(0, pack()));
  EXPECT_EQ(pack({"--checksum"}).number("shards_written"), 1);
  expect_whole();
}

TEST_F(Shards, TheLedgerNamesWhatWasLostWithTheList) {
  ASSERT_TRUE(exits(0, pack()));
  for (const fs::path& lost : {tars().back(), shards("shards.list.zst"), data("file-9")})
    fs::remove(lost);
  EXPECT_EQ(pack({"-n"}).problems("failed"), Names{"file-9"});
  EXPECT_EQ(pack().problems("failed"), Names{"file-9"});
  EXPECT_TRUE(exits(1, verify()));
  EXPECT_EQ(pack({"--delete"}).number("files_deleted"), 1);
  expect_whole();
}

TEST_F(Shards, ThoseThatWereMovedAreNotRewrittenByAnotherSource) {
  ASSERT_TRUE(exits(0, stage({"push", "--pack", "data", "first"})));
  ASSERT_TRUE(exits(0, stage({"push", "--move", "first", "shards"})));
  write_file(data("file-0"), "the next job's");
  EXPECT_EQ(pack().problems("conflict"), Names{"file-0"});
  EXPECT_EQ(pack({"--overwrite"}).number("shards_written"), 1);
}

TEST_F(Shards, ADamagedShardStopsOnlyItself) {
  ASSERT_TRUE(exits(0, pack()));
  corrupt(tars().front(), 1000);
  fs::remove(data("file-0"));
  for (const char* name : {"file-1", "file-9", "new"}) write_file(data(name), "changed");
  EXPECT_TRUE(exits(1, pack()));
  EXPECT_TRUE(exits(1, unpack()));
  for (const char* name : {"file-9", "new"}) EXPECT_TRUE(holds(out(name), "changed"));
  EXPECT_TRUE(exits(0, pack({"--delete"})));
  expect_whole();
}

/// Shards as a release wrote them.
class StoredShards : public BackupTest, public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(Version, StoredShards, testing::Values("1", "2"),
                         [](const auto& version) { return version.param; });

TEST_P(StoredShards, UnpackAndCarryOn) {
  write_file(local("fixture.tar"), fixture("shards-" + GetParam() + ".tar"));
  run_or_throw(program({"tar", "-xf", "fixture.tar"}));
  ASSERT_TRUE(exits(0, stage({"pull", "--unpack", "shards", "data"})));
  Contents expected = {{"model.pt", "first\n"},
                       {"plain.pt", "plain\n"},
                       {"purged.pt", "purged\n"},
                       {"small/a.txt", "a\n"},
                       {"small/b.txt", "b\n"}};
  EXPECT_EQ(contents_of(data()), expected);
  EXPECT_EQ(fs::read_symlink(data("latest")), "model.pt");
  EXPECT_TRUE(fs::is_directory(data("hollow")));
  EXPECT_EQ(mode_of(data("small/a.txt")), 0600U);
  EXPECT_EQ(mtime_of(data("small/a.txt")), 1'500'000'000);

  remove_tree(state());
  EXPECT_EQ(json({"push", "--pack", "data", "shards"}).number("shards_written"), 0);
  fs::remove(local("shards/shards.list.zst"));
  EXPECT_TRUE(exits(1, stage({"verify", "--unpack", "shards", "data"})));
  write_file(data("model.pt"), expected["model.pt"] = "second\n");
  fs::remove(data("purged.pt"));
  expected.erase("purged.pt");
  EXPECT_TRUE(exits(0, stage({"push", "--pack", "--delete", "data", "shards"})));
  EXPECT_TRUE(exits(0, stage({"pull", "--unpack", "shards", "out"})));
  EXPECT_EQ(contents_of(out()), expected);
}

}  // namespace
}  // namespace stage::test
