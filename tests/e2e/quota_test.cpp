// `quota`, the check before a transfer, and `doctor`, through a real sshd.
#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Quota : public StageTest {
protected:
  // So that a busy machine cannot make the quota come too late to count.
  Quota() { flags_ = {"--timeout", "1500"}; }

  /// As at real sites, the tool is on the PATH of a login shell only.
  static void install_tool(const Sshd& server, const std::string& script) {
    write_file(server.home() / ".bash_profile", "echo Welcome\nPATH=$HOME/site:$PATH\n");
    write_script(server.home() / "site/diskusage_report", script);
  }

  static void report(const Sshd& server, const std::string& rows) {
    install_tool(server, "echo 'Description Space # of files'; echo '" + rows + "'");
  }

  /// "projects/def-x" leads to a setgid folder outside the home.
  void make_project() const {
    fs::create_directories(local("project/600123"));
    set_mode(local("project/600123"), 02770);
    fs::create_directory(remote("projects"));
    fs::create_symlink(local("project/600123"), remote("projects/def-x"));
  }
};

TEST_F(Quota, ShowsEveryConfiguredHostAndWarnsPastAThreshold) {
  report(start(), "/home (user tester) 46G/50G 12/500k");
  report(start({.alias = "Other"}), "/scratch (user tester) 1G/20T 7/1000k");
  write_file(config_file(), "[hosts.cluster]\n[hosts.Other]\n");
  const Outcome all = run(on_terminal({"quota"}));
  EXPECT_TRUE(exits(0, all));
  for (const char* part : {"this machine", "/home (user tester)", "92%", "7 / 1,000,000"})
    EXPECT_TRUE(mentions(all.out, part));
  EXPECT_TRUE(has_colour(all.out));
  EXPECT_TRUE(exits(1, stage({"quota", "cluster", "--warn", "90%"})));
  EXPECT_TRUE(exits(0, stage({"quota", "cluster:", "--warn", "95"})));
}

TEST_F(Quota, ARobotNodeRefusesTheQuotaCommandOnStdoutWithExit0) {
  start({.internal_sftp = true,
         .startup = "echo \"Command rejected by wrapper: $BASH_EXECUTION_STRING\"; exit 0"});
  const Outcome outcome = stage({"quota", "cluster"});
  EXPECT_TRUE(exits(0, outcome));
  EXPECT_TRUE(mentions(outcome.err, "not allowed"));
  EXPECT_TRUE(mentions(outcome.err, "not your quota"));
  EXPECT_TRUE(mentions(outcome.out, "(filesystem)"));
  make_files(local("data"), {"a"});
  EXPECT_TRUE(exits(0, stage({"push", "data", "cluster:"})));
  EXPECT_TRUE(holds(remote("data/a"), "a"));
}

TEST_F(Quota, OneRowOfAReportSaysThatTheQuotaCouldNotBeRetrieved) {
  report(start(), "/home (tester/tester) Unable to retrieve quota\n/scratch (user tester) 5/9 1/2");
  const Outcome outcome = stage({"quota", "--json", "cluster"});
  EXPECT_TRUE(exits(0, outcome));
  EXPECT_TRUE(mentions(outcome.out, "\"bytes_used\": null"));
  EXPECT_TRUE(mentions(outcome.out, "\"bytes_used\": 5"));
  make_files(local("data"), {"a", "b", "c"});
  EXPECT_TRUE(exits(0, stage({"push", "data", "cluster:"})));
}

TEST_F(Quota, APushThatCannotFitStopsBeforeItSendsAndAsksForOneCode) {
  const Sshd& server = start({.login = Login::key_then_code});
  answer_prompts_with(Sshd::secret);
  report(server,
         "/home (user tester) 1G/50G 1/500k\n/project (project def-y) 9G/9G 9/9\n"
         "/project (project def-x) 1G/1T 95/100");
  make_project();
  make_many_files(local("data"), 10, 10);
  const Outcome stopped = stage({"push", "data", "cluster:projects/def-x/"});
  EXPECT_TRUE(exits(4, stopped));
  for (const char* part : {"def-x", "95 of 100 files", "--pack", "--force"})
    EXPECT_TRUE(mentions(stopped.err, part));
  EXPECT_TRUE(fs::is_empty(local("project/600123")));
  EXPECT_EQ(prompts().size(), 1U);

  EXPECT_TRUE(mentions(stage({"push", "-n", "data", "cluster:projects/def-x/"}).err, "95 of 100"));
  EXPECT_TRUE(exits(0, stage({"push", "data", "cluster:"})));
  EXPECT_TRUE(exits(0, stage({"push", "--pack", "data", "cluster:projects/def-x/shards"})));
  EXPECT_TRUE(exits(0, stage({"push", "--force", "data", "cluster:projects/def-x/"})));
  EXPECT_TRUE(exits(0, stage({"push", "data", "cluster:projects/def-x/"})));
}

TEST_F(Quota, ABackupGoesOnAndARestoreStops) {
  report(start(), "/home (user tester) 99k/100k 1/500k");
  write_file(local("data/a"), random_bytes(5000));
  const Outcome saved = stage({"backup", "data", "cluster:backup"});
  EXPECT_TRUE(exits(0, saved));
  EXPECT_TRUE(mentions(saved.err, "does not fit the quota"));
  EXPECT_TRUE(exits(4, stage({"restore", remote("backup"), "cluster:out"})));
  EXPECT_FALSE(fs::exists(remote("out")));
  EXPECT_TRUE(exits(0, stage({"restore", "--force", remote("backup"), "cluster:out"})));
}

TEST_F(Quota, AForcedPushDoesNotRunTheTool) {
  install_tool(start(), "echo >\"$HOME/asked\"");
  // Slow enough for an inquiry to reach the tool.
  write_file(local("data/a"), random_bytes(200'000));
  EXPECT_TRUE(exits(0, stage({"push", "--force", "--bwlimit", "100K", "data", "cluster:"})));
  EXPECT_FALSE(fs::exists(remote("asked")));
  EXPECT_TRUE(exits(0, stage({"push", "data", "cluster:other"})));
  EXPECT_TRUE(fs::exists(remote("asked")));
}

TEST_F(Quota, TwoNamesOfOneAccountCostOneCode) {
  report(start({.login = Login::key_then_code}), "/home (user tester) 1G/50G 1/500k");
  answer_prompts_with(Sshd::secret);
  EXPECT_TRUE(exits(0, stage({"quota", "cluster", "tester@cluster"})));
  EXPECT_EQ(prompts().size(), 1U);
}

TEST_F(Quota, RowsThatCannotBeToldApartBlockNothing) {
  report(start(), "/home (user tester) 1G/1G 9/9\n/home (user tester) 1G/50G 1/500k");
  make_files(local("data"), {"a"});
  EXPECT_TRUE(exits(0, stage({"push", "data", "cluster:"})));
}

TEST_F(Quota, AToolThatNeverAnswersBlocksNothing) {
  install_tool(start(), "exec sleep 100");
  flags_.clear();
  make_files(local("data"), {"a"});
  const Outcome outcome = stage({"push", "-v", "data", "cluster:"});
  EXPECT_TRUE(exits(0, outcome));
  EXPECT_TRUE(mentions(outcome.out, "slow to come"));
}

TEST_F(Quota, ABareFailureIsGivenItsCause) {
  const Sshd& server = start({.faults = SftpFaults{.space = 1}});
  write_file(local("data/a"), random_bytes(5000));
  make_project();
  const auto cause = [&](const std::string& rows, const std::string& place) {
    report(server, rows);
    const Outcome outcome = stage({"push", "--force", "data", place});
    EXPECT_TRUE(exits(1, outcome));
    return outcome.err;
  };
  EXPECT_TRUE(mentions(cause("/home (user tester) 1G/50G 500k/500k", "cluster:"),
                       "the file count of /home"));
  EXPECT_TRUE(
      mentions(cause("/home (user tester) 50G/50G 1/500k", "cluster:"), "the space of /home"));
  fs::create_directory(local("project/600123/mine"));
  set_mode(local("project/600123/mine"), 0755);
  EXPECT_TRUE(mentions(cause("/project (group def-x) 1G/1T 1/500k", "cluster:projects/def-x/mine/"),
                       "600123/mine has lost its setgid bit"));
}

class Doctor : public Quota {
protected:
  static std::string checks_in(const Report& report) {
    std::string all;
    for (int i = 0; report.has("checks/" + std::to_string(i) + "/name"); ++i) {
      const std::string key = "checks/" + std::to_string(i);
      const std::string status = report.text(key + "/status");
      all += report.text(key + "/name") + (status == "ok" ? "" : ' ' + status) + ';';
      EXPECT_EQ(report.raw(key + "/fix") == "null", status == "ok") << report;
    }
    return all;
  }
};

TEST_F(Doctor, PassesASoundHost) {
  report(start(), "/home (user tester) 1G/50G 1/500k");
  make_project();
  const Report found = json({"doctor", "cluster"});
  EXPECT_TRUE(exits(0, found));
  EXPECT_EQ(checks_in(found),
            "name;route;host key;login;sftp;shell noise;round trip;server;quota "
            "tool;projects;unattended;site;");
}

TEST_F(Doctor, FindsNoiseALostSetgidBitAndASecondFactor) {
  start({.login = Login::key_then_code, .startup = "echo hello"});
  answer_prompts_with(Sshd::secret);
  make_project();
  set_mode(local("project/600123"), 0770);
  const Report found = json({"doctor", "cluster"});
  EXPECT_TRUE(exits(1, found));
  for (const char* part : {"shell noise warning", "projects failed", "unattended warning"})
    EXPECT_TRUE(mentions(checks_in(found), part));
  EXPECT_EQ(prompts().size(), 1U);
}

TEST_F(Doctor, StopsAtTheStepThatFails) {
  Sshd& server = start({.login = Login::key_then_code});
  answer_prompts_with("wrong");
  const Report refused = json({"doctor", "cluster"});
  EXPECT_TRUE(exits(3, refused));
  EXPECT_EQ(checks_in(refused), "name;route;host key;login failed;");
  EXPECT_EQ(server.answers(), 1);
  server.change_host_key();
  EXPECT_EQ(checks_in(json({"doctor", "cluster"})), "name;route;host key failed;");
}

TEST_F(Doctor, IsNotMisledByTheNameOfTheHost) {
  answer_prompts_with("wrong");
  for (const char* alias : {"SFTP-gateway", "resolver"}) {
    start({.alias = alias, .login = Login::key_then_code});
    EXPECT_EQ(checks_in(json({"doctor", alias})), "name;route;host key;login failed;") << alias;
  }
}

TEST_F(Doctor, TellsALoginFromTheSftpThatFollowsIt) {
  start({.startup = "echo cannot resolve your group; exit 1"});
  EXPECT_EQ(checks_in(json({"doctor", "cluster"})), "name;route;host key;login;sftp failed;");
}

}  // namespace
}  // namespace stage::test
