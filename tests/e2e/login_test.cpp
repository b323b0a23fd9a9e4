#include <unistd.h>

#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class LoggingIn : public StageTest, public testing::WithParamInterface<const char*> {
protected:
  LoggingIn() {
    flags_ = {"--ssh", GetParam()};
    make_dataset(local("data"));
  }

  Outcome push() const { return stage({"push", "data", "cluster:"}); }

  void expect_push_to_work() const {
    EXPECT_TRUE(exits(0, push()));
    EXPECT_TRUE(same_tree(local("data"), remote("data")));
  }

  void protect(const fs::path& key, const std::string& passphrase) const {
    run_or_throw(program({"ssh-keygen", "-p", "-a", "1", "-N", passphrase, "-f", key}));
  }

  Outcome push_through(Sshd& server, void (Relay::*mishap)()) const {
    write_file(local("data/large"), random_bytes(16 * mib));
    make_many_files(local("data"), 50, 20 * kib);
    Process process{command({"push", "--bwlimit", "16M", "--timeout", "2", "data", "cluster:"})};
    EXPECT_TRUE(eventually([&] { return server.relay().bytes_up() > mib || !process.running(); }));
    (server.relay().*mishap)();
    return process.wait();
  }
};

INSTANTIATE_TEST_SUITE_P(With, LoggingIn, testing::Values("libssh", "openssh"),
                         [](const auto& client) { return std::string{client.param}; });

TEST_P(LoggingIn, AnAliasAndAKey) {
  start();
  expect_push_to_work();
  EXPECT_TRUE(exits(0, stage({"verify", "data", "cluster:"})));
  EXPECT_TRUE(exits(0, stage({"pull", "cluster:data", "back"})));
  EXPECT_TRUE(same_tree(local("data"), local("back")));
}

TEST_P(LoggingIn, TheTypedUserOutranksTheConfiguration) {
  start({.client_config = "User stranger"});
  EXPECT_TRUE(exits(3, push()));
  EXPECT_TRUE(exits(0, stage({"push", "data", "tester@cluster:"})));
}

TEST_P(LoggingIn, IncludeAndMatch) {
  const Sshd& server = start({.client_config = "User stranger"});
  write_file(ssh_config(),
             "Match originalhost cluster exec false\n User nobody-at-all\n"
             "Match originalhost cluster exec true\n User tester\n"
             "Match all\nInclude " +
                 server.config().string() + "\n");
  expect_push_to_work();
}

TEST_P(LoggingIn, AnAgent) {
  const Sshd& server = start();
  const fs::path socket = home() / "agent";
  const Process agent{program({"ssh-agent", "-D", "-a", socket})};
  environment_["SSH_AUTH_SOCK"] = socket;
  ASSERT_TRUE(eventually([&] {
    return run(program({"ssh-add", server.client_key()})).exit_code == 0;
  }));
  protect(server.client_key(), "only the agent has it");
  answer_prompts_with("wrong");
  expect_push_to_work();
  EXPECT_EQ(prompts(), Names{});
}

TEST_P(LoggingIn, AKeyWithAPassphrase) {
  protect(start().client_key(), "open sesame");
  answer_prompts_with("open sesame");
  expect_push_to_work();
  ASSERT_EQ(prompts().size(), 1U);
  EXPECT_TRUE(mentions(prompts()[0], "passphrase"));
}

TEST_P(LoggingIn, APassword) {
  start({.login = Login::password});
  answer_prompts_with(Sshd::secret);
  expect_push_to_work();
  ASSERT_EQ(prompts().size(), 1U);
  EXPECT_TRUE(mentions(prompts()[0], "password"));
}

TEST_P(LoggingIn, ASecondFactorOnATerminalIsNotEchoed) {
  start({.login = Login::key_then_code});
  Process process{on_terminal({"push", "--log-file", "log", "data", "cluster:"})};
  ASSERT_TRUE(process.shows("Verification code")) << process.output();
  ASSERT_TRUE(eventually([&] { return !process.echoes(); }));
  process.type(std::string{Sshd::secret} + "\n");
  const Outcome outcome = process.wait();
  EXPECT_TRUE(exits(0, outcome));
  EXPECT_EQ(occurrences(outcome.out, "Verification code"), 1);
  EXPECT_FALSE(mentions(outcome.out + read_file(local("log")), Sshd::secret));
}

TEST_P(LoggingIn, CtrlCAtAPromptRestoresTheEcho) {
  start({.login = Login::key_then_code});
  Process process{on_terminal({"push", "data", "cluster:"})};
  ASSERT_TRUE(process.shows("Verification code")) << process.output();
  process.type("\x03");
  EXPECT_TRUE(exits(130, process.wait(std::chrono::seconds{20})));
  EXPECT_TRUE(process.echoes());
}

TEST_P(LoggingIn, AWrongCodeIsNotTriedAgain) {
  const Sshd& server = start({.login = Login::key_then_code});
  answer_prompts_with("000000");
  EXPECT_TRUE(exits(3, push()));
  ASSERT_EQ(prompts().size(), 1U);
  EXPECT_TRUE(mentions(prompts()[0], "Verification code"));
  EXPECT_EQ(server.answers(), 1);
  EXPECT_EQ(server.connections(), 1);
}

TEST_P(LoggingIn, AWrongPasswordIsNotTriedAgain) {
  const Sshd& server = start({.login = Login::password});
  answer_prompts_with("000000");
  EXPECT_TRUE(exits(3, push()));
  EXPECT_EQ(server.answers(), 1);
  EXPECT_EQ(server.connections(), 1);
}

TEST_P(LoggingIn, ARefusedKeyIsNotTriedAgain) {
  const Sshd& server = start();
  generate_key(server.client_key());
  const Report report = json({"push", "data", "cluster:"});
  EXPECT_TRUE(exits(3, report));
  EXPECT_TRUE(mentions(report.text("error/message"), "cluster"));
  EXPECT_EQ(server.connections(), 1);
}

TEST_P(LoggingIn, WithoutATerminalOrAskpassNothingIsAnswered) {
  const Sshd& server = start({.login = Login::key_then_code});
  Launch launch = command({"push", "data", "cluster:"});
  launch.input = std::string{Sshd::secret} + "\n";
  EXPECT_TRUE(exits(3, run(launch)));
  EXPECT_EQ(server.answers(), 0);
  EXPECT_EQ(server.connections(), 1);
}

TEST_P(LoggingIn, TwoJumps) {
  start({.client_config = "ProxyJump outer,inner"});
  const Sshd& outer = start({.alias = "outer"});
  const Sshd& inner = start({.alias = "inner"});
  expect_push_to_work();
  EXPECT_GE(outer.logins(), 1);
  EXPECT_GE(inner.logins(), 1);
}

TEST_P(LoggingIn, AJumpThatPromptsIsAskedOnce) {
  start({.client_config = "ProxyJump gate"});
  const Sshd& gate = start({.alias = "gate", .login = Login::key_then_code});
  answer_prompts_with(Sshd::secret);
  // Enough work that more connections would help.
  write_file(local("data/large"), std::string(128 * mib, 'x'));
  expect_push_to_work();
  EXPECT_EQ(prompts().size(), 1U);
  EXPECT_EQ(gate.connections(), 1);
}

TEST_P(LoggingIn, AWrongCodeAtTheJumpIsNotTriedAgain) {
  start({.client_config = "ProxyJump gate"});
  const Sshd& gate = start({.alias = "gate", .login = Login::key_then_code});
  answer_prompts_with("000000");
  EXPECT_TRUE(exits(3, push()));
  EXPECT_EQ(gate.answers(), 1);
}

TEST_P(LoggingIn, AProxyCommand) {
  start({.client_config = "ProxyCommand ssh -F " + ssh_config().string() + " -W %h:%p gate"});
  const Sshd& gate = start({.alias = "gate"});
  expect_push_to_work();
  EXPECT_GE(gate.logins(), 1);
}

TEST_P(LoggingIn, AnUnknownHostKeyIsRefusedWithoutATerminal) {
  const Sshd& server = start();
  write_file(server.known_hosts(), "");
  const Outcome outcome = push();
  EXPECT_TRUE(exits(3, outcome));
  EXPECT_TRUE(mentions(outcome.err, "key"));
  EXPECT_EQ(server.logins(), 0);
  EXPECT_TRUE(holds(server.known_hosts(), ""));
}

TEST_P(LoggingIn, AnUnknownHostKeyIsAskedAboutOnATerminal) {
  const Sshd& server = start();
  write_file(server.known_hosts(), "");
  for (const auto& [answer, exit_code] : {std::pair{"no\n", 3}, std::pair{"yes\n", 0}}) {
    EXPECT_EQ(server.logins(), 0);
    Process process{on_terminal({"push", "data", "cluster:"})};
    ASSERT_TRUE(process.shows("yes")) << process.output();
    EXPECT_TRUE(mentions(process.output(), "SHA256:"));
    process.type(answer);
    EXPECT_TRUE(exits(exit_code, process.wait()));
  }
  expect_push_to_work();
}

TEST_P(LoggingIn, AChangedHostKeyIsFatalEvenOnATerminal) {
  Sshd& server = start();
  server.change_host_key();
  const std::string known = read_file(server.known_hosts());
  const Outcome outcome = run(on_terminal({"push", "data", "cluster:"}));
  EXPECT_TRUE(exits(3, outcome));
  EXPECT_TRUE(mentions(outcome.out, "changed"));
  EXPECT_EQ(server.logins(), 0);
  EXPECT_TRUE(holds(server.known_hosts(), known));
}

TEST_P(LoggingIn, AServerThatHangsUpOrNeverSpeaksExitsThree) {
  std::vector<int> held;
  {
    const Listener rude{[](int socket) { close(socket); }};
    const Listener mute{[&](int socket) { held.push_back(socket); }};
    for (const int port : {rude.port(), mute.port()}) {
      write_file(ssh_config(), "HostName 127.0.0.1\nPort " + std::to_string(port) + "\n");
      EXPECT_TRUE(exits(3, json({"ls", "--timeout", "1", "cluster:"})));
    }
  }
  for (const int socket : held) close(socket);
}

TEST_P(LoggingIn, StartUpTextIsSkippedOrQuoted) {
  start({.startup = "echo 'Loading modules'"});
  const Outcome outcome = push();
  if (outcome.exit_code == 0) {
    EXPECT_TRUE(same_tree(local("data"), remote("data")));
  } else {
    EXPECT_TRUE(exits(3, outcome));
    EXPECT_TRUE(mentions(outcome.err, "Loading modules"));
    EXPECT_TRUE(mentions(outcome.err, "bashrc"));
  }
}

TEST_P(LoggingIn, AStartUpFileThatEndsTheSessionIsQuoted) {
  start({.startup = "echo 'Account expired'; exit 1"});
  const Outcome outcome = push();
  EXPECT_TRUE(exits(3, outcome));
  EXPECT_TRUE(mentions(outcome.err, "Account expired"));
}

TEST_P(LoggingIn, OneSessionAndOnePromptAreEnough) {
  start({.login = Login::key_then_code, .max_sessions = 1});
  answer_prompts_with(Sshd::secret);
  write_file(local("data/large"), random_bytes(24 * mib));
  expect_push_to_work();
  EXPECT_TRUE(exits(0, stage({"verify", "data", "cluster:"})));
  EXPECT_EQ(prompts().size(), 2U);
}

TEST_P(LoggingIn, ADroppedLinkIsReconnected) {
  Sshd& server = start({.relayed = true});
  EXPECT_TRUE(exits(0, push_through(server, &Relay::cut)));
  EXPECT_GE(server.logins(), 2);
  EXPECT_TRUE(same_tree(local("data"), remote("data")));
}

TEST_P(LoggingIn, ASilentLinkIsReconnected) {
  Sshd& server = start({.relayed = true});
  EXPECT_TRUE(exits(0, push_through(server, &Relay::freeze)));
  EXPECT_GE(server.logins(), 2);
  EXPECT_TRUE(same_tree(local("data"), remote("data")));
}

TEST_P(LoggingIn, ADroppedLinkIsNotWorthASecondPrompt) {
  Sshd& server = start({.login = Login::key_then_code, .relayed = true});
  answer_prompts_with(Sshd::secret);
  EXPECT_TRUE(exits(3, push_through(server, &Relay::cut)));
  EXPECT_EQ(prompts().size(), 1U);
  expect_push_to_work();
}

using ControlMaster = StageTest;

TEST_F(ControlMaster, AnOpenOneSparesEveryPromptAndStaysOpen) {
  const fs::path socket = home() / "master";
  const Sshd& server =
      start({.login = Login::key_then_code,
             .client_config = "ControlMaster auto\nControlPath " + socket.string()});
  answer_prompts_with(Sshd::secret);
  Process master{program({"ssh", "-F", ssh_config(), "-M", "-N", "cluster"})};
  ASSERT_TRUE(eventually([&] { return fs::exists(socket); }));
  make_dataset(local("data"));
  write_file(local("data/large"), random_bytes(24 * mib));

  for (const std::string client : {"auto", "openssh"}) {
    EXPECT_TRUE(exits(0, stage({"push", "--ssh", client, "data", "cluster:" + client})));
    EXPECT_TRUE(exits(0, stage({"verify", "--ssh", client, "data", "cluster:" + client})));
  }
  EXPECT_EQ(prompts().size(), 1U);
  EXPECT_EQ(server.connections(), 1);
  EXPECT_TRUE(master.running());
}

}  // namespace
}  // namespace stage::test
