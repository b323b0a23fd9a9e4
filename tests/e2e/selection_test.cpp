#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

using namespace std::string_literals;

class Selecting : public RouteTest {
protected:
  Selecting() {
    make_files(source(), {"a.pt", "a.log", "cache/b.pt", "run/c.pt", "run/c.log", "run/cache"});
  }

  Names copied_with(Arguments flags) const {
    remove_tree(destination());
    EXPECT_TRUE(exits(0, copy(std::move(flags))));
    return files_in(destination());
  }
};

INSTANTIATE_TEST_SUITE_P(By, Selecting, testing::Values(Route::push, Route::pull), route_name);

TEST_P(Selecting, IgnoreFilesHoldForTheirFolderAndBelow) {
  write_file(source(".stageignore"), "# a comment\n*.log\ncache/\n/c.pt\n");
  write_file(source("run/.stageignore"), "!c.log\na.pt\n");
  EXPECT_EQ(copied_with({}), (Names{".stageignore", "a.pt", "run/.stageignore", "run/c.log",
                                    "run/c.pt", "run/cache"}));
  EXPECT_TRUE(exits(0, json(between("verify"))));
}

TEST_P(Selecting, AnIgnoreFileFromWindowsOrWithTrailingSpacesActsLikeACleanOne) {
  for (const char* rules : {"*.log\ncache/\n", "*.log\r\ncache/\r\n", "*.log  \ncache/ ",
                            "\xef\xbb\xbf*.log \r\ncache/"}) {
    write_file(source(".stageignore"), rules);
    EXPECT_EQ(copied_with({}), (Names{".stageignore", "a.pt", "run/c.pt", "run/cache"})) << rules;
  }
}

TEST_P(Selecting, FlagsOutrankIgnoreFiles) {
  write_file(source(".stageignore"), "*.log\n!*.pt\n");
  EXPECT_EQ(copied_with({"--exclude", "*.pt", "--include", "a.log"}),
            (Names{".stageignore", "a.log", "run/cache"}));
}

TEST_P(Selecting, IncludeWinsInEitherOrderButNotInsideAnExcludedFolder) {
  const Names checkpoints{"a.pt", "cache/b.pt", "run/c.pt"};
  EXPECT_EQ(copied_with({"--exclude", "*", "--include", "*/", "--include", "*.pt"}), checkpoints);
  EXPECT_EQ(copied_with({"--include", "*.pt", "--include", "*/", "--exclude", "*"}), checkpoints);
  EXPECT_EQ(copied_with({"--exclude", "*", "--include", "*.pt"}), Names{"a.pt"});
  EXPECT_EQ(copied_with({"--include", "*.pt"}), files_in(source()));
}

TEST_P(Selecting, AnExcludedFolderIsNotEntered) {
  set_mode(source("cache"), 0);
  EXPECT_EQ(copied_with({"--exclude", "/cache", "--exclude", "**/*.log"}),
            (Names{"a.pt", "run/c.pt", "run/cache"}));
}

TEST_P(Selecting, FilesFromTakesFilesAndWholeFolders) {
  write_file(local("list"), "run/c.pt\n./cache/\n\n");
  EXPECT_EQ(copied_with({"--files-from", "list"}), (Names{"cache/b.pt", "run/c.pt"}));
  EXPECT_TRUE(exits(0, json(between("verify", {"--files-from", "list"}))));
}

TEST_P(Selecting, FilesFromReadsAListAsPeopleSaveIt) {
  write_file(local("list"), "\xEF\xBB\xBFrun/c.pt  \r\n \r\ncache/\t\r\n");
  EXPECT_EQ(copied_with({"--files-from", "list"}), (Names{"cache/b.pt", "run/c.pt"}));
}

TEST_P(Selecting, FilesFromReadsNulEndedNamesFromStandardInput) {
  make_files(source(), {"new\nline", "*.pt"});
  Launch launch = command(transfer({"--files-from", "-", "-0"}));
  launch.input = "new\nline\0*.pt\0"s;
  EXPECT_TRUE(exits(0, run(launch)));
  EXPECT_EQ(files_in(destination()), (Names{"*.pt", "new\nline"}));
}

TEST_P(Selecting, AListedFileThatIsAbsentIsNamed) {
  write_file(local("list"), "a.pt\nrun/absent\n");
  const Outcome outcome = stage(transfer({"--files-from", "list"}));
  EXPECT_TRUE(exits(1, outcome));
  EXPECT_TRUE(mentions(outcome.err, "run/absent"));
  EXPECT_EQ(files_in(destination()), Names{"a.pt"});
}

TEST_P(Selecting, AListCannotLeaveTheSource) {
  write_file(source("../outside"), "outside");
  write_file(local("list"), "../outside\n");
  EXPECT_TRUE(exits(2, copy({"--files-from", "list"})));
  EXPECT_EQ(files_in(destination()), Names{});
}

TEST_P(Selecting, UnlistedFilesAreNotDeleted) {
  ASSERT_TRUE(exits(0, copy()));
  write_file(local("list"), "a.pt\n");
  EXPECT_TRUE(exits(0, copy({"--files-from", "list", "--delete-unknown", "--force"})));
  EXPECT_TRUE(same_tree(source(), destination()));
}

}  // namespace
}  // namespace stage::test
