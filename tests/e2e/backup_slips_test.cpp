// Slips of the hand that must not cost a file.
#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class BackupSlip : public StageTest {
protected:
  BackupSlip() { write_file(local("src/a"), "old"); }
};

TEST_F(BackupSlip, ALostManifestDoesNotLetPruneTakeItsPacks) {
  ASSERT_TRUE(exits(0, stage({"backup", "src", "b"})));
  write_file(local("src/p"), "only copy");
  ASSERT_TRUE(exits(0, stage({"backup", "--pack", "always", "src", "b"})));
  fs::remove(local("b/.stage/snapshots/000002.zst"));
  EXPECT_TRUE(exits(0, stage({"prune", "--keep-last", "1", "b"})));
  EXPECT_TRUE(exits(0, stage({"restore", "b", "out"})));
  EXPECT_TRUE(holds(local("out/p"), "only copy"));

  remove_tree(local("b/.stage/snapshots"));
  EXPECT_TRUE(exits(0, stage({"restore", "b", "again"})));
  EXPECT_EQ(files_in(local("again")), (Names{"a", "p"}));
}

TEST_F(BackupSlip, SwappedArgumentsDoNotRollTheSourceBack) {
  ASSERT_TRUE(exits(0, stage({"backup", "src", "b"})));
  write_file(local("src/a"), "today's work");
  EXPECT_TRUE(exits(4, stage({"backup", "b", "src"})));
  EXPECT_TRUE(holds(local("src/a"), "today's work"));
  EXPECT_FALSE(fs::exists(local("src/.stage")));
  write_file(local("src/.stage/its-own"), "x");
  EXPECT_TRUE(exits(4, stage({"backup", "b", "src"})));
}

TEST_F(BackupSlip, TheAdviceWorksWhenAFolderTookAFilesName) {
  ASSERT_TRUE(exits(0, stage({"backup", "src", "b"})));
  fs::remove(local("src/a"));
  write_file(local("src/a/inner"), "new");
  EXPECT_TRUE(mentions(stage({"backup", "src", "b"}).out, "restore --gone-since 1 b NEW_FOLDER"));
  EXPECT_TRUE(exits(0, stage({"restore", "--gone-since", "1", "b", "out"})));
  EXPECT_TRUE(holds(local("out/a"), "old"));
}

TEST_F(BackupSlip, AnOuterBackupDoesNotWriteIntoAnInnerOne) {
  write_file(local("top/inner/a"), "another a");
  ASSERT_TRUE(exits(0, stage({"backup", "src", "b/inner"})));
  EXPECT_TRUE(exits(4, stage({"backup", "top", "b"})));
  EXPECT_TRUE(holds(local("b/inner/a"), "old"));
}

TEST_F(BackupSlip, MinutesAreNotTakenForMonths) {
  ASSERT_TRUE(exits(0, stage({"backup", "src", "b"})));
  for (const char* age : {"6m", "6m15d", "1y 6 M", "6M ago"})
    EXPECT_TRUE(exits(2, stage({"prune", "--forget-gone", age, "b"}))) << age;
  for (const char* age : {"6mo", "6mo15d", "90 min ago", "1 May 2020 2 pm"})
    EXPECT_TRUE(exits(0, stage({"prune", "--forget-gone", age, "b"}))) << age;
}

}  // namespace
}  // namespace stage::test
