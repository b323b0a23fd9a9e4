// `--watch`.
#include <csignal>
#include <fstream>

#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Watching : public StageTest {
protected:
  Watching() { make_files(local("proj"), {"a", "b", "c", "sub/d"}); }

  Process& watch(Arguments arguments) {
    arguments.insert(arguments.begin() + 1, "--watch");
    EXPECT_TRUE(process_.emplace(command(std::move(arguments))).shows("Watching"));
    return *process_;
  }
  /// Well before the look at everything, which comes after a minute.
  [[nodiscard]] static bool arrives(const fs::path& file, const std::string& content) {
    return eventually([&] { return read_file(file) == content; }, std::chrono::seconds{30});
  }
  [[nodiscard]] bool is_sent(const std::string& name, const std::string& content) const {
    fs::create_directories(local("proj" / fs::path(name)).parent_path());
    std::ofstream(local("proj") / name) << content;
    return arrives(remote("proj") / name, content);
  }
  Outcome stop() {
    process_->signal(SIGINT);
    return process_->wait();
  }

  std::optional<Process> process_;
};

TEST_F(Watching, SendsEachSaveOnOneLogin) {
  start({.login = Login::key_then_code});
  answer_prompts_with(Sshd::secret);
  watch({"push", "--exclude", "*.log", "proj", "cluster:"});
  for (const char* name : {".a.swp", "a~", "#a#", "x.log", ".git/index.lock"})
    write_file(local("proj") / name, "x");
  for (const char* content : {"one", "two", "six"}) EXPECT_TRUE(is_sent("sub/d", content));
  EXPECT_TRUE(is_sent("new/deep/e", "in a new folder"));
  fs::rename(local("proj/new"), local("proj/renamed"));
  EXPECT_TRUE(is_sent("renamed/deep/e", "in a renamed folder"));
  write_file(local("saved"), "by a rename");
  fs::rename(local("saved"), local("proj/a"));
  EXPECT_TRUE(arrives(remote("proj/a"), "by a rename"));
  for (const char* target : {"a", "b"}) {
    fs::create_symlink(target, local("link"));
    fs::rename(local("link"), local("proj/latest"));
    EXPECT_TRUE(arrives(remote("proj/latest"), read_file(local("proj") / target)));
  }
  std::ofstream open(local("proj/b"), std::ios::app);
  open << ", and never closed" << std::flush;
  EXPECT_TRUE(arrives(remote("proj/b"), "b, and never closed"));
  EXPECT_TRUE(exits(130, stop()));
  EXPECT_EQ(files_in(remote("proj")),
            (Names{"a", "b", "c", "latest", "new/deep/e", "renamed/deep/e", "sub/d"}));
  EXPECT_EQ(prompts().size(), 1U);
}

TEST_F(Watching, KeepsTheRulesOfAPush) {
  start();
  Process& process = watch({"push", "--delete", "proj", "cluster:"});
  write_file(remote("proj/a"), "edited there");
  write_file(local("proj/a"), "edited here");
  fs::remove(local("proj/b"));
  EXPECT_TRUE(eventually([&] { return !fs::exists(remote("proj/b")); }));
  EXPECT_TRUE(is_sent(".stageignore", "c\n"));
  write_file(local("proj/c"), "now ignored");
  EXPECT_TRUE(is_sent("sub/d", "still watched"));
  EXPECT_TRUE(holds(remote("proj/a"), "edited there"));
  EXPECT_TRUE(holds(remote("proj/c"), "c"));

  fs::rename(local("proj/sub"), local("away"));
  for (const char* name : {".stageignore", "a", "c"}) fs::remove(local("proj") / name);
  const Outcome outcome = process.wait();
  EXPECT_TRUE(exits(4, outcome));
  EXPECT_EQ(occurrences(outcome.err, "conflict at a"), 1);
}

TEST_F(Watching, ComesBackAfterALinkThatDiedInSilence) {
  Sshd& server = start({.relayed = true});
  watch({"push", "--timeout", "2", "proj", "cluster:"});
  server.relay().freeze();
  EXPECT_TRUE(is_sent("a", "after the sleep"));
  server.relay().cut();
  EXPECT_TRUE(is_sent("a", "after the cut"));
}

TEST_F(Watching, AsksForASecondFactorAgainOnlyWhenSomethingIsSaved) {
  Sshd& server = start({.login = Login::key_then_code, .relayed = true});
  answer_prompts_with(Sshd::secret);
  Process& process = watch({"push", "proj", "cluster:"});
  server.relay().cut();
  EXPECT_FALSE(eventually([&] { return prompts().size() > 1; }, std::chrono::seconds{2}));
  EXPECT_TRUE(is_sent("a", "back at work"));
  EXPECT_EQ(prompts().size(), 2U);

  answer_prompts_with("wrong");
  server.relay().cut();
  write_file(local("proj/a"), "never sent");
  EXPECT_TRUE(exits(3, process.wait()));
  EXPECT_EQ(server.answers(), 3);
}

TEST_F(Watching, APullFollowsLogsThatGrowOrAppear) {
  start({.sftp_only = true});
  Process process{on_terminal({"pull", "--watch", "cluster:run/*.out", "logs/"})};
  ASSERT_TRUE(process.shows("waiting"));
  write_file(remote("run/1.out"), "first\n");
  ASSERT_TRUE(process.shows("Watching"));
  append_file(remote("run/1.out"), "second\n");
  EXPECT_TRUE(arrives(local("logs/1.out"), "first\nsecond\n"));
  write_file(remote("run/2.out"), "another\n");
  EXPECT_TRUE(arrives(local("logs/2.out"), "another\n"));
}

TEST_F(Watching, IsRefusedWhereItCouldNotEnd) {
  for (const char* flag : {"--move", "-n", "--pack"})
    EXPECT_TRUE(exits(2, stage({"push", "--watch", flag, "proj", "copy"})));
  EXPECT_TRUE(mentions(
      stage({"schedule", "add", "x", "--at", "02:00", "--", "push", "--watch", "proj", "copy"}).err,
      "never end"));
  EXPECT_FALSE(fs::exists(local("copy")));
}

}  // namespace
}  // namespace stage::test
