// A bare `stage push` or `stage pull`.
#include "tests/support/fixtures.hpp"
#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Repeating : public StageTest {
protected:
  Repeating() { make_files(local("proj"), {"a", "b", "c", "sub/d", "x.log"}); }

  /// With no flag at all, not even -F.
  Outcome bare(const fs::path& folder, Arguments arguments) const {
    arguments.insert(arguments.begin(), command({"ls"}).arguments[0]);
    Launch launch = program(std::move(arguments));
    launch.directory = local(folder);
    return run(launch);
  }
};

TEST_F(Repeating, TheLastPairAndFiltersButNothingThatDestroys) {
  start();
  write_file(local("list"), "*.log\n");
  ASSERT_TRUE(exits(0, stage({"push", "proj", "cluster:work/proj"})));
  ASSERT_TRUE(exits(0, stage({"push", "--delete", "--overwrite", "--exclude-from", "list", "proj",
                              "cluster:work/"})));
  ASSERT_TRUE(exits(0, stage({"push", "-n", "proj", "cluster:elsewhere/"})));
  write_file(local("few"), "a\n");
  ASSERT_TRUE(
      exits(0, stage({"push", "--overwrite", "--files-from", "few", "proj", "cluster:work/"})));
  fs::remove(local("proj/b"));
  write_file(remote("work/proj/c"), "edited there");
  for (const char* folder : {"proj", "proj/sub", ""}) {
    const std::string text = std::string("edited from ") + folder;
    for (const char* name : {"a", "x.log"}) write_file(local("proj") / name, text);
    const Outcome outcome = bare(folder, {"push"});
    EXPECT_TRUE(exits(0, outcome));
    EXPECT_TRUE(mentions(outcome.out, "cluster:work/proj"));
    EXPECT_TRUE(holds(remote("work/proj/a"), text));
  }
  EXPECT_TRUE(holds(remote("work/proj/x.log"), "x.log"));
  EXPECT_TRUE(holds(remote("work/proj/c"), "edited there"));
  EXPECT_TRUE(fs::exists(remote("work/proj/b")));
  EXPECT_TRUE(exits(0, bare("proj", {"push", "--delete"})));
  EXPECT_FALSE(fs::exists(remote("work/proj/b")));

  EXPECT_TRUE(exits(0, bare("proj", {"pull"})));
  EXPECT_TRUE(holds(local("proj/c"), "edited there"));
  EXPECT_TRUE(exits(2, bare(home(), {"push"})));
}

TEST_F(Repeating, AMoveIsRepeatedAsACopy) {
  ASSERT_TRUE(exits(0, stage({"push", "--move", "proj", "archive"})));
  write_file(local("proj/next"), "x");
  EXPECT_TRUE(exits(0, bare("proj", {"push"})));
  EXPECT_TRUE(fs::exists(local("proj/next")) && fs::exists(local("archive/next")));
}

TEST_F(Repeating, SeveralAreListedAndAllDoesEachWithOneLogin) {
  const Sshd& server = start({.login = Login::key_then_code});
  answer_prompts_with(Sshd::secret);
  for (const char* copy : {"cluster:one", "cluster:two"})
    ASSERT_TRUE(exits(0, stage({"push", "proj", copy})));
  write_file(local("proj/a"), "edited");
  const Outcome listed = bare("proj", {"push"});
  EXPECT_TRUE(exits(2, listed));
  EXPECT_EQ(lines_of(listed.out).size(), 2U);
  EXPECT_TRUE(holds(remote("one/a"), "a"));
  EXPECT_EQ(Report(bare("proj", {"push", "--all", "--json"})).number("files_copied"), 2);
  EXPECT_EQ(server.answers(), 3);
}

TEST_F(Repeating, AWildcardIsExpandedAgain) {
  start();
  write_file(remote("run/1.out"), "x");
  ASSERT_TRUE(exits(0, stage({"pull", "cluster:run/*.out", "logs/"})));
  write_file(remote("run/2.out"), "x");
  EXPECT_TRUE(exits(0, bare("logs", {"pull"})));
  EXPECT_EQ(files_in(local("logs")), (Names{"1.out", "2.out"}));
}

TEST_F(Repeating, Version1Opens) {
  std::string text = fixture("pair-1.txt");
  for (std::size_t at = 0; (at = text.find("/home/ada/")) != std::string::npos;)
    text.replace(at, 10, local(""));
  write_file(state() / "pairs/0.pair", text);
  EXPECT_TRUE(exits(0, bare("proj", {"push"})));
  EXPECT_EQ(files_in(local("copy")), (Names{"a", "b", "c", "sub/d"}));
  EXPECT_EQ(mode_of(local("copy/a")), 0600U);
  write_file(state() / "pairs/1.pair", "stage-pair\t2\n");
  EXPECT_TRUE(exits(2, bare("proj", {"push"})));
}

}  // namespace
}  // namespace stage::test
