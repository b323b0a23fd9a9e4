// Disks that ignore case, or cannot hold every name.
#include <thread>

#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

constexpr const char* kComposed = "caf\xc3\xa9";
constexpr const char* kDecomposed = "cafe\xcc\x81";

class OddDisk : public StageTest {
protected:
  OddDisk() {
    use_odd_disks();
    for (const char* disk : {"exfat", "apfs", "virtiofs"}) fs::create_directory(local(disk));
  }

  void save(const Names& names) const {
    for (const std::string& name : names) write_file(local("data") / name, "content of " + name);
  }

  void expect_to_restore(const std::string& backup) const {
    remove_tree(local("out"));
    EXPECT_TRUE(exits(0, stage({"restore", backup, "out"})));
    EXPECT_EQ(contents_of(local("out")), contents_of(local("data")));
    EXPECT_TRUE(exits(0, stage({"check", "--read-data", backup})));
  }
};

TEST_F(OddDisk, DataThatIsReportedAsAHoleIsCopied) {
  std::string content(1 << 20, 'x');
  write_file(local("virtiofs/image"), content);
  content.resize(4 << 20);
  fs::resize_file(local("virtiofs/image"), content.size());
  // Holes are not asked for in a file that has only just been written.
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_TRUE(exits(0, stage({"push", "virtiofs", "copy"})));
  EXPECT_TRUE(holds(local("copy/image"), content));
}

TEST_F(OddDisk, APushNamesWhatTheDiskCannotHoldAndCopiesTheRest) {
  save({"A", "a", "Data/x", "data/y", "at 10:30/log", "plain", kComposed, kDecomposed});
  fs::create_symlink("plain", local("data/link"));
  for (int run = 0; run < 2; ++run) {
    const Report exfat = json({"push", "--delete", "data", "exfat/copy"});
    EXPECT_EQ(exfat.problems("failed"), (Names{"a", "at 10:30", "data", "link"}));
    EXPECT_EQ(files_in(local("exfat")), (Names{"copy/A", "copy/Data/x", "copy/cafe\xcc\x81",
                                               "copy/caf\xc3\xa9", "copy/plain"}));
    const Report apfs = json({"push", "--delete", "data", "apfs/copy"});
    EXPECT_EQ(apfs.problems("failed"), (Names{"a", kComposed, "data"}));
  }
  EXPECT_TRUE(holds(local("exfat/copy/A"), "content of A"));
  EXPECT_TRUE(exits(0, stage({"push", "data", "ordinary"})));
  EXPECT_TRUE(same_tree(local("data"), local("ordinary")));
}

TEST_F(OddDisk, APushSaysThatModesAreLost) {
  save({"secret"});
  set_mode(local("data/secret"), 0600);
  EXPECT_TRUE(mentions(stage({"push", "data", "exfat/copy"}).err, "does not keep modes"));
  EXPECT_EQ(stage({"push", "data", "apfs/copy"}).err, "");
}

TEST_F(OddDisk, ANamedFolderOfShardsIsNotMixedWithItsNamesake) {
  save({"Run/x", "run/x"});
  EXPECT_TRUE(exits(1, stage({"push", "--pack", "--overwrite", "data/*", "exfat/"})));
  EXPECT_TRUE(exits(0, stage({"pull", "--unpack", "exfat/Run", "out"})));
  EXPECT_TRUE(holds(local("out/x"), "content of Run/x"));
}

TEST_F(OddDisk, ARenameThatChangesOnlyCaseCostsNoCopy) {
  save({"Notes.txt", "b", "c", "d"});
  ASSERT_TRUE(exits(0, stage({"push", "data", "apfs/copy"})));
  fs::rename(local("data/Notes.txt"), local("data/notes.txt"));
  const Outcome outcome = stage({"push", "--delete", "data", "apfs/copy"});
  EXPECT_TRUE(exits(1, outcome));
  EXPECT_TRUE(mentions(outcome.err, "takes this name for Notes.txt"));
  EXPECT_TRUE(holds(local("apfs/copy/Notes.txt"), "content of Notes.txt"));
}

TEST_F(OddDisk, ANamedFileDoesNotReplaceItsNamesake) {
  save({"A", "a", "B", "b"});
  ASSERT_TRUE(exits(0, stage({"push", "data/A", "exfat/"})));
  EXPECT_TRUE(exits(1, stage({"push", "--overwrite", "data/a", "exfat/"})));
  EXPECT_TRUE(exits(1, stage({"push", "data/B", "data/b", "exfat/"})));
  EXPECT_EQ(contents_of(local("exfat")), (Contents{{"A", "content of A"}, {"B", "content of B"}}));
}

TEST_F(OddDisk, ANamedFolderIsNotMixedWithItsNamesake) {
  save({"Run/x", "run/x", "at 10:30/x"});
  const Contents first{{"Run/x", "content of Run/x"}};
  for (const char* flag : {"--overwrite", "--delete-unknown", "--overwrite"}) {
    EXPECT_EQ(json({"push", flag, "--force", "data/*", "exfat/"}).problems("failed"),
              (Names{"at 10:30", "run"}));
    EXPECT_EQ(contents_of(local("exfat")), first);
  }
  const Outcome alone = stage({"push", "--move", "--overwrite", "data/run", "exfat/"});
  EXPECT_TRUE(exits(1, alone));
  EXPECT_TRUE(mentions(alone.err, "takes this name for Run"));
  EXPECT_EQ(contents_of(local("exfat")), first);
  EXPECT_TRUE(holds(local("data/run/x"), "content of run/x"));
}

TEST_F(OddDisk, ABackupKeepsEveryName) {
  save({"A", "a", "Data/x", "data/y", "data/z/z", "at 10:30/log", ".STAGE/lock", kComposed,
        kDecomposed});
  for (const std::string backup : {"exfat/loose", "apfs/loose", "exfat/packed"}) {
    const Arguments line{"backup", "--pack", backup.ends_with("loose") ? "never" : "always", "data",
                         backup};
    EXPECT_TRUE(exits(0, stage(line)));
    EXPECT_TRUE(mentions(stage(line).out, "no new snapshot"));
    write_file(local("data/a"), "edited before " + backup);
    EXPECT_TRUE(exits(0, stage(line)));
    EXPECT_TRUE(exits(0, stage({"prune", "--keep-last", "1", backup})));
    expect_to_restore(backup);
  }
  EXPECT_TRUE(holds(local("exfat/loose/A"), "content of A"));
}

TEST_F(OddDisk, ABackupFollowsARenameThatChangesOnlyCase) {
  save({"readme", "Results/x", "b", "c", "d"});
  ASSERT_TRUE(exits(0, stage({"backup", "data", "exfat/backup"})));
  fs::rename(local("data/readme"), local("data/README"));
  fs::rename(local("data/Results"), local("data/results"));
  ASSERT_TRUE(exits(0, stage({"backup", "data", "exfat/backup"})));
  save({"README", "results/y"});
  ASSERT_TRUE(exits(0, stage({"backup", "data", "exfat/backup"})));
  expect_to_restore("exfat/backup");
}

}  // namespace
}  // namespace stage::test
