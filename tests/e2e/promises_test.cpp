#include <csignal>

#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Promise : public RouteTest {
protected:
  int files_that_match_the_source() const {
    int count = 0;
    for (const std::string& name : files_in(source())) {
      count +=
          fs::exists(destination(name)) && mtime_of(destination(name)) == mtime_of(source(name));
    }
    return count;
  }
};

INSTANTIATE_TEST_SUITE_P(By, Promise, testing::Values(Route::push, Route::pull), route_name);

TEST_P(Promise, NoFragmentHasAFinalName) {
  constexpr int small_files = 80;
  const std::vector<std::function<bool()>> moments = {
      [&] { return !temporaries_in(destination()).empty(); },
      [&] { return files_that_match_the_source() >= 5; },
      [&] { return temporary_bytes_in(destination()) >= 2 * mib; },
      [&] { return files_that_match_the_source() >= small_files / 2; },
  };
  make_many_files(source(), small_files, 1 * kib);
  write_file(source("large"), "the old version");
  ASSERT_TRUE(exits(0, copy()));

  // A round counts only if its kill left work undone. On a busy machine it may come too late.
  std::size_t kills = 0;
  for (int round = 1; kills < moments.size(); ++round) {
    ASSERT_LE(round, 12) << "moment " << kills << " never came while stage was copying";
    const TempDir old;
    fs::copy(source(), old.path());
    make_many_files(source(), small_files, 64 * kib + round);
    write_file(source("large"), random_bytes(12 * mib, round));

    Process process{command(transfer({"--bwlimit", "6M"}))};
    ASSERT_TRUE(eventually([&] { return moments[kills]() || !process.running(); }));
    process.signal(SIGKILL);
    const Outcome outcome = process.wait();
    ASSERT_TRUE(outcome.exit_code == -SIGKILL || outcome.exit_code == 0) << outcome;
    for (const std::string& name : files_in(source())) {
      const std::string content = read_file(destination(name));
      ASSERT_TRUE(content == read_file(old / name) || content == read_file(source(name))) << name;
    }

    const int unfinished = small_files + 1 - files_that_match_the_source();
    if (outcome.exit_code == -SIGKILL && unfinished > 0) ++kills;
    const Report rerun = copy();
    EXPECT_TRUE(exits(0, rerun));
    EXPECT_LE(rerun.number("files_copied"), unfinished);
    ASSERT_TRUE(same_tree(source(), destination()));
  }
}

TEST_P(Promise, ExitZeroMeansItIsAllThere) {
  make_files(source(), {"a", "closed/b", "unreadable", "z/c"});
  set_mode(source("unreadable"), 0);
  set_mode(source("closed"), 0);

  const Report report = copy();
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), (Names{"closed", "unreadable"}));
  EXPECT_EQ(report.number("files_failed"), 2);
  EXPECT_TRUE(mentions(report.text("problems/0/message"), "permission"));
  EXPECT_EQ(files_in(destination()), (Names{"a", "z/c"}));

  const Outcome plain = stage(transfer({"-q"}));
  EXPECT_TRUE(exits(1, plain));
  for (const char* word : {"closed", "unreadable", "permission"}) {
    EXPECT_TRUE(mentions(plain.err, word));
  }

  set_mode(source("unreadable"), 0644);
  set_mode(source("closed"), 0755);
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Promise, NothingIsDestroyedOnAGuess) {
  make_many_files(source(), 10, 100);
  make_files(source(), {"dropped", "dropped-but-edited", "edited"});
  ASSERT_TRUE(exits(0, copy()));
  fs::remove(source("dropped"));
  fs::remove(source("dropped-but-edited"));
  write_file(destination("dropped-but-edited"), "their work");
  write_file(destination("edited"), "their edit");
  write_file(source("edited"), "our later edit");
  write_file(source("newer-there"), "ours");
  write_file(destination("newer-there"), "theirs, and newer");
  write_file(destination("never-seen"), "theirs");

  const Report report = copy({"--delete"});
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.number("files_deleted"), 1);
  EXPECT_FALSE(fs::exists(destination("dropped")));
  EXPECT_EQ(report.problems("conflict"), (Names{"edited", "newer-there"}));
  EXPECT_TRUE(holds(destination("dropped-but-edited"), "their work"));
  EXPECT_TRUE(holds(destination("edited"), "their edit"));
  EXPECT_TRUE(holds(destination("newer-there"), "theirs, and newer"));
  EXPECT_TRUE(holds(destination("never-seen"), "theirs"));

  EXPECT_TRUE(exits(0, copy({"--overwrite", "--delete-unknown"})));
  EXPECT_TRUE(same_tree(source(), destination()));
}

class PromiseOfAServer : public StageTest {
protected:
  void exercise_every_command() {
    make_dataset(local("data"));
    write_file(local("data/large"), random_bytes(9 * mib));
    ASSERT_TRUE(exits(0, stage({"push", "data", "cluster:work/"})));
    write_file(local("data/notes.txt"), "SOME NOTES\n");
    fs::remove(local("data/empty"));
    EXPECT_TRUE(exits(1, stage({"diff", "data", "cluster:work/"})));
    EXPECT_TRUE(exits(0, stage({"push", "--delete", "--checksum", "data", "cluster:~/work/"})));
    EXPECT_TRUE(same_tree(local("data"), remote("work/data")));
    EXPECT_TRUE(exits(0, stage({"verify", "data", "cluster:work/"})));
    EXPECT_EQ(json({"ls", "cluster:work/data"}).entries("link"), Names{"latest"});
    EXPECT_TRUE(exits(0, stage({"pull", "cluster:work/data", "back"})));
    EXPECT_TRUE(same_tree(local("data"), local("back")));
  }
};

TEST_F(PromiseOfAServer, TheFarSideNeedsOnlySftp) {
  start({.sftp_only = true});
  exercise_every_command();
}

// Here a command starts sftp-server, which prints nothing and waits for input.
TEST_F(PromiseOfAServer, TheFarSideNeedsOnlySftpWithoutExtensions) {
  start({.sftp_only = true, .faults = SftpFaults{.no_extensions = true}});
  exercise_every_command();
}

TEST_F(PromiseOfAServer, TheFarSideNeedsOnlySftpWithShortReads) {
  start({.sftp_only = true, .faults = SftpFaults{.longest_read = 10'000}});
  exercise_every_command();
}

TEST_F(PromiseOfAServer, TheFarSideNeedsOnlySftpOnOneSession) {
  start({.max_sessions = 1});
  exercise_every_command();
}

TEST_F(PromiseOfAServer, OneSecondFactorPromptPerHostPerRun) {
  const Sshd& server = start({.login = Login::key_then_code});
  answer_prompts_with(Sshd::secret);
  make_dataset(local("data"));
  write_at(local("large"), 128 * mib, "enough work for more connections");
  set_mtime(local("large"), 1'500'000'000);

  std::size_t runs = 0;
  for (const char* client : {"libssh", "openssh"}) {
    flags_ = {"--ssh", client};
    const std::string folder = std::string{"cluster:"} + client + "/";
    for (const Arguments& arguments :
         {Arguments{"push", "data", "large", folder}, Arguments{"verify", "data", folder},
          Arguments{"push", folder + "data", folder + "second"}}) {
      EXPECT_TRUE(exits(0, stage(arguments)));
      ASSERT_EQ(prompts().size(), ++runs) << client << " " << arguments.front();
    }
  }
  EXPECT_EQ(server.connections(), static_cast<int>(runs));
}

Names awkward_names() {
  return {"with space",
          "trailing space ",
          "it's",
          "\"quoted\"",
          "$(touch pwned)",
          "`touch pwned`",
          ";touch pwned",
          "*",
          "back\\slash",
          "\\leading",
          "new\nline",
          "return\r",
          "tab\there",
          "-rf",
          "-",
          "a:b",
          "\xff\xfe latin",
          "caf\xc3\xa9",
          "~",
          "%s%n{}",
          "\x1b]0;title\a",
          "-dir\n$HOME/x",
          std::string(255, 'n')};
}

TEST_P(Promise, NamesAreBytesAndStayData) {
  make_files(source(), awkward_names());
  const Outcome first = stage(transfer({"-v"}));
  EXPECT_TRUE(exits(0, first));
  EXPECT_TRUE(same_tree(source(), destination()));
  EXPECT_EQ((first.out + first.err).find_first_of("\x1b\a\r"), std::string::npos) << first;

  EXPECT_TRUE(exits(0, json(between("verify"))));
  const Report again = copy({"--checksum"});
  EXPECT_EQ(again.number("files_unchanged"), std::ssize(awkward_names()));
  EXPECT_FALSE(fs::exists(remote("pwned")));
  EXPECT_FALSE(fs::exists(local("pwned")));
  EXPECT_TRUE(same_tree(source(), destination()));

  // Only a ledger that kept each name exactly allows these deletions.
  for (const std::string& name : awkward_names()) fs::remove(source(name));
  EXPECT_TRUE(exits(0, copy({"--delete", "--force"})));
  EXPECT_EQ(files_in(destination()), Names{});
}

TEST_F(PromiseOfAServer, NamesAreBytesAndStayDataInThePlaceItself) {
  start();
  make_dataset(local("data"));
  const std::string name = "-it's $(touch pwned); `touch pwned` *\n\\";
  EXPECT_TRUE(exits(0, stage({"push", "data", "cluster:" + name})));
  EXPECT_TRUE(exits(0, stage({"verify", "data", "cluster:" + name})));
  EXPECT_TRUE(same_tree(local("data"), remote(name)));
  EXPECT_FALSE(fs::exists(remote("pwned")));
}

TEST_F(PromiseOfAServer, NamesAreBytesAndStayDataOnTheTerminal) {
  start();
  make_files(remote("data"), {"\x1b]0;title\a",
                              "\xc2\x9b"
                              "2J"});
  fs::create_symlink("\x1b]0;target\a", remote("data/link"));
  for (const Arguments& arguments :
       {Arguments{"ls", "-l", "cluster:data"}, Arguments{"diff", "cluster:data", "copy"},
        Arguments{"pull", "-v", "cluster:data", "copy"}}) {
    const std::string screen = run(on_terminal(arguments)).out;
    EXPECT_TRUE(mentions(screen, "title"));
    EXPECT_FALSE(mentions(screen, "\x1b]"));
    EXPECT_FALSE(mentions(screen, "\xc2\x9b"));
  }
}

TEST_F(PromiseOfAServer, NoNameFromAServerWritesOutsideTheDestination) {
  const TempDir outside;
  start({.sftp_only = true,
         .faults = SftpFaults{.listed_as = {{"entry-1", "../escaped"},
                                            {"entry-2", outside / "absolute"},
                                            {"entry-3", "door/planted"},
                                            {"entry-4", "door"},
                                            {"entry-5", ""}}}});
  make_files(remote("data"), {"honest", "entry-1", "entry-2", "entry-3", "entry-4/x", "entry-5"});
  // The hostile names can be read on the server, so only the client can refuse them.
  make_files(remote(""), {"escaped", "beyond/planted"});
  fs::create_symlink("../beyond", remote("data/door"));
  fs::create_directory(local("beyond"));

  EXPECT_TRUE(exits(1, json({"pull", "--overwrite", "cluster:data", "copy"})));
  EXPECT_TRUE(holds(local("copy/honest"), "honest"));
  for (const std::string& name : files_in(local("")))
    EXPECT_TRUE(name.starts_with("copy/")) << name;
  EXPECT_EQ(files_in(outside.path()), Names{});
}

TEST_P(Promise, NothingIsWrittenThroughALinkAtTheDestination) {
  const TempDir outside;
  write_file(outside / "victim", "untouched");
  make_files(source(), {"folder/victim", "file"});
  fs::create_directory(destination());
  fs::create_symlink(outside.path(), destination("folder"));
  fs::create_symlink(outside / "victim", destination("file"));

  EXPECT_TRUE(exits(1, stage({"push", transfer()[1] + "/.", transfer()[2] + "/"})));
  EXPECT_TRUE(exits(0, copy({"--overwrite"})));
  EXPECT_TRUE(same_tree(source(), destination()));
  EXPECT_EQ(files_in(outside.path()), Names{"victim"});
  EXPECT_TRUE(holds(outside / "victim", "untouched"));
}

}  // namespace
}  // namespace stage::test
