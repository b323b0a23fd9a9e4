#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Tree : public RouteTest {};

INSTANTIATE_TEST_SUITE_P(By, Tree, testing::Values(Route::push, Route::pull, Route::local),
                         route_name);

// A group of the user's that new files do not get anyway, if there is one.
gid_t second_group() {
  std::vector<gid_t> groups(getgroups(0, nullptr));
  groups.resize(getgroups(static_cast<int>(groups.size()), groups.data()));
  for (const gid_t group : groups) {
    if (group != getegid()) return group;
  }
  return getegid();
}

void make_project_folder(const fs::path& path) {
  fs::create_directory(path);
  ASSERT_EQ(chown(path.c_str(), geteuid(), second_group()), 0);
  set_mode(path, 02770);
}

TEST_P(Tree, KeepsContentTimesModesLinksAndEmptyFolders) {
  make_dataset(source());
  set_mode(source("notes.txt"), 0666);
  set_mode(source("empty"), 0400);
  set_mtime(source("train"), 1'400'000'000);
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(same_tree(source(), destination()));
  EXPECT_EQ(mtime_of(destination("train")), 1'400'000'000);

  const Report again = copy();
  EXPECT_EQ(again.number("files_unchanged"), dataset_files);
  EXPECT_EQ(again.number("files_updated"), 0);
}

TEST_P(Tree, SizesAroundEveryBoundaryArriveIntact) {
  for (const std::int64_t boundary : {std::int64_t{1}, 32 * kib, 255 * kib, 256 * kib, 8 * mib}) {
    for (const std::int64_t size : {boundary - 1, boundary, boundary + 1}) {
      write_file(source(std::to_string(size)), random_bytes(size, size));
    }
  }
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(same_tree(source(), destination()));
  EXPECT_EQ(copy().number("files_copied"), 0);
}

TEST_P(Tree, TimesBefore1970AndAfter2038AreNotSentAgain) {
  make_files(source(), {"ancient", "future"});
  set_mtime(source("ancient"), -100'000);
  set_mtime(source("future"), 2'200'000'000);
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(holds(destination("ancient"), "ancient"));
  EXPECT_EQ(mtime_of(destination("future")), 2'200'000'000);
  // A server wraps such a time before a pull can see it.
  if (GetParam() != Route::pull) {
    EXPECT_EQ(mtime_of(destination("ancient")), GetParam() == Route::push ? 0 : -100'000);
  }

  const Report again = copy();
  EXPECT_TRUE(exits(0, again));
  EXPECT_EQ(again.number("files_unchanged"), 2);
  EXPECT_EQ(again.number("files_updated"), 0);
}

TEST_P(Tree, LinksThatDangleLoopOrAreAbsoluteKeepTheirText) {
  fs::create_symlink("nowhere//./", source("dangling"));
  fs::create_symlink(home(), source("absolute"));
  fs::create_symlink("self", source("self"));
  fs::create_symlink(".", source("loop"));
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(same_tree(source(), destination()));

  fs::remove(source("self"));
  fs::create_symlink("loop", source("self"));
  EXPECT_EQ(copy().number("files_copied"), 1);
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Tree, FollowingLinksCopiesTargetsAndReportsLoops) {
  make_files(source(), {"real/file"});
  fs::create_symlink("real/file", source("to-file"));
  fs::create_symlink("real", source("to-folder"));
  EXPECT_TRUE(exits(0, copy({"--follow-links"})));
  EXPECT_FALSE(fs::is_symlink(destination("to-file")));
  EXPECT_TRUE(holds(destination("to-file"), "real/file"));

  fs::create_symlink(".", source("loop"));
  fs::create_symlink("nowhere", source("dangling"));
  const Report report = copy({"-L"});
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), (Names{"dangling", "loop"}));
  EXPECT_EQ(files_in(destination()), (Names{"real/file", "to-file", "to-folder/file"}));
}

TEST_P(Tree, SpecialFilesAreSkippedAndNamed) {
  make_files(source(), {"file"});
  ASSERT_EQ(mkfifo(source("fifo").c_str(), 0644), 0);
  ASSERT_EQ(mknod(source("socket").c_str(), S_IFSOCK | 0644, 0), 0);
  // Only root can make a device, so this one is reached through a link.
  fs::create_symlink("/dev/null", source("device"));
  const Report report = copy({"-L"});
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.problems("skipped"), (Names{"device", "fifo", "socket"}));
  EXPECT_EQ(report.number("files_skipped"), 3);
  EXPECT_EQ(files_in(destination()), Names{"file"});
  EXPECT_EQ(copy().problems("skipped"), (Names{"fifo", "socket"}));
}

TEST_P(Tree, AReadOnlyFolderIsFilledAndUpdated) {
  make_files(source(), {"box/changed", "box/dropped", "box/inner/kept", "other"});
  set_mode(source("box/inner"), 0555);
  set_mode(source("box"), 0555);
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(same_tree(source(), destination()));

  set_mode(source("box"), 0755);
  write_file(source("box/changed"), "a new version");
  make_files(source(), {"box/added/file"});
  fs::remove(source("box/dropped"));
  set_mode(source("box"), 0555);
  EXPECT_TRUE(exits(0, copy({"--delete"})));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Tree, AProjectFolderPassesOnItsGroup) {
  make_dataset(source());
  make_project_folder(destination());
  for (int pass = 0; pass < 2; ++pass) {
    const Report report = copy();
    EXPECT_TRUE(exits(0, report));
    EXPECT_EQ(report.number("files_updated"), 0);
    EXPECT_EQ(mode_of(destination()), 02770U);
    EXPECT_EQ(mode_of(destination("train")), 02775U);
    EXPECT_EQ(mode_of(destination("train/deep")), 02750U);
    EXPECT_EQ(mode_of(destination("train/cat.jpg")), 0600U);
    EXPECT_EQ(mode_of(destination("run.sh")), 0775U);
    EXPECT_EQ(group_of(destination("train/deep/weights.pt")), second_group());
  }
}

TEST_P(Tree, ChmodReplacesTheProjectRule) {
  make_dataset(source());
  make_project_folder(destination());
  EXPECT_TRUE(exits(0, copy({"--chmod", "D750,F640"})));
  EXPECT_EQ(mode_of(destination("train")), 02750U);
  EXPECT_EQ(mode_of(destination("run.sh")), 0640U);
  EXPECT_TRUE(exits(0, copy({"--chmod", "g+rX,o-rwx"})));
  EXPECT_EQ(mode_of(destination("run.sh")), 0750U);
  EXPECT_EQ(mode_of(destination("train/cat.jpg")), 0640U);
}

TEST_P(Tree, SetuidIsDroppedAndAnExistingRootKeepsItsMode) {
  make_files(source(), {"tool"});
  set_mode(source("tool"), 06755);
  fs::create_directory(destination());
  set_mode(destination(), 0700);
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_EQ(mode_of(destination("tool")), 0755U);
  EXPECT_EQ(mode_of(destination()), 0700U);
}

class WholeTree : public StageTest {
protected:
  void expect_round_trip(const std::string& tree) {
    start();
    ASSERT_TRUE(exits(0, stage({"push", tree, "cluster:copy"})));
    EXPECT_TRUE(exits(0, run(program({"diff", "-r", "--no-dereference", tree, remote("copy")}))));
    ASSERT_TRUE(exits(0, stage({"pull", "cluster:copy", "back"})));
    EXPECT_TRUE(exits(0, run(program({"diff", "-r", "--no-dereference", tree, "back"}))));
    EXPECT_TRUE(exits(0, stage({"verify", tree, "cluster:copy"})));
    EXPECT_EQ(json({"push", tree, "cluster:copy"}).number("files_copied"), 0);
  }
};

TEST_F(WholeTree, UsrIncludeRoundTrips) { expect_round_trip("/usr/include"); }

TEST_F(WholeTree, ZoneinfoRoundTrips) { expect_round_trip("/usr/share/zoneinfo"); }

TEST_F(WholeTree, ThousandsOfFilesFitInFewDescriptors) {
  start({.startup = "ulimit -n 1024"});
  make_many_files(local("data"), 5000, 100);
  for (const Arguments& arguments :
       {Arguments{"push", "data", "cluster:data"}, Arguments{"pull", "cluster:data", "back"}}) {
    Launch launch = command(arguments);
    launch.arguments.insert(launch.arguments.begin(),
                            {"sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh"});
    EXPECT_TRUE(exits(0, run(launch)));
  }
  EXPECT_TRUE(same_tree(local("data"), local("back")));
}

TEST_F(WholeTree, ANewFolderInAProjectFolderKeepsTheSetgidBit) {
  start();
  make_dataset(local("data"));
  make_project_folder(remote("project"));
  EXPECT_TRUE(exits(0, stage({"push", "data", "cluster:project/runs/"})));
  EXPECT_EQ(mode_of(remote("project/runs/data")), 02775U);
  EXPECT_EQ(group_of(remote("project/runs/data/train/cat.jpg")), second_group());
}

TEST_F(WholeTree, ARefusedTimeOrModeIsOnlyANote) {
  start({.faults = SftpFaults{.refuse_setstat = true}});
  make_dataset(local("data"));
  const Report report = json({"push", "data", "cluster:"});
  EXPECT_TRUE(exits(0, report));
  EXPECT_TRUE(report.has("notes/0")) << report;
  EXPECT_TRUE(holds(remote("data/notes.txt"), "some notes\n"));
  const Report again = json({"push", "data", "cluster:"});
  EXPECT_TRUE(exits(0, again));
  EXPECT_EQ(again.number("bytes_sent"), 0);
}

// Holes with a few marks, which the server stores as holes too. An offset that wrapped at 31 or 32
// bits would misplace a mark.
TEST_F(WholeTree, FilesPastTwoAndFourGibibytesArriveIntact) {
  start({.faults = SftpFaults{.sparse = true}});
  for (const std::int64_t boundary : {2 * gib, 4 * gib}) {
    const fs::path file = local("data") / std::to_string(boundary);
    write_at(file, 0, "head of the file");
    write_at(file, boundary - 6, "across the boundary");
    set_mtime(file, 1'500'000'000);
  }
  Process push{command({"push", "data", "cluster:"})};
  ASSERT_TRUE(exits(0, push.wait(std::chrono::minutes{8})));
  for (const std::int64_t boundary : {2 * gib, 4 * gib}) {
    const fs::path file = remote("data") / std::to_string(boundary);
    EXPECT_EQ(read_at(file, 0, 16), "head of the file");
    EXPECT_EQ(read_at(file, boundary - 6, 100), "across the boundary");
  }
  EXPECT_EQ(json({"push", "data", "cluster:"}).number("files_unchanged"), 2);
  EXPECT_EQ(json({"pull", "cluster:data", "data"}).number("files_unchanged"), 2);
}

}  // namespace
}  // namespace stage::test
