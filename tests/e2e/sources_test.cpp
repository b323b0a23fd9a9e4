// A backup belongs to one source, and says when either has gone.
#include "tests/support/fixtures.hpp"
#include "tests/support/job_test.hpp"

namespace stage::test {
namespace {

class Sources : public JobTest {
protected:
  Sources() {
    make_files(data(), {"a", "b", "model"});
    EXPECT_TRUE(exits(0, backup()));
  }

  Report back_up(const std::string& source, const std::string& place = "backup") const {
    return json({"backup", source, place});
  }
};

TEST_F(Sources, AnotherFolderIsRefusedWhileTheFirstExists) {
  write_file(local("other/a"), "a");
  write_file(local("other/b"), "B");
  write_file(local("other/model"), "MODEL");
  EXPECT_TRUE(exits(4, back_up("other")));
  EXPECT_TRUE(exits(4, back_up(start().alias() + ':' + local("other").string())));
  EXPECT_EQ(snapshots().size(), 1U);

  remove_tree(data());
  ASSERT_TRUE(exits(0, json({"backup", "--keep-versions", "1", "other", "backup"})));
  write_file(local("other/model"), "a later one");
  ASSERT_TRUE(exits(0, json({"backup", "--keep-versions", "1", "other", "backup"})));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
  EXPECT_TRUE(restorable("model", "model"));
  EXPECT_FALSE(restorable("model", "MODEL"));
}

TEST_F(Sources, ARestoredCopyGoesOnWithoutAnAlarm) {
  ASSERT_TRUE(exits(0, restore({"--times", "now"})));
  write_file(out("model"), "trained on");
  EXPECT_TRUE(exits(0, back_up("out")));
  remove_tree(out());
  make_files(local("job-2"), {"result"});
  const Report report = back_up("job-2");
  EXPECT_EQ(gone(report, "lost"), (Names{"a", "b", "model"}));
  EXPECT_EQ(report.number("standing_loss"), 0);
}

TEST_F(Sources, OneFolderByTwoWaysIsOneSource) {
  for (const char* name : {"a", "b", "model"}) write_file(data(name), "changed");
  reach_data_by_server();
  const Outcome outcome = stage(backup_command());
  EXPECT_TRUE(exits(0, outcome));
  EXPECT_FALSE(mentions(outcome.err, "another folder"));
}

TEST_F(Sources, ABackupThatWentWithItsParentIsOnADiskThatIsNotMounted) {
  ASSERT_TRUE(exits(0, back_up("data", "usb/backups/run")));
  remove_tree(local("usb/backups"));
  EXPECT_TRUE(exits(4, back_up("data", "usb/backups/run")));
  EXPECT_FALSE(fs::exists(local("usb/backups")));
  fs::create_directory(local("usb/backups"));
  EXPECT_EQ(back_up("data", "usb/backups/run").raw("begun_anew"), "true");
  EXPECT_EQ(back_up("data", "usb/backups/run").raw("begun_anew"), "false");
}

TEST_F(Sources, ALinkThatLeadsNowhereIsADiskThatIsNotMounted) {
  fs::create_directory_symlink("usb", local("backups"));
  for (const char* place : {"backups", "backups/run"})
    EXPECT_TRUE(exits(4, back_up("data", place)));
  fs::create_directory(local("usb"));
  EXPECT_TRUE(exits(0, back_up("data", "backups/run")));
}

TEST_F(Sources, TheStoredMemoryOfABackupIsRead) {
  write_file(files_ending(state(), ".written").at(0), fixture("written-1.txt"));
  EXPECT_EQ(backup().raw("begun_anew"), "true");
}

TEST_F(Sources, ByHandALossOfMostIsAWarning) {
  for (const char* name : {"a", "b"}) fs::remove(data(name));
  const Outcome outcome = stage(backup_command({"-q"}));
  EXPECT_TRUE(exits(0, outcome));
  EXPECT_TRUE(mentions(outcome.err, "most of data was lost"));
}

TEST_F(Sources, ASummarySaysWhatWasExcludedAndWhy) {
  write_file(config_file(), "exclude = ['*.tmp']\n");
  write_file(data("sub/.stageignore"), "outputs/\n");
  make_files(data(), {"x.tmp", "y.tmp", "sub/outputs/result", "core"});
  for (const char* verb : {"backup", "push"}) {
    EXPECT_TRUE(
        mentions(stage({verb, "--exclude", "core", "data", verb}).out,
                 "Excluded: 2 files by *.tmp in the configuration; 1 file by --exclude core; "
                 "1 folder by outputs/ in sub/.stageignore."));
  }
}

TEST_F(Sources, OurOwnStateAndCredentialsAreNeverSaved) {
  write_file(config_file().parent_path() / "credentials/drive.json", "secret");
  write_file(data(".config/stage/credentials/drive.json"), "secret");
  fs::create_symlink(config_file().parent_path(), data("settings"));
  fs::create_symlink(state(), data("state"));
  EXPECT_TRUE(
      mentions(stage(backup_command({"-L", "--include", "*"})).out, "own state and credentials"));
  EXPECT_EQ(restored().size(), 3U);
  EXPECT_EQ(backup({"-L"}).raw("snapshot"), "null");
}

}  // namespace
}  // namespace stage::test
