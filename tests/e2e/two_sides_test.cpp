// Files that are changed on either side, and folders that no ledger knows.
#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class TwoSides : public RouteTest {
protected:
  TwoSides() { make_files(source(), {"a", "b", "sub/c", "sub/d"}); }

  /// As rsync would have left it.
  void copy_by_other_means() const { run_or_throw(program({"cp", "-a", source(), destination()})); }
  Report copy_back() const {
    Arguments arguments = between("pull");
    std::swap(arguments[1], arguments[2]);
    return json(arguments);
  }
  std::string git(const fs::path& folder, Arguments arguments) const {
    arguments.insert(arguments.begin(),
                     {"git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.org"});
    return run_or_throw(program(std::move(arguments)));
  }
  /// Runs the command that the advice has in backquotes and that starts so.
  Outcome follow(const std::string& advice, const std::string& start) const {
    const std::size_t from = advice.find('`' + start) + 1;
    const std::string line = advice.substr(from, advice.find('`', from) - from);
    return run(
        program({"sh", "-c", R"(stage() { "$0" "$@"; }; )" + line, command({"ls"}).arguments[0]}));
  }
};

INSTANTIATE_TEST_SUITE_P(By, TwoSides, testing::Values(Route::push, Route::pull), route_name);

TEST_P(TwoSides, AChangeOnOneSideIsNoConflict) {
  ASSERT_TRUE(exits(0, copy()));
  write_file(source("a"), "edited here");
  write_file(destination("b"), "edited there");
  write_file(destination("sub/c"), "SUB/C");
  // Saved again, with nothing changed.
  write_file(source("sub/c"), "sub/c");
  const Report report = copy();
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.problems("kept"), (Names{"b", "sub/c"}));
  EXPECT_TRUE(mentions(report.err, "kept b"));
  EXPECT_TRUE(exits(0, json(between("diff"))));
  EXPECT_EQ(json(between("verify")).problems("differs"), (Names{"b", "sub/c"}));
  EXPECT_TRUE(exits(0, copy_back()));
  EXPECT_TRUE(holds(source("b"), "edited there"));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(TwoSides, NorIsItAfterAPartWentTheOtherWay) {
  ASSERT_TRUE(exits(0, copy()));
  write_file(destination("sub/c"), "the job's second line");
  ASSERT_TRUE(exits(0, stage({"pull", transfer()[2] + "/sub", transfer()[1] + "/"})));
  write_file(destination("sub/c"), "and the job's third line");
  const Report report = copy();
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.problems("kept"), Names{"sub/c"});
}

TEST_P(TwoSides, TheAdviceSettlesAFolderInAFilesPlace) {
  ASSERT_TRUE(exits(0, copy()));
  fs::remove(source("a"));
  write_file(source("a/inner"), "x");
  write_file(destination("b"), "edited there");
  const Report report = copy();
  const std::string advice = report.text(report.find("problems", "a") + "message");
  EXPECT_TRUE(exits(0, follow(advice, "printf")));
  EXPECT_TRUE(holds(destination("a/inner"), "x"));
  EXPECT_TRUE(holds(destination("b"), "edited there"));
}

TEST_P(TwoSides, AMoveLeavesWhatChangedThere) {
  ASSERT_TRUE(exits(0, copy()));
  write_file(destination("b"), "edited there");
  EXPECT_TRUE(exits(1, copy({"--move"})));
  EXPECT_EQ(files_in(source()), Names{"b"});
}

TEST_P(TwoSides, WhatWasEmptiedOrChangedUnderItsOldTimeIsAConflict) {
  ASSERT_TRUE(exits(0, copy()));
  write_file(destination("a"), "");
  write_file(destination("b"), "cut or grown");
  set_mtime(destination("b"), mtime_of(source("b")));
  EXPECT_EQ(copy().problems("conflict"), (Names{"a", "b"}));
}

TEST_P(TwoSides, TheAdviceShowsAndSettlesOneConflictAlone) {
  const std::string name = "sub/it's $x.py";
  write_file(source(name), "same\n");
  ASSERT_TRUE(exits(0, copy()));
  write_file(source(name), "same\nours\n");
  write_file(destination(name), "same\ntheirs \x1b[2J\n");
  write_file(destination("b"), "edited there");
  const Report report = copy();
  const std::string advice = report.text(report.find("problems", name) + "message");
  const Outcome shown = follow(advice, "stage diff");
  EXPECT_TRUE(mentions(shown.out, "\n+ours\n"));
  EXPECT_TRUE(mentions(shown.out, "-theirs"));
  EXPECT_FALSE(mentions(shown.out, "\x1b"));
  EXPECT_FALSE(mentions(shown.out + shown.err, "stage diff"));
  EXPECT_TRUE(exits(0, follow(advice, "stage p")));
  EXPECT_TRUE(holds(destination(name), "same\nours\n"));
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(holds(destination("b"), "edited there"));
}

TEST_P(TwoSides, AChmodThereStays) {
  ASSERT_TRUE(exits(0, copy()));
  set_mode(destination("a"), 0600);
  set_mode(destination("sub"), 0700);
  ASSERT_TRUE(exits(0, copy()));
  write_file(source("a"), "edited");
  write_file(source("sub/new"), "new");
  set_mode(source("a"), 0755);
  set_mode(source("b"), 0755);
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_EQ(mode_of(destination("a")), 0700U);
  EXPECT_EQ(mode_of(destination("b")), 0755U);
  EXPECT_EQ(mode_of(destination("sub")), 0700U);
  remove_tree(state());
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_EQ(mode_of(destination("a")), 0700U);
  EXPECT_EQ(mode_of(destination("sub")), 0700U);
}

TEST_P(TwoSides, GitStatusThereHarmsNothing) {
  for (const Arguments& arguments :
       {Arguments{"init"}, Arguments{"add", "."}, Arguments{"commit", "-m", "one"}})
    git(source(), arguments);
  for (const std::string version : {"2", "4"}) {
    git(source(), {"update-index", "--index-version", version});
    ASSERT_TRUE(exits(0, copy()));
    ASSERT_EQ(git(destination(), {"status", "--short"}), "");
    ASSERT_NE(read_file(source(".git/index")), read_file(destination(".git/index")));
    EXPECT_TRUE(exits(0, json(between("verify"))));
    write_file(source("a"), "edit " + version);
    git(source(), {"commit", "-am", "another"});
    const Report report = copy();
    EXPECT_TRUE(exits(0, report));
    EXPECT_EQ(report.problems("kept"), Names{});
    EXPECT_EQ(git(destination(), {"status", "--short"}), "");
  }
  write_file(destination("staged"), "there");
  git(destination(), {"add", "staged"});
  write_file(source("a"), "edit 4");
  git(source(), {"status"});
  EXPECT_EQ(copy().problems("kept"), Names{".git/index"});
  EXPECT_EQ(git(destination(), {"status", "--short"}), "A  staged\n");
}

TEST_P(TwoSides, InAnEvidentCopyAnOlderFileIsReplaced) {
  copy_by_other_means();
  write_file(source("a"), "edited since");
  write_file(source("b"), "b");
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(TwoSides, ElsewhereItIsAConflict) {
  write_file(destination("a"), "theirs, and older");
  make_files(destination(), {"b", "other"});
  write_file(source("a"), "ours");
  const Arguments into = {"push", transfer()[1] + "/.", transfer()[2] + "/"};
  // By the second run, most of its files are the source's.
  for (int pass = 0; pass < 2; ++pass) EXPECT_EQ(json(into).problems("conflict"), Names{"a"});
  EXPECT_TRUE(holds(destination("a"), "theirs, and older"));
}

TEST_P(TwoSides, ANameThatBothSidesMadeSinceTheLastRunIsAConflict) {
  ASSERT_TRUE(exits(0, copy()));
  append_file(destination("notes"), "theirs");
  append_file(source("notes"), "ours, and later");
  set_mtime(source("notes"), mtime_of(destination("notes")) + 1);
  EXPECT_EQ(copy().problems("conflict"), Names{"notes"});
}

TEST_P(TwoSides, AFileThatCameFromAnotherSourceIsAConflict) {
  const std::string other = local("other");
  run_or_throw(program({"cp", "-a", source(), other}));
  ASSERT_TRUE(exits(0, stage({"push", other, transfer()[2]})));
  write_file(source("a"), "another run's");
  EXPECT_EQ(copy().problems("conflict"), Names{"a"});
}

TEST_P(TwoSides, NothingIsSpilled) {
  write_file(destination("colleague/deep/file"), "theirs");
  for (const Arguments& flags : {Arguments{}, Arguments{"-n"},
                                 Arguments{"--delete-unknown", "--force"}, Arguments{"--pack"}}) {
    const Report report = copy(flags);
    EXPECT_TRUE(exits(4, report));
    EXPECT_TRUE(mentions(report.err, transfer()[1] + ' ' + transfer()[2] + "/ "));
    EXPECT_TRUE(mentions(report.err, transfer()[1] + "/. " + transfer()[2] + "/ "));
    ASSERT_EQ(files_in(destination()), Names{"colleague/deep/file"});
  }
  EXPECT_TRUE(exits(0, copy({"--overwrite"})));
  write_file(destination("more"), "theirs");
  EXPECT_TRUE(exits(0, copy()));
}

TEST_P(TwoSides, EmptyFoldersAreNoObstacle) {
  fs::create_directories(destination("logs/old"));
  EXPECT_TRUE(exits(0, copy()));
}

TEST_P(TwoSides, ADatedCopyOfHardLinksKeepsItsModeAndTime) {
  ASSERT_TRUE(exits(0, copy()));
  run_or_throw(program({"cp", "-al", destination(), local("monday")}));
  run_or_throw(program({"cp", "-a", destination(), local("as it was")}));
  set_mode(source("a"), 0600);
  for (const char* name : {"b", "sub/c"}) set_mtime(source(name), 1'000'000'000);
  EXPECT_TRUE(exits(0, stage({"push", transfer()[1] + "/b", transfer()[2] + "/"})));
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(same_tree(source(), destination()));
  EXPECT_TRUE(same_tree(local("as it was"), local("monday")));
}

TEST_P(TwoSides, AMarkerWaitsForTheRestOfItsFolder) {
  make_files(source(), {"_SUCCESS", "sub/all.done", "fine/CopyComplete.txt", "mine.ok"});
  write_file(config_file(), "markers = ['*.ok']\n");
  set_mode(source("sub/c"), 0);
  EXPECT_EQ(copy().problems("failed"), (Names{"_SUCCESS", "mine.ok", "sub/all.done", "sub/c"}));
  EXPECT_EQ(files_in(destination()), (Names{"a", "b", "fine/CopyComplete.txt", "sub/d"}));
  set_mode(source("sub/c"), 0644);
  write_file(source("z-large"), random_bytes(4 * mib));
  EXPECT_EQ(copy({"--max-size", "1M", "--exclude", "sub"}).problems("skipped"),
            (Names{"_SUCCESS", "mine.ok"}));
  const Outcome outcome = stage(transfer({"-v"}));
  EXPECT_TRUE(exits(0, outcome));
  const std::string said = outcome.out + outcome.err;
  EXPECT_LT(said.find("z-large"), said.find("sub/all.done"));
  EXPECT_LT(said.find("sub/all.done"), said.find("_SUCCESS"));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(TwoSides, AMoveLeavesAFileThatIsOpenForWriting) {
  Process writer(program(
      {"sh", "-c", R"(exec 3>>"$0" 4<"$1"; echo open; exec sleep 100)", source("a"), source("b")}));
  ASSERT_TRUE(writer.shows("open"));
  EXPECT_EQ(copy({"--move"}).problems("failed"), Names{"a"});
  EXPECT_EQ(files_in(source()), Names{"a"});
}

}  // namespace
}  // namespace stage::test
