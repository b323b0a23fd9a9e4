// The test servers, tried with the system's own clients, so that a fault here is not blamed on
// `stage` and a fault that is not injected cannot let a test pass.

#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Servers : public StageTest {
protected:
  Outcome ssh(const std::string& line) const {
    return run(program({"ssh", "-F", ssh_config(), "cluster", line}));
  }

  Outcome sftp(const std::string& batch) const {
    Launch launch = program({"sftp", "-F", ssh_config(), "-b", "-", "cluster"});
    launch.input = batch;
    return run(launch);
  }
};

TEST_F(Servers, RunCommandsAtHomeAndEnforcePermissions) {
  const Sshd& server = start({.startup = "echo welcome", .relayed = true});
  EXPECT_EQ(ssh("pwd").out, "welcome\n" + server.home().string() + "\n");
  EXPECT_EQ(server.logins(), 1);
  EXPECT_EQ(server.commands(), 1);
  write_file(remote("closed"), "secret");
  set_mode(remote("closed"), 0);
  EXPECT_TRUE(exits(1, ssh("cat closed")));
  EXPECT_EQ(read_file(remote("closed")), "");
}

TEST_F(Servers, SftpOnlyRefusesCommands) {
  start({.sftp_only = true});
  EXPECT_TRUE(exits(1, ssh("true")));
  EXPECT_TRUE(exits(0, sftp("mkdir made")));
  EXPECT_TRUE(fs::is_directory(remote("made")));
}

TEST_F(Servers, AskForAPasswordAtTheJumpAndACodeBehindIt) {
  const Sshd& gate = start({.alias = "gate", .login = Login::password});
  const Sshd& server = start({.login = Login::key_then_code, .client_config = "ProxyJump gate"});
  answer_prompts_with(Sshd::secret);
  EXPECT_TRUE(exits(0, ssh("true")));
  EXPECT_EQ(prompts().size(), 2U);
  EXPECT_EQ(gate.answers(), 1);
  EXPECT_EQ(server.answers(), 1);
  EXPECT_EQ(server.logins(), 1);
  answer_prompts_with("wrong");
  EXPECT_TRUE(exits(255, ssh("true")));
}

TEST_F(Servers, LimitSessions) {
  start({.max_sessions = 1, .client_config = "ControlPath " + (home() / "master").string()});
  Process master{
      program({"ssh", "-F", ssh_config(), "-M", "cluster", "while echo open; do sleep 1; done"})};
  ASSERT_TRUE(master.shows("open"));
  EXPECT_TRUE(mentions(ssh("true").err, "refused"));
}

TEST_F(Servers, KeepZerosAsHoles) {
  start({.faults = SftpFaults{.sparse = true}});
  write_at(local("file"), 8 * mib, "end");
  EXPECT_TRUE(exits(0, sftp("put file .stage-file.tmp")));
  EXPECT_TRUE(holds(remote(".stage-file.tmp"), read_file(local("file"))));
  EXPECT_LT(temporary_bytes_in(remote("")), mib);
}

TEST_F(Servers, InjectFaults) {
  Sshd& server = start({.faults = SftpFaults{.longest_read = 1000}});
  const std::string content = random_bytes(100 * kib);
  write_file(local("file"), content);
  EXPECT_TRUE(exits(0, sftp("put file\nget file back\ndf\nchmod 600 file")));
  EXPECT_TRUE(holds(local("back"), content));
  EXPECT_EQ(server.commands(), 0);

  server.set_faults({.no_extensions = true});
  EXPECT_TRUE(exits(1, sftp("df")));
  server.set_faults({.refuse_setstat = true});
  EXPECT_TRUE(exits(1, sftp("chmod 644 file")));
  server.set_faults({.space = 50 * kib});
  EXPECT_TRUE(mentions(sftp("put file").err, "write remote"));
  server.set_faults({.fail_close = true});
  EXPECT_TRUE(mentions(sftp("put file").err, "close remote"));
  server.set_faults({.listed_as = {{"file", "renamed"}}});
  EXPECT_TRUE(mentions(sftp("ls").out, "renamed"));
  server.set_faults({.vanish = "file"});
  EXPECT_TRUE(exits(1, sftp("get file")));
  EXPECT_FALSE(fs::exists(remote("file")));
}

}  // namespace
}  // namespace stage::test
