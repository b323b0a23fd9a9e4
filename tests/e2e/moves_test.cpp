// `push --move`.
#include "tests/support/backup_test.hpp"

namespace stage::test {
namespace {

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
  EXPECT_TRUE(exits(1, json({"push", "--move", "--exclude", "excluded", transfer()[1] + "/.",
                             transfer()[2] + "/"})));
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

TEST_F(MovingInPlace, TheMarkHoldsFromAnotherAddressOfTheCluster) {
  start();
  start({.alias = "transfer"});
  const std::string there = ":" + remote("copy").string();
  make_files(data(), {"result", "stays"});
  ASSERT_TRUE(exits(0, stage({"push", "data", "transfer" + there})));
  ASSERT_TRUE(exits(0, stage({"push", "--move", "--exclude", "stays", "data", "cluster" + there})));
  EXPECT_TRUE(exits(0, stage({"push", "--delete", "--force", "data", "transfer" + there})));
  write_file(data("result"), "the next job's output");
  EXPECT_EQ(json({"push", "data", "transfer" + there}).problems("conflict"), Names{"result"});
  EXPECT_TRUE(holds(remote("copy/result"), "result"));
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
