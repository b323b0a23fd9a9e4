// Slips of the hand that must not cost a file.
#include "tests/support/backup_test.hpp"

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

TEST_F(BackupSlip, NothingIsWrittenIntoABackupOrMovedOutOfIt) {
  write_file(local("src/sub/b"), "old");
  ASSERT_TRUE(exits(0, stage({"backup", "src", "all/b"})));
  ASSERT_TRUE(exits(0, stage({"backup", "src", "other"})));
  run_or_throw(program({"cp", "-a", "all", "before"}));
  for (const char* path : {"src/a", "src/sub/b", "top/b/a"}) write_file(local(path), "new");
  for (const Arguments& arguments :
       std::vector<Arguments>{{"push", "--overwrite", "src", "all/b"},
                              {"push", "src/a", "all/b/"},
                              {"push", "src/sub", "all/b/"},
                              {"push", "src", "all/b/.stage/packs/new/"},
                              {"push", "--overwrite", "top", "all"},
                              {"push", "--pack", "src", "all/b"},
                              {"push", "--move", "all/b/sub", "out"},
                              {"push", "--overwrite", "other", "all/b"},
                              {"restore", "--overwrite", "other", "all/b"},
                              {"backup", "src", "all/b/sub"}})
    EXPECT_TRUE(exits(4, stage(arguments))) << testing::PrintToString(arguments);
  fs::create_directory(local("empty"));
  EXPECT_EQ(json({"push", "--delete-unknown", "--force", "empty/.", "all/"}).problems("conflict"),
            Names{"b"});
  EXPECT_EQ(contents_of(local("all")), contents_of(local("before")));
}

TEST_F(BackupSlip, ABackupMayLieInAnExcludedFolderOfItsSource) {
  write_file(local("src/disk/theirs"), "x");
  EXPECT_TRUE(exits(2, stage({"backup", "src", "src/disk/b"})));
  write_file(local("src/.stageignore"), "/disk/\n");
  ASSERT_TRUE(exits(0, stage({"backup", "src", "src/disk/b"})));
  fs::remove(local("src/a"));
  EXPECT_EQ(json({"restore", "src/disk/b", "src"}).number("files_copied"), 1);
}

TEST_F(BackupSlip, ANameThatIsTypedBackMeansThatFile) {
  make_files(local("src"), {"run[1].log", "run1.log", "run2.log", "a\nb"});
  ASSERT_TRUE(exits(0, stage({"backup", "src", "b"})));
  ASSERT_TRUE(exits(0, stage({"restore", "b", "out", "run[1].log", "run[2].log", "a\\nb"})));
  EXPECT_EQ(files_in(local("out")), (Names{"a\nb", "run2.log", "run[1].log"}));
  for (const int removed : {1, 0})
    EXPECT_EQ(json({"prune", "--forget", "run[1].log", "b"}).number("versions_removed"), removed);
  EXPECT_TRUE(holds(local("b/run1.log"), "run1.log"));
}

TEST_F(BackupSlip, ForgettingErasesContentAndName) {
  const auto back_up = [this] {
    return stage({"backup", "--pack", "always", "--plain", "*.env", "src", "b"});
  };
  make_many_files(local("src"), 20, 1000);
  for (const char* name : {"SECRET.env", "SECRET.txt", "SECRET/key"})
    write_file(local("src") / name, "TOKEN 1");
  write_file(local("src/SECRET.renamed"), "harmless");
  ASSERT_TRUE(exits(0, back_up()));
  for (const char* name : {"SECRET.env", "SECRET.txt"}) write_file(local("src") / name, "TOKEN 2");
  fs::rename(local("src/SECRET.renamed"), local("src/renamed"));
  ASSERT_TRUE(exits(0, back_up()));
  ASSERT_TRUE(exits(0, stage({"prune", "--keep-last", "1", "b"})));
  const Launch search = program(
      {"sh", "-c", "(find b; find b -type f -exec zstdcat -f {} +) | grep -ac 'SECRET\\|TOKEN'"});
  EXPECT_NE(run(search).out, "0\n");
  EXPECT_TRUE(exits(0, stage({"prune", "--forget", "SECRET*", "b"})));
  EXPECT_EQ(run(search).out, "0\n");
  EXPECT_EQ(json({"restore", "b", "out"}).number("files_copied"), 22);
  EXPECT_TRUE(holds(local("out/renamed"), "harmless"));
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
