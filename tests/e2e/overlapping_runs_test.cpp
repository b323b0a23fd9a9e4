// Runs that reach the same files by different words.
#include <csignal>

#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class OverlappingRuns : public StageTest {
protected:
  OverlappingRuns() {
    start();
    write_file(local("proj/src/t.py"), "v1");
  }
};

TEST_F(OverlappingRuns, APartOfATreeGuardsTheOtherSidesEdit) {
  ASSERT_TRUE(exits(0, stage({"push", "proj", "cluster:"})));
  write_file(remote("proj/src/t.py"), "cluster edit");
  write_file(local("proj/src/t.py"), "later laptop edit");
  EXPECT_TRUE(exits(1, stage({"push", "proj/src/t.py", "cluster:proj/src/"})));
  EXPECT_TRUE(exits(1, stage({"push", "proj/src", "cluster:proj/"})));
  EXPECT_TRUE(holds(remote("proj/src/t.py"), "cluster edit"));
  write_file(remote("proj/src/t.py"), "latest cluster edit");
  EXPECT_TRUE(exits(1, stage({"pull", "cluster:proj/src", "proj/"})));
  EXPECT_TRUE(holds(local("proj/src/t.py"), "later laptop edit"));
}

TEST_F(OverlappingRuns, OurOwnWriteByOtherWordsIsNoConflict) {
  ASSERT_TRUE(exits(0, stage({"push", "proj", "cluster:"})));
  write_file(local("proj/src/t.py"), "second");
  ASSERT_TRUE(exits(0, stage({"push", "proj/src/t.py", "cluster:proj/src/"})));
  write_file(local("proj/src/t.py"), "and a third");
  EXPECT_TRUE(exits(0, stage({"push", "proj", "cluster:"})));
  EXPECT_TRUE(holds(remote("proj/src/t.py"), "and a third"));
}

TEST_F(OverlappingRuns, OneCopyFromSeveralSourcesIsComparedAndGuarded) {
  write_file(local("a"), "lr=1");
  write_file(local("b"), "lr=2");
  set_mtime(local("b"), mtime_of(local("a")));
  ASSERT_TRUE(exits(0, stage({"push", "a", "cluster:config"})));
  EXPECT_EQ(json({"push", "b", "cluster:config"}).problems("conflict"), Names{"b"});
  EXPECT_TRUE(exits(0, stage({"push", "--overwrite", "b", "cluster:config"})));
  EXPECT_TRUE(holds(remote("config"), "lr=2"));
  write_file(remote("config"), "cluster edit");
  write_file(local("c"), "lr=3");
  EXPECT_TRUE(exits(1, stage({"push", "c", "cluster:config"})));
  EXPECT_TRUE(holds(remote("config"), "cluster edit"));
}

TEST_F(OverlappingRuns, SourcesMayNotShareAFolder) {
  write_file(local("other/src/t.py"), "v2");
  EXPECT_TRUE(exits(2, stage({"push", "proj/.", "other/.", "cluster:both/"})));
  EXPECT_TRUE(exits(2, stage({"push", "proj/.", "other/src", "cluster:both/"})));
  EXPECT_FALSE(fs::exists(remote("both")));
}

TEST_F(OverlappingRuns, OverwriteSparesAFolderThatHoldsExcludedFiles) {
  make_files(remote("proj/src/t.py"), {"x", "deep/a.log"});
  EXPECT_TRUE(exits(1, stage({"push", "--overwrite", "--exclude", "*.log", "proj", "cluster:"})));
  EXPECT_EQ(files_in(remote("proj/src/t.py")), (Names{"deep/a.log", "x"}));
}

TEST_F(OverlappingRuns, ProgressOutlivesOtherFilesButNotItsOwnSource) {
  write_file(local("big"), random_bytes(32 * mib));
  write_file(local("small"), "small");
  Process pushing(command({"push", "--bwlimit", "16M", "big", "cluster:out/"}));
  ASSERT_TRUE(eventually([&] { return temporary_bytes_in(remote("out")) > 12 * mib; }));
  pushing.signal(SIGINT);
  pushing.wait();
  for (int run = 0; run < 2; ++run) ASSERT_TRUE(exits(0, stage({"push", "small", "cluster:out/"})));
  EXPECT_EQ(temporaries_in(remote("out")).size(), 1U);
  fs::remove(local("big"));
  ASSERT_TRUE(exits(0, stage({"push", "small", "cluster:out/"})));
  EXPECT_EQ(files_in(remote("out")), Names{"small"});
}

TEST_F(OverlappingRuns, AForgottenColonIsPointedOut) {
  EXPECT_TRUE(mentions(stage({"push", "proj", "cluster/work/"}).err, "cluster:"));
  EXPECT_EQ(stage({"push", "proj", "copy"}).err, "");
}

}  // namespace
}  // namespace stage::test
