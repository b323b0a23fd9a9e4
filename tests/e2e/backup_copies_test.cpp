// A backup as one side of a push, pull or verify.
#include "tests/support/backup_test.hpp"

namespace stage::test {
namespace {

class BackupCopies : public BackupTest {
protected:
  void SetUp() override {
    make_files(data(), {"model.pt", "small/a", "small/b"});
    write_file(data(".stageignore"), "*.tar*\n");
    night();
  }

  void night() const {
    ASSERT_TRUE(
        exits(0, backup({"--pack", "always", "--plain", "*.pt", "--plain", ".stageignore"})));
  }

  void expect_a_copy(const std::string& place) const {
    EXPECT_TRUE(exits(0, stage({"check", "--read-data", place})));
    EXPECT_TRUE(exits(0, stage({"verify", "data", place})));
  }
};

TEST_F(BackupCopies, ASecondCopyFollowsItsOriginalAndNoOtherBackup) {
  start({.sftp_only = true});
  const Arguments push = {"push", "backup", "cluster:copy"};
  ASSERT_TRUE(exits(0, stage(push)));
  write_file(data("model.pt"), "second");
  night();
  EXPECT_TRUE(exits(0, stage({"push", "-n", "backup", "cluster:copy"})));
  remove_tree(state());
  ASSERT_TRUE(exits(0, stage(push)));
  expect_a_copy("cluster:copy");
  EXPECT_EQ(json(push).number("files_copied"), 0);
  EXPECT_TRUE(exits(0, stage({"verify", "backup", "cluster:copy"})));

  ASSERT_TRUE(exits(0, prune({"--forget", "*.pt"})));
  fs::remove(data("model.pt"));
  ASSERT_TRUE(exits(0, stage({"push", "--delete", "backup", "cluster:copy"})));
  auto copied = files_in(remote("copy"));
  EXPECT_EQ(
      std::erase_if(copied,
                    [](const std::string& path) { return path.starts_with(".stage/last-read-"); }),
      1);
  EXPECT_EQ(copied, files_in(stored()));

  ASSERT_TRUE(exits(0, stage({"backup", "--tag", "apart", "data", "cluster:copy"})));
  ASSERT_TRUE(exits(0, backup({"--tag", "here"})));
  EXPECT_TRUE(exits(4, stage(push)));
}

TEST_F(BackupCopies, DamageInTheOriginalDoesNotReachItsCopyButAClosedModeDoes) {
  ASSERT_TRUE(exits(0, stage({"push", "backup", "copy"})));
  set_mode(data(), 0700);
  night();
  corrupt(stored("model.pt"));
  fs::resize_file(files_ending(stored(".stage/packs"), ".tar.zst").at(0), 100);
  EXPECT_EQ(json({"push", "backup", "copy"}).problems("damaged").size(), 2U);
  expect_a_copy("copy");
  EXPECT_TRUE(json({"snapshots", "copy"}).has("snapshots/1/id"));
  EXPECT_EQ(mode_of(local("copy")), 0700U);
}

TEST_F(BackupCopies, AFolderOfBackupsIsPushedAndMovedWhole) {
  fs::create_directory(local("all"));
  write_file(local("all/readme"), "x");
  for (const char* content : {"first", "second"}) {
    write_file(data("model.pt"), content);
    ASSERT_TRUE(
        exits(0, stage({"backup", "--pack", "always", "--plain", "*.pt", "data", "all/one"})));
    ASSERT_TRUE(exits(0, stage({"push", "--exclude", "*.tar*", "all", "copy"})));
    expect_a_copy("copy/one");
  }
  ASSERT_TRUE(exits(0, stage({"push", "--move", "all", "moved"})));
  EXPECT_EQ(files_in(local("all")), Names{});
  expect_a_copy("moved/one");
}

TEST_F(BackupCopies, VerifySeesAndReadsPackedFiles) {
  const std::string noise = random_bytes(8 * kib);
  write_file(data("small/b"), noise);
  ASSERT_TRUE(exits(0, backup({"--pack", "always"})));
  for (const auto& [one, other] : {std::pair{"data", "backup"},
                                   {"backup", "data"},
                                   {"data/small", "backup/small"},
                                   {"data/small/a", "backup/small/a"}})
    EXPECT_TRUE(exits(0, stage({"verify", one, other}))) << one;
  write_file(data("small/a"), "SMALL/A");
  write_file(data("new"), "new");
  corrupt_in_pack(files_ending(stored(".stage/packs"), ".tar.zst").back(), noise);
  const Report report = json({"verify", "data", "backup"});
  EXPECT_EQ(report.problems("differs"), Names{"small/a"});
  EXPECT_EQ(report.problems("missing"), Names{"new"});
  EXPECT_EQ(report.problems("failed"), Names{"small/b"});
}

TEST_F(BackupCopies, PullingAFolderOfItSaysThatFilesArePacked) {
  write_file(data("small/seen.pt"), "under its own name");
  night();
  const Outcome pulled = stage({"pull", "backup/small", "out"});
  EXPECT_TRUE(exits(1, pulled));
  EXPECT_TRUE(mentions(pulled.err, "2 more files"));
  EXPECT_EQ(files_in(out()), Names{"seen.pt"});
}

}  // namespace
}  // namespace stage::test
