// What was typed is what was meant: wildcards, shell syntax, colons, filters and ssh's flags.
#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Typed : public StageTest {
protected:
  Typed() { make_files(local("proj"), {"a.py", "data/big", "src/data/kept"}); }

  Names pulled(const std::string& source) const {
    remove_tree(local("got"));
    EXPECT_TRUE(exits(0, stage({"pull", source, "got/"}))) << source;
    return files_in(local("got"));
  }
};

TEST_F(Typed, WildcardsNeedOnlySftp) {
  start({.sftp_only = true});
  make_files(remote("runs"),
             {"r1/slurm-1.out", "r2/slurm-2.out", "r2/.hidden.out", "r2/x.pt", "r[12]", "r3"});
  EXPECT_EQ(pulled("cluster:runs/r2/*.out"), Names{"slurm-2.out"});
  EXPECT_EQ(pulled("cluster:~/ru*/r?/slurm-[0-9].out"), (Names{"slurm-1.out", "slurm-2.out"}));
  EXPECT_EQ(pulled("cluster:runs/*/x.pt"), Names{"x.pt"});
  EXPECT_EQ(pulled("cluster:runs/r2/{.h*,x.pt}"), (Names{".hidden.out", "x.pt"}));
  EXPECT_EQ(pulled("cluster:runs/r[13]/"), Names{"r1/slurm-1.out"});
  EXPECT_EQ(pulled("cluster:runs/r[12]"), Names{"r[12]"});
  for (const Arguments& arguments : {Arguments{"pull", "cluster:runs/*.none", "new/"},
                                     Arguments{"pull", "cluster:runs/r2/*.out", "new"}})
    EXPECT_TRUE(exits(2, stage(arguments)));
  EXPECT_FALSE(fs::exists(local("new")));
}

TEST_F(Typed, ShellSyntaxIsRefusedUnlessThatNameExists) {
  start();
  for (const std::string name : {"$USER", "${USER}", "x-$USER", "my\\ runs", "\"my runs\"",
                                 "'my runs'", "~other", "run-$(date)", "`date`", "run*"}) {
    for (const std::string place : {"cluster:", ""}) {
      const fs::path folder = place.empty() ? local(name) : remote(name);
      for (const char* verb : {"push", "backup"}) {
        const Outcome outcome = stage({verb, "proj", place + name + "/deep/"});
        EXPECT_TRUE(exits(2, outcome));
        EXPECT_TRUE(mentions(outcome.err, "no shell"));
      }
      ASSERT_FALSE(fs::exists(folder));
      fs::create_directory(folder);
      EXPECT_TRUE(exits(0, stage({"push", "proj", place + name + "/"})));
      EXPECT_TRUE(same_tree(local("proj"), folder / "proj"));
    }
  }
  EXPECT_TRUE(exits(2, stage({"push", "proj", "~/copy"})));
  EXPECT_TRUE(exits(2, stage({"push", "--log-file=~/log", "proj", "copy"})));
  EXPECT_FALSE(fs::exists(local("~")));
  EXPECT_TRUE(exits(0, stage({"push", "proj", "cluster:new/./$MEANT/"})));
  write_file(local("$Recycle"), "x");
  EXPECT_TRUE(exits(0, stage({"push", "$Recycle", "cluster:bin/"})));
}

TEST_F(Typed, ALocalNameWithAColonIsASourceButNoDestination) {
  write_file(local("run-12:30/file"), "x");
  EXPECT_EQ(pulled("run-12:30"), Names{"run-12:30/file"});
  EXPECT_TRUE(exits(0, stage({"backup", "run-12:30", "backup"})));
  for (const char* destination : {"run-12:30", "run-12:30/new/"})
    EXPECT_TRUE(mentions(stage({"push", "proj", destination}).err, "could be on a host"));
  EXPECT_EQ(files_in(local("run-12:30")), Names{"file"});
}

TEST_F(Typed, AFilterMayBeAPathIntoTheSource) {
  start();
  const Names without = {"a.py", "src/data/kept"};
  for (const std::string& pattern : Names{"proj/data", "./proj/data/", "proj/da*", "$PWD/proj/data",
                                          local("proj/data"), "../work/proj/data"}) {
    remove_tree(remote("proj"));
    EXPECT_TRUE(exits(0, stage({"push", "--exclude", pattern, "proj", "cluster:"})));
    EXPECT_EQ(files_in(remote("proj")), without) << pattern;
  }
  EXPECT_TRUE(exits(0, stage({"pull", "--exclude", "cluster:proj/src", "cluster:proj", "back"})));
  EXPECT_EQ(files_in(local("back")), Names{"a.py"});
  EXPECT_TRUE(exits(0, stage({"push", "--exclude", "proj/data", "--exclude", "proj/a.py",
                              "proj/a.py", "proj/data", "proj/src", "each/"})));
  EXPECT_EQ(files_in(local("each")), Names{"src/data/kept"});
  EXPECT_TRUE(exits(0, stage({"push", "--exclude", "proj/data", "--exclude", "proj/src",
                              "proj/data", "proj/src", "none/"})));
  EXPECT_FALSE(fs::exists(local("none")));
  EXPECT_EQ(json({"backup", "--exclude", "proj/data", "proj", "backup"}).number("files_copied"), 2);
}

TEST_F(Typed, AListOfExclusionsMayBeSavedInAnyWay) {
  write_file(local("list"), "\xef\xbb\xbf# mine\r\n\r\n*.py \r\n- /data\r\n");
  EXPECT_TRUE(exits(0, stage({"push", "--exclude-from", "list", "proj", "copy"})));
  EXPECT_EQ(files_in(local("copy")), Names{"src/data/kept"});
  write_file(local("list"), "+ */\n+ *.py\n- *\n");
  EXPECT_TRUE(exits(0, stage({"push", "--exclude-from", "list", "proj", "as-rsync"})));
  EXPECT_EQ(files_in(local("as-rsync")), Names{"a.py"});
  EXPECT_TRUE(exits(2, stage({"push", "--exclude-from", "absent", "proj", "copy"})));
}

TEST_F(Typed, WhatSizeAndAgeLeaveOutIsNeverDeleted) {
  write_file(local("proj/large"), random_bytes(2 * kib));
  append_file(local("proj/fresh"), "new");
  ASSERT_TRUE(exits(0, stage({"backup", "proj", "backup"})));
  const std::vector<std::pair<Arguments, Names>> cases = {
      {{"--min-size", "2K"}, {"large"}},
      {{"--newer", "1d"}, {"fresh"}},
      {{"--max-size", "4", "--older", "1 hour ago"}, {"a.py"}}};
  for (const auto& [flags, taken] : cases) {
    for (Arguments arguments :
         {Arguments{"push", "proj", "copy"}, Arguments{"restore", "backup", "copy"},
          Arguments{"backup", "proj", "copy"}}) {
      remove_tree(local("copy"));
      arguments.insert(arguments.end(), flags.begin(), flags.end());
      EXPECT_TRUE(exits(0, stage(arguments)));
      remove_tree(local("copy/.stage"));
      EXPECT_EQ(files_in(local("copy")), taken) << arguments[0] << flags[0];
    }
  }
  ASSERT_TRUE(exits(0, stage({"push", "proj", "whole"})));
  for (const char* name : {"large", "a.py"}) fs::remove(local("proj") / name);
  append_file(local("proj/fresh"), random_bytes(2 * kib));
  EXPECT_EQ(json({"push", "--delete-unknown", "--max-size", "1K", "proj", "whole"})
                .number("files_deleted"),
            1);
  EXPECT_EQ(files_in(local("whole")), (Names{"data/big", "fresh", "large", "src/data/kept"}));
  EXPECT_FALSE(json({"backup", "--max-size", "1K", "proj", "backup"}).has("gone/2/path"));
  for (const char* flag : {"--max-size", "--newer"})
    EXPECT_TRUE(mentions(stage({"push", flag, "lots", "proj", "whole"}).err, flag));
}

class SshFlags : public StageTest, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(With, SshFlags, testing::Values("libssh", "openssh"),
                         [](const auto& client) { return std::string{client.param}; });

TEST_P(SshFlags, ReachAHostThatNoConfigurationNames) {
  const Sshd& server = start();
  const Sshd& gate = start({.alias = "gate"});
  make_many_files(local("data"), 200, 10);
  flags_ = {"--ssh",
            GetParam(),
            "-p",
            std::to_string(server.port()),
            "-i",
            server.client_key(),
            "-oStrictHostKeyChecking=accept-new",
            "-o",
            "UserKnownHostsFile " + local("known").string()};
  EXPECT_TRUE(exits(0, stage({"push", "data", "tester@127.0.0.1:direct"})));
  EXPECT_EQ(gate.logins(), 0);
  EXPECT_TRUE(exits(0, stage({"push", "-J", "gate", "data", "tester@127.0.0.1:jumped"})));
  EXPECT_GT(gate.logins(), 0);
  for (const char* copy : {"direct", "jumped"}) EXPECT_TRUE(same_tree(local("data"), remote(copy)));
  for (const Arguments& bad : {Arguments{"-p", "ssh"}, Arguments{"-i", "absent"},
                               Arguments{"-J", "a;b"}, Arguments{"-o", "NoSuchOption=1"}})
    EXPECT_TRUE(exits(2, stage({"ls", bad[0], bad[1], "cluster:"})));
}

}  // namespace
}  // namespace stage::test
