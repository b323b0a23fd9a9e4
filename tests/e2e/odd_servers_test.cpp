// What real clusters do, and a plain sshd does not.
#include "tests/support/sandbox.hpp"
#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class OddServer : public StageTest {
protected:
  Sshd& start_odd(const std::string& startup = "", SshdOptions options = {}) {
    options.startup =
        "export LD_PRELOAD=$LD_PRELOAD:" + Sandbox::odd_disk().string() + '\n' + startup;
    return start(std::move(options));
  }

  /// Another file of the same size and second takes the name.
  void replace_within_its_second(const std::string& content) const {
    write_file(remote("next"), content);
    fs::last_write_time(remote("next"), fs::last_write_time(remote("data/f")));
    fs::rename(remote("next"), remote("data/f"));
  }

  void expect_both_to_get(const std::string& content) const {
    EXPECT_TRUE(exits(0, stage({"pull", "cluster:data", "copy"})));
    EXPECT_TRUE(holds(local("copy/f"), content));
    EXPECT_TRUE(exits(0, stage({"backup", "cluster:data", "backup"})));
    EXPECT_TRUE(holds(local("backup/f"), content));
    EXPECT_TRUE(exits(0, stage({"pull", "cluster:data/*", "matches/"})));
    EXPECT_TRUE(holds(local("matches/f"), content));
  }

  void allow_shell(bool allowed) const {
    write_file(config_file(), allowed ? "" : "[hosts.cluster]\nshell = false\n");
  }

  /// As a failing disk does.
  static void damage(const fs::path& file) {
    const auto time = fs::last_write_time(file);
    write_at(file, 100, "damage");
    fs::last_write_time(file, time);
  }
};

TEST_F(OddServer, ANameThatItCannotLookAtIsNamedAndTheOthersArrive) {
  start_odd();
  make_files(remote("data"), {"a", "sub/b", "sub/c"});
  ASSERT_TRUE(exits(0, stage({"pull", "cluster:data", "copy"})));
  write_file(remote("data/sub/on-dead-target"), "x");
  write_file(remote("data/sub/d"), "d");
  for (const auto& [verb, to] : {std::pair{"pull", "copy"}, {"verify", "copy"}, {"backup", "bk"}}) {
    const Report report = json({verb, "cluster:data", to});
    EXPECT_TRUE(exits(1, report)) << verb;
    EXPECT_EQ(report.problems("failed"), Names{"sub/on-dead-target"}) << verb;
    EXPECT_TRUE(holds(local(to) / "sub/d", "d"));
  }
}

TEST_F(OddServer, ListingsAndWildcardsNameItToo) {
  start_odd();
  make_files(remote("data"), {"a", "sub/a", "on-dead-target/a"});
  for (const Arguments& line : {Arguments{"ls", "-R", "cluster:data"},
                                {"expiring", "--after", "60d", "cluster:data"},
                                {"pull", "cluster:data/*", "copy/"},
                                {"pull", "cluster:data/*/a", "copy/"}}) {
    const Outcome outcome = stage(line);
    EXPECT_TRUE(exits(1, outcome)) << line[1];
    EXPECT_TRUE(mentions(outcome.err, "on-dead-target"));
  }
}

TEST_F(OddServer, ASlowShellIsWaitedFor) {
  start_odd("[[ $BASH_EXECUTION_STRING == *sftp* ]] || sleep 1");
  make_files(remote("data"), {"a", "on-dead-target"});
  EXPECT_EQ(json({"pull", "cluster:data", "copy"}).problems("failed"), Names{"on-dead-target"});
}

TEST_F(OddServer, ALocalNameThatCannotBeLookedAtIsNeitherDeletedNorLost) {
  start();
  make_files(local("data"), {"a", "b", "c", "on-dead-target/file"});
  ASSERT_TRUE(exits(0, stage({"push", "data", "cluster:copy"})));
  ASSERT_TRUE(exits(0, stage({"backup", "data", "cluster:backup"})));
  write_file(local("data/new"), "new");
  use_odd_disks();
  EXPECT_EQ(json({"push", "--delete", "data", "cluster:copy"}).problems("failed"),
            Names{"on-dead-target"});
  EXPECT_TRUE(same_tree(local("data"), remote("copy")));
  const Report report = json({"backup", "data", "cluster:backup"});
  EXPECT_EQ(report.problems("failed"), Names{"on-dead-target"});
  EXPECT_EQ(report.paths("gone", "fate", "lost"), Names{});
}

TEST_F(OddServer, AShellShowsAnEditWithinOneSecondAndRunsWithoutOneShareTheRecords) {
  start();
  write_file(remote("data/f"), "AAAA");
  set_mtime(remote("data/f"), 1'700'000'000);
  allow_shell(false);
  expect_both_to_get("AAAA");
  allow_shell(true);
  expect_both_to_get("AAAA");
  replace_within_its_second("BBBB");
  allow_shell(false);
  // Had it read the file, it would have seen the edit.
  expect_both_to_get("AAAA");
  allow_shell(true);
  expect_both_to_get("BBBB");
  replace_within_its_second("CCCC");
  expect_both_to_get("CCCC");
}

TEST_F(OddServer, AWriteThatFailsInsideItsOwnCopyIsNoticed) {
  start_odd("export FAIL_ONE_WRITE=~/armed");
  write_file(local("data/f"), random_bytes(9 * mib));
  ASSERT_TRUE(exits(0, stage({"push", "data", "cluster:"})));
  for (const bool has_shell : {true, false}) {
    allow_shell(has_shell);
    write_at(local("data/f"), 8 * mib, has_shell ? "one" : "two");
    write_file(remote("armed"), "");
    EXPECT_TRUE(exits(0, stage({"push", "data", "cluster:"})));
    EXPECT_FALSE(fs::exists(remote("armed")));
    EXPECT_TRUE(same_tree(local("data"), remote("data")));
  }
}

TEST_F(OddServer, DamageThereDoesNotPassIntoANewCopyOrVersion) {
  start();
  const std::string content = random_bytes(5 * mib);
  for (const bool has_shell : {true, false}) {
    allow_shell(has_shell);
    for (const std::string verb : {"push", "backup"}) {
      const std::string name = verb + (has_shell ? "-shell" : "");
      write_file(local(name) / "edited", content);
      write_file(local(name) / "original", content + "more");
      set_mtime(local(name) / "edited", 1'700'000'000);
      set_mtime(local(name) / "original", 1'700'000'000);
      ASSERT_TRUE(exits(0, stage({verb, name, "cluster:" + name})));
      damage(remote(name) / "edited");
      damage(remote(name) / "original");
      write_at(local(name) / "edited", 5 * mib, "appended");
      fs::copy_file(local(name) / "original", local(name) / "twin");
      EXPECT_TRUE(exits(0, stage({verb, name, "cluster:" + name})));
      EXPECT_TRUE(holds(remote(name) / "edited", content + "appended")) << name;
      EXPECT_TRUE(holds(remote(name) / "twin", content + "more")) << name;
    }
  }
}

TEST_F(OddServer, ALoginThatReachesAnotherNodeIsNotUsed) {
  // A login's sessions all have one parent.
  const Sshd& server = start_odd(
      "(set -C; echo $PPID >~/first) 2>/dev/null; [ $(<~/first) = $PPID ] || export "
      "ON_ANOTHER_NODE=1");
  fs::create_directories(remote("node-local/data"));
  fs::create_directories(remote("node-local2/data"));
  set_mtime(remote("node-local2/data"), 1'700'000'000);
  make_many_files(local("data"), 100, 500 * kib);
  EXPECT_TRUE(exits(0, stage({"push", "--bwlimit", "32M", "data", "cluster:node-local/data"})));
  EXPECT_EQ(server.logins(), 3);
  EXPECT_TRUE(same_tree(local("data"), remote("node-local/data")));
}

TEST_F(OddServer, ALoginThatIsReadyLateHelpsWithAFileThatIsOpen) {
  start({.startup = "(set -C; echo $PPID >~/first) 2>/dev/null; [ $(<~/first) = $PPID ] || "
                    "{ sleep 1; exec > >(tee -a ~/sent-by-later-logins); }",
         .faults = SftpFaults{.vanish = "gone"}});
  const std::string content = random_bytes(16 * mib);
  write_file(remote("data/file"), content);
  // It makes the run worth more logins, and leaves them nothing else to fetch.
  write_file(remote("data/gone"), std::string(32 * mib, 'x'));
  EXPECT_TRUE(exits(0, stage({"pull", "--bwlimit", "3M", "cluster:data", "copy"})));
  EXPECT_TRUE(holds(local("copy/file"), content));
  EXPECT_GT(fs::file_size(remote("sent-by-later-logins")), mib);
}

TEST_F(OddServer, OneSessionIsLeftForCommands) {
  start({.max_sessions = 3});
  make_many_files(remote("data"), 100, 10);
  write_file(remote("data/one"), "linked");
  fs::create_hard_link(remote("data/one"), remote("data/two"));
  for (const std::string client : {"libssh", "openssh"}) {
    EXPECT_TRUE(exits(0, stage({"pull", "-H", "--ssh", client, "cluster:data", client})));
    EXPECT_EQ(fs::hard_link_count(local(client) / "one"), 2U) << client;
  }
}

TEST_F(OddServer, ACommandWaitsWhileASlowQuotaToolHasThatSession) {
  start({.max_sessions = 3,
         .startup = "[[ $BASH_EXECUTION_STRING == *@(sftp|getfacl)* ]] || sleep 1"});
  write_file(local("data/secret"), "first");
  set_mode(local("data/secret"), 0600);
  for (const std::string client : {"libssh", "openssh"}) {
    const Arguments line{"push", "--ssh", client, "data", "cluster:" + client};
    ASSERT_TRUE(exits(0, stage(line)));
    run_or_throw(program({"setfacl", "-m", "u:54320:rw", remote(client) / "secret"}));
    append_file(local("data/secret"), "more");
    EXPECT_TRUE(exits(0, stage(line)));
    EXPECT_EQ(mode_of(remote(client) / "secret"), 0600U) << client;
  }
}

TEST_F(OddServer, AnEntryMadeForTypingDoesNotGetInTheWay) {
  const std::string trace = local("local-command-ran");
  const Sshd& server =
      start({.client_config =
                 "RemoteCommand tmux new -A\nRequestTTY force\nPermitLocalCommand yes\n"
                 "LocalCommand echo hello; touch " +
                 trace + "\nExitOnForwardFailure yes\nLocalForward 127.0.0.1:1 127.0.0.1:1\n"});
  make_many_files(remote("data"), 50, 10);
  for (const std::string client : {"libssh", "openssh"}) {
    EXPECT_TRUE(exits(0, stage({"pull", "--ssh", client, "cluster:data", client})));
    EXPECT_TRUE(same_tree(remote("data"), local(client)));
  }
  EXPECT_GT(server.commands(), 0);
  EXPECT_FALSE(fs::exists(trace));
}

TEST_F(OddServer, DoctorKnowsThatACertificateEnds) {
  const Sshd& server = start();
  generate_key(local("authority"));
  run_or_throw(program({"ssh-keygen", "-s", "authority", "-I", "me", "-V", "20200101:20990101",
                        server.client_key().string() + ".pub"}));
  EXPECT_TRUE(mentions(stage({"doctor", "cluster"}).out, "valid only until 2099-01-01"));
}

}  // namespace
}  // namespace stage::test
