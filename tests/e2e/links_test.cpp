// Links that lead out of the source, or into it by an absolute path.
#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Links : public RouteTest {
protected:
  Links() {
    make_files(source(), {"real", "sub/file"});
    make_files(outside(), {"blob", "tree/inner"});
    fs::create_symlink("../../outside/blob", source("sub/weights"));
    fs::create_symlink(outside() / "tree", source("dataset"));
    fs::create_symlink("../blob", outside() / "tree/climbs");
    fs::create_symlink("inner", outside() / "tree/stays");
    fs::create_symlink("/usr/bin/env", source("system"));
    fs::create_symlink("../real", source("sub/near"));
    fs::create_symlink(source("real"), source("sub/absolute"));
  }

  fs::path outside() const { return source().parent_path().parent_path() / "outside"; }
};

INSTANTIATE_TEST_SUITE_P(By, Links, testing::Values(Route::push, Route::pull), route_name);

TEST_P(Links, ThoseThatLeadOutAreNamedEachTime) {
  for (const Arguments& arguments :
       {transfer(), transfer(), Arguments{"backup", transfer()[1], "backup"}}) {
    const Report report = json(arguments);
    EXPECT_TRUE(exits(0, report));
    EXPECT_EQ(report.problems("outside"), (Names{"dataset", "sub/weights"}));
    EXPECT_TRUE(mentions(report.err, "--copy-unsafe-links"));
  }
  EXPECT_TRUE(same_tree(source(), destination()));
  EXPECT_EQ(json({"restore", "backup", "restored"}).problems("outside"), Names{});
}

TEST_P(Links, JustTheseCanBeFollowed) {
  ASSERT_TRUE(exits(0, copy()));
  EXPECT_TRUE(exits(0, copy({"--copy-unsafe-links"})));
  EXPECT_TRUE(exits(0, stage({"backup", "--copy-unsafe-links", transfer()[1], "backup"})));
  EXPECT_TRUE(exits(0, stage({"restore", "backup", "restored"})));
  remove_tree(outside());
  for (const fs::path& copy : {destination(), local("restored")}) {
    for (const char* name : {"sub/weights", "dataset/climbs"})
      EXPECT_TRUE(holds(copy / name, "blob"));
    EXPECT_TRUE(holds(copy / "dataset/stays", "tree/inner"));
    for (const char* name : {"system", "sub/near", "sub/absolute", "dataset/stays"})
      EXPECT_TRUE(fs::is_symlink(copy / name)) << name;
  }
}

TEST_P(Links, OneThatLeadsAboveItselfIsNotFollowedForEver) {
  fs::create_symlink(".", outside() / "tree/self");
  fs::create_symlink(outside() / "tree", outside() / "tree/loop");
  EXPECT_EQ(copy({"--copy-unsafe-links"}).problems("failed"), Names{"dataset/loop"});
}

TEST_P(Links, AnAbsoluteOneIntoTheTreeStillWorksAfterAMove) {
  fs::create_symlink(source(), outside() / "alias");
  fs::create_symlink(outside() / "alias/sub/file", source("by-alias"));
  ASSERT_TRUE(exits(0, copy()));
  EXPECT_TRUE(exits(0, copy({"--move"})));
  EXPECT_EQ(files_in(source()), Names{});
  EXPECT_EQ(fs::read_symlink(destination("sub/absolute")), "../real");
  EXPECT_TRUE(holds(destination("by-alias"), "sub/file"));
}

TEST_P(Links, TheIgnoreFileMayBeOne) {
  write_file(source(".gitignore"), "real\n");
  fs::create_symlink(".gitignore", source(".stageignore"));
  EXPECT_TRUE(exits(0, copy()));
  fs::remove(source(".gitignore"));
  EXPECT_TRUE(mentions(copy().err, "link to nothing"));
  EXPECT_FALSE(fs::exists(destination("real")));
  EXPECT_TRUE(exits(0, copy({"--exclude", ".stageignore"})));
  EXPECT_TRUE(fs::exists(destination("real")));
}

}  // namespace
}  // namespace stage::test
