#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Deciding : public RouteTest {
protected:
  // Enough that no deletion here trips the guard.
  static constexpr int bystanders = 8;

  Deciding() { make_many_files(source(), bystanders, 100); }

  void make_twins(const std::string& name, const std::string& ours, const std::string& theirs) {
    write_file(source(name), ours);
    write_file(destination(name), theirs);
    set_mtime(destination(name), mtime_of(source(name)));
  }
};

INSTANTIATE_TEST_SUITE_P(By, Deciding, testing::Values(Route::push, Route::pull), route_name);

TEST_P(Deciding, OnlyWhatChangedIsSent) {
  make_files(source(), {"grown", "same-size", "older"});
  ASSERT_TRUE(exits(0, copy()));
  const auto inode = inode_of(destination("file-0"));
  write_file(source("grown"), "0123456789");
  write_file(source("same-size"), "SAME-SIZE");
  write_file(source("older"), "v0");
  set_mtime(source("older"), 1'000'000'000);
  write_file(source("new/file"), "new");

  const Report report = copy();
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("files_copied"), 4);
  EXPECT_EQ(report.number("bytes_copied"), 10 + 9 + 2 + 3);
  EXPECT_EQ(report.number("files_unchanged"), bystanders);
  EXPECT_EQ(report.number("folders_created"), 1);
  EXPECT_EQ(inode_of(destination("file-0")), inode);
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Deciding, ATouchOrChmodSendsNoContent) {
  ASSERT_TRUE(exits(0, copy()));
  set_mtime(source("file-0"), 1'700'000'000);
  set_mode(source("file-1"), 0700);
  const Report report = copy();
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("bytes_sent"), 0);
  EXPECT_EQ(report.number("files_updated"), 2);
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Deciding, TheLedgerNeverClaimsThatAFileExists) {
  ASSERT_TRUE(exits(0, copy()));
  fs::remove(destination("file-0"));
  EXPECT_EQ(copy().number("files_copied"), 1);
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Deciding, AnUnknownTwinIsSkippedUnlessChecksummed) {
  make_twins("twin", "ours", "them");
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(holds(destination("twin"), "them"));
  const Report report = copy({"-c"});
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("files_copied"), 1);
  EXPECT_TRUE(holds(destination("twin"), "ours"));
}

TEST_P(Deciding, UnknownFilesInDoubtAreCompared) {
  write_file(destination("older"), "them");
  make_files(source(), {"equal"});
  write_file(source("older"), "ours");
  write_file(source("newer"), "ours");
  write_file(destination("newer"), "them");
  make_files(destination(), {"equal"});
  make_many_files(destination(), bystanders, 100);

  const Report report = copy();
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("conflict"), Names{"newer"});
  EXPECT_EQ(report.number("conflicts"), 1);
  EXPECT_EQ(report.number("files_copied"), 1);
  EXPECT_TRUE(holds(destination("older"), "ours"));
  EXPECT_TRUE(holds(destination("newer"), "them"));
  EXPECT_EQ(copy().problems("conflict"), Names{"newer"});
}

TEST_P(Deciding, AFileThatBecameAFolderOrTheReverseIsAConflict) {
  make_files(source(), {"was-file", "was-folder/deep/x"});
  ASSERT_TRUE(exits(0, copy()));
  fs::remove(source("was-file"));
  fs::remove_all(source("was-folder"));
  make_files(source(), {"was-file/y", "was-folder"});

  const Report report = copy();
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("conflict"), (Names{"was-file", "was-folder"}));
  EXPECT_TRUE(holds(destination("was-file"), "was-file"));
  EXPECT_TRUE(fs::exists(destination("was-folder/deep/x")));
  EXPECT_TRUE(exits(0, copy({"--overwrite"})));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Deciding, WhatRsyncCopiedIsNotSentAgain) {
  make_dataset(source());
  run_or_throw(program({"rsync", "-a", source(), destination()}));
  const Report report = copy();
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("files_copied"), 0);
  EXPECT_EQ(report.number("bytes_sent"), 0);
  EXPECT_EQ(report.number("files_unchanged"), bystanders + dataset_files);
}

TEST_P(Deciding, AColleaguesFilesSurviveDelete) {
  make_files(source(), {"shared/ours", "gone/deep/ours"});
  ASSERT_TRUE(exits(0, copy()));
  fs::remove_all(source("shared"));
  fs::remove_all(source("gone"));
  make_files(destination(), {"shared/theirs", "loose"});

  const Report untouched = copy();
  EXPECT_EQ(untouched.number("files_deleted"), 0);
  EXPECT_EQ(untouched.number("files_extra"), 3);

  const Report known = copy({"--delete"});
  EXPECT_TRUE(exits(0, known));
  EXPECT_EQ(known.number("files_deleted"), 2);
  EXPECT_EQ(known.number("files_extra"), 2);
  EXPECT_EQ(files_in(destination("shared")), Names{"theirs"});
  EXPECT_FALSE(fs::exists(destination("gone")));

  EXPECT_EQ(copy({"--delete-unknown"}).number("files_deleted"), 2);
  EXPECT_TRUE(same_tree(source(), destination()));
}

// OpenSSH lists a folder of mode 0444 as empty, and reports no error.
TEST_P(Deciding, TheCopyOfAnUnreadableOrUnsearchableFolderStays) {
  make_files(source(), {"closed/a", "unsearchable/b"});
  ASSERT_TRUE(exits(0, copy()));
  set_mode(source("closed"), 0);
  set_mode(source("unsearchable"), 0444);
  make_files(source(), {"new"});

  const Report report = copy({"--delete", "--delete-unknown", "--force"});
  EXPECT_TRUE(exits(1, report));
  const std::string named = testing::PrintToString(report.problems("failed"));
  EXPECT_TRUE(mentions(named, "closed"));
  EXPECT_TRUE(mentions(named, "unsearchable"));
  EXPECT_EQ(report.number("files_deleted"), 0);
  EXPECT_TRUE(holds(destination("new"), "new"));
  EXPECT_TRUE(holds(destination("closed/a"), "closed/a"));
  EXPECT_TRUE(holds(destination("unsearchable/b"), "unsearchable/b"));
}

TEST_P(Deciding, ExcludedFilesAreNeverDeleted) {
  make_files(source(), {"a.log", "gone/b.log"});
  ASSERT_TRUE(exits(0, copy()));
  fs::remove(source("a.log"));
  fs::remove_all(source("gone"));
  EXPECT_TRUE(exits(0, copy({"--delete-unknown", "--exclude", "*.log"})));
  EXPECT_TRUE(fs::exists(destination("a.log")));
  EXPECT_TRUE(fs::exists(destination("gone/b.log")));
}

TEST_P(Deciding, MassDeletionStopsBeforeAnyChange) {
  ASSERT_TRUE(exits(0, copy()));
  const Names before = files_in(destination());
  for (int i = 0; i < 5; ++i) fs::remove(source(before[i]));
  make_files(source(), {"new"});

  const Report stopped = copy({"--delete"});
  EXPECT_TRUE(exits(4, stopped));
  for (const char* count : {"5", "8"}) EXPECT_TRUE(mentions(stopped.text("error/message"), count));
  EXPECT_EQ(files_in(destination()), before);
  EXPECT_TRUE(exits(0, copy({"--delete", "--force"})));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Deciding, HalfMayGoButAnEmptiedSourceStopsTheRun) {
  ASSERT_TRUE(exits(0, copy()));
  const Names names = files_in(source());
  for (int i = 0; i < bystanders / 2; ++i) fs::remove(source(names[i]));
  EXPECT_EQ(copy({"--delete"}).number("files_deleted"), bystanders / 2);

  // Unknown files keep the share that would go under a half.
  make_many_files(destination("theirs"), 20, 10);
  for (const std::string& name : names) fs::remove(source(name));
  fs::create_directory(source("left-by-the-purge"));
  EXPECT_TRUE(exits(4, copy({"--delete"})));
  EXPECT_EQ(std::ssize(files_in(destination())), 20 + bystanders / 2);
}

class Ledger : public StageTest {
protected:
  void SetUp() override {
    start();
    make_dataset(local("data"));
    make_files(local("data"), {"bystander"});
    ASSERT_TRUE(exits(0, stage({"push", "data", "cluster:data"})));
    ASSERT_NE(files_in(state()), Names{});
  }

  void expect_the_care_of_rsync_update() {
    fs::remove(local("data/empty"));
    write_file(remote("data/notes.txt"), "newer on the cluster");
    write_file(local("data/train/cat.jpg"), "newer here");
    const Report report = json({"push", "--delete", "data", "cluster:data"});
    EXPECT_TRUE(exits(1, report));
    EXPECT_EQ(report.problems("conflict"), Names{"notes.txt"});
    EXPECT_EQ(report.number("files_copied"), 1);
    EXPECT_TRUE(holds(remote("data/train/cat.jpg"), "newer here"));
    EXPECT_TRUE(fs::exists(remote("data/empty")));
  }
};

TEST_F(Ledger, EditsOnBothSidesConflictOnPull) {
  write_file(local("data/notes.txt"), "my edit");
  write_file(remote("data/notes.txt"), "their later edit");
  write_file(remote("data/empty"), "only they changed this");
  const Report report = json({"pull", "cluster:data", "data"});
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("conflict"), Names{"notes.txt"});
  EXPECT_TRUE(holds(local("data/notes.txt"), "my edit"));
  EXPECT_TRUE(holds(remote("data/notes.txt"), "their later edit"));
  EXPECT_TRUE(holds(local("data/empty"), "only they changed this"));
}

TEST_F(Ledger, IsSharedByPullAndByEverySpellingOfThePlaces) {
  fs::remove(remote("data/empty"));
  const Report report = json({"pull", "--delete", "cluster:~/data/", local("data")});
  EXPECT_EQ(report.number("files_deleted"), 1);
  EXPECT_TRUE(same_tree(remote("data"), local("data")));
}

TEST_F(Ledger, NoticesALocalEditThatKeptSizeAndTime) {
  const auto mtime = mtime_of(local("data/notes.txt"));
  write_at(local("data/notes.txt"), 0, "SOME");
  set_mtime(local("data/notes.txt"), mtime);
  EXPECT_EQ(json({"push", "data", "cluster:data"}).number("files_copied"), 1);
  EXPECT_TRUE(holds(remote("data/notes.txt"), "SOME notes\n"));
}

TEST_F(Ledger, NoticesARemoteEditWithinTheSameSecond) {
  for (const char* content : {"one", "two", "six"}) {
    write_at(remote("data/live"), 0, content);
    EXPECT_TRUE(exits(0, stage({"pull", "cluster:data", "data"})));
    EXPECT_TRUE(holds(local("data/live"), content));
  }
}

TEST_F(Ledger, OutlivesARunThatSawOnlySomeFiles) {
  EXPECT_TRUE(exits(0, stage({"push", "--exclude", "train/", "data", "cluster:data"})));
  fs::remove(local("data/train/cat.jpg"));
  EXPECT_EQ(json({"push", "--delete", "data", "cluster:data"}).number("files_deleted"), 1);
}

TEST_F(Ledger, MayBeLost) {
  remove_tree(state());
  expect_the_care_of_rsync_update();
}

TEST_F(Ledger, MayBeGarbage) {
  for (const std::string& name : files_in(state())) write_file(state() / name, random_bytes(500));
  expect_the_care_of_rsync_update();
}

TEST_F(Ledger, MayBeCutShort) {
  for (const std::string& name : files_in(state())) {
    fs::resize_file(state() / name, fs::file_size(state() / name) / 2);
  }
  expect_the_care_of_rsync_update();
}

}  // namespace
}  // namespace stage::test
