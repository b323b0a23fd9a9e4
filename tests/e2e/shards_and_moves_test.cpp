// `push --pack`, `pull --unpack` and `push --move`.
#include <csignal>

#include "tests/support/backup_test.hpp"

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
            (Names{"shard-000001.index.zst", "shard-000001.tar"}));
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
  EXPECT_TRUE(exits(0, unpack()));
  EXPECT_TRUE(same_tree(data(), out()));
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
  EXPECT_TRUE(exits(0, unpack()));
  EXPECT_TRUE(same_tree(data(), out()));
}

TEST_F(Shards, UnpackingHasTheRulesOfPull) {
  ASSERT_TRUE(exits(0, pack()));
  EXPECT_EQ(unpack({"--exclude", "file-1*"}).number("files_copied"), 9);
  EXPECT_EQ(json({"diff", "--unpack", "shards", "out"}).changes("create").size(), 11U);
  write_file(out("file-0"), "my edit");
  EXPECT_EQ(json({"pull", "--unpack", "shards", "out"}).problems("conflict"), Names{"file-0"});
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
  {
    Process process{command(pack_command({"--bwlimit", "200K"}))};
    ASSERT_TRUE(eventually([&] { return tars().size() >= 2 || !process.running(); }));
    process.signal(SIGKILL);
    ASSERT_TRUE(exits(-SIGKILL, process.wait()));
  }
  const Report rerun = pack();
  EXPECT_GT(rerun.number("shards_written"), 0);
  EXPECT_TRUE(exits(0, rerun));
  EXPECT_LT(rerun.number("shards_written"), std::ssize(tars()));
  EXPECT_EQ(temporaries_in(local("shards")), Names{});
  EXPECT_TRUE(exits(0, unpack()));
  EXPECT_TRUE(same_tree(data(), out()));
}

TEST_F(Shards, ChecksumRewritesADamagedShard) {
  ASSERT_TRUE(exits(0, pack()));
  corrupt(tars().front(), 1000);
  EXPECT_EQ(pack({"--checksum"}).number("shards_written"), 1);
  EXPECT_TRUE(exits(0, unpack()));
  EXPECT_TRUE(same_tree(data(), out()));
}

class Moving : public RouteTest {};

INSTANTIATE_TEST_SUITE_P(By, Moving, testing::Values(Route::push, Route::pull), route_name);

TEST_P(Moving, EmptiesTheSourceAndALaterDeleteSparesTheCopies) {
  make_files(source(), {"a", "deep/er/b"});
  const Contents all = contents_of(source());
  EXPECT_TRUE(exits(0, json(between("push", {"--move", "-n"}))));
  EXPECT_EQ(contents_of(source()), all);
  const Report report = json(between("push", {"--move"}));
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("files_moved"), 2);
  EXPECT_EQ(contents_of(destination()), all);
  EXPECT_TRUE(fs::is_empty(source()));

  make_files(source(), {"c"});
  EXPECT_TRUE(exits(0, json(between("push", {"--delete", "--force"}))));
  EXPECT_EQ(files_in(destination()), (Names{"a", "c", "deep/er/b"}));
}

TEST_P(Moving, KeepsWhatHasNoEqualCopy) {
  make_files(source(), {"conflict", "logs/excluded", "lookalike", "moved"});
  write_file(destination("conflict"), "theirs, and newer");
  write_file(destination("lookalike"), "LOOKALIKE");
  set_mtime(destination("lookalike"), mtime_of(source("lookalike")));
  EXPECT_TRUE(exits(1, json(between("push", {"--move", "--exclude", "excluded"}))));
  EXPECT_EQ(files_in(source()), (Names{"conflict", "logs/excluded", "lookalike"}));
  EXPECT_TRUE(holds(destination("moved"), "moved"));
}

using MovingInPlace = BackupTest;

TEST_F(MovingInPlace, NoOtherLedgerDeletesOrReplacesAMovedFile) {
  make_files(data(), {"stays", "run/stays", "run/a", "run/deep/b"});
  const Contents all = contents_of(data());
  const std::vector<Arguments> around = {
      {"data", "out"}, {"data/run", "out/run"}, {"data/run/deep", "out/run/deep"}};
  for (const Arguments& pair : around) ASSERT_TRUE(exits(0, stage({"push", pair[0], pair[1]})));
  ASSERT_TRUE(exits(0, stage({"push", "--move", "--exclude", "stays", "data/run", "out/run"})));
  fs::create_directory(data("run/deep"));
  for (const Arguments& pair : around)
    EXPECT_TRUE(exits(0, stage({"push", "--delete", "--force", pair[0], pair[1]})));
  EXPECT_EQ(contents_of(out()), all);

  write_file(data("run/deep/b"), "the next job's output");
  for (const Arguments& pair : around) {
    const Outcome outcome = stage({"push", "--move", "--exclude", "stays", pair[0], pair[1]});
    EXPECT_TRUE(exits(1, outcome));
    EXPECT_TRUE(mentions(outcome.err, "was moved there"));
  }
  EXPECT_EQ(contents_of(out()), all);
  EXPECT_TRUE(exits(0, stage({"push", "--move", "--overwrite", "data", "out"})));
  EXPECT_TRUE(holds(out("run/deep/b"), "the next job's output"));
}

TEST_F(MovingInPlace, TheSameFolderReachedOverSshLosesNothing) {
  start();
  make_files(data(), {"a", "deep/b"});
  const Contents all = contents_of(data());
  const std::string same = "cluster:" + local("data").string();
  for (const Arguments& arguments :
       std::vector<Arguments>{{"push", "--move", "data", same},
                              {"push", "--move", same, "data"},
                              {"push", "--move", "data/a", same + "/"}}) {
    const Outcome outcome = stage(arguments);
    EXPECT_NE(outcome.exit_code, 0) << outcome;
    ASSERT_EQ(contents_of(data()), all) << outcome;
  }
}

}  // namespace
}  // namespace stage::test
