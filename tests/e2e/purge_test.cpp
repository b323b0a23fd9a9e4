// `expiring`, site profiles, and what a purge rule changes in other commands.
#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "tests/support/backup_test.hpp"
#include "tests/support/fixtures.hpp"

namespace stage::test {
namespace {

constexpr std::int64_t day = 86'400;

class Purge : public StageTest {
protected:
  Purge() {
    start();
    age("run/old", 100);
    age("run/soon", 50);
    age("fresh", 10);
  }

  void age(const std::string& name, std::int64_t days) const {
    write_file(remote("scratch") / name, name);
    const std::array<timespec, 2> times{{{now_ - days * day, 0}, {now_ - days * day, 0}}};
    ASSERT_EQ(utimensat(AT_FDCWD, (remote("scratch") / name).c_str(), times.data(), 0), 0);
  }

  std::int64_t atime_of(const std::string& name) const {
    struct stat status {};
    EXPECT_EQ(::stat((remote("scratch") / name).c_str(), &status), 0);
    return status.st_atime;
  }

  void write_profile(const std::string& name, std::string text) const {
    for (std::size_t at = 0; (at = text.find("@HOME")) != std::string::npos;)
      text.replace(at, 5, remote("").parent_path());
    write_file(config_file().parent_path() / "sites" / (name + ".toml"), text);
  }

  Names at_risk(Arguments arguments) const {
    arguments.insert(arguments.begin(), {"expiring", "--list"});
    const Outcome outcome = stage(std::move(arguments));
    EXPECT_TRUE(exits(outcome.out.empty() ? 0 : 1, outcome));
    return lines_of(outcome.out);
  }

  const std::int64_t now_ = std::time(nullptr);
};

TEST_F(Purge, AMoveSaysFromWhenTheOnlyCopyMayGo) {
  write_profile("ours",
                "[areas.scratch]\npaths = ['@HOME/scratch']\npurge = '60d'\npurge_by = "
                "['atime', 'ctime']\n");
  write_file(config_file(), "[hosts.cluster]\nsite = 'ours'\n");
  for (const char* folder : {"one", "two"}) write_file(local(folder) / "result", "x");
  const Outcome outcome = stage({"push", "--move", "one", "cluster:scratch/"});
  EXPECT_TRUE(exits(0, outcome));
  EXPECT_TRUE(mentions(outcome.err,
                       lines_of(run_or_throw(program({"date", "-d", "60 days", "+%F"}))).at(0)));
  EXPECT_EQ(stage({"push", "--move", "two", "cluster:project/"}).err, "");
}

TEST_F(Purge, AllOfTheNamedTimesMustBeOld) {
  const std::string here = remote("scratch");
  EXPECT_EQ(at_risk({here, "--after", "60d", "--by", "atime,mtime"}),
            (Names{"run/old", "run/soon"}));
  EXPECT_EQ(at_risk({here, "--after", "60 Days", "--within", "1w"}), Names{"run/old"});
  EXPECT_EQ(at_risk({here, "--after", "60d", "--by", "atime,ctime"}), Names{});
  EXPECT_EQ(stage({"expiring", "-0", here + "/run", "--after", "70d"}).out,
            std::string("old\0", 4));
  EXPECT_TRUE(exits(2, stage({"expiring", here})));
}

TEST_F(Purge, AVersion1ProfileGivesTheRuleAndTheSitesList) {
  write_profile("ours", fixture("site-1.toml"));
  age("listed, \"too\"", 1);
  write_file(remote("to_delete/tester"),
             "\"" + remote("scratch/listed, \"\"too\"\"").string() + "\",\"1\"\r\n\r\n" +
                 "ada 12 " + remote("scratch/fresh").string() + " 3 2026-01-01\n/elsewhere/x\n");
  EXPECT_EQ(at_risk({"cluster:scratch"}),
            (Names{"fresh", "listed, \"too\"", "run/old", "run/soon"}));
  const Outcome shown = stage({"expiring", "cluster:scratch"});
  EXPECT_TRUE(mentions(shown.out, "4 files"));
  EXPECT_TRUE(mentions(shown.err, "over-warn"));
  EXPECT_TRUE(mentions(shown.err, "unconfirmed"));
  EXPECT_EQ(atime_of("run/old"), now_ - 100 * day);
}

TEST_F(Purge, ABuiltInProfileCanBeChanged) {
  write_file(config_file(), "[hosts.cluster]\nsite = \"Narval\"\n");
  write_profile("narval", "[areas.scratch]\r\npaths = [\"@HOME/scratch\"]\r\n");
  const Report report = json({"expiring", "--within", "40d", "cluster:scratch/run"});
  const std::time_t due = report.number(report.find("files", "old") + "expires");
  EXPECT_EQ(std::localtime(&due)->tm_mday, 15);
  write_profile("narval", "[areas.scratch]\npurge = \"sixty\"\n");
  EXPECT_TRUE(mentions(stage({"expiring", "cluster:scratch"}).err, "narval.toml: line 2"));
}

TEST_F(Purge, WhatIsBackedUpIsNotAtRisk) {
  ASSERT_TRUE(exits(
      0, stage({"backup", "--expiring", "14d", "--after", "60d", "cluster:scratch", "backup"})));
  EXPECT_FALSE(fs::exists(local("backup/fresh")));
  for (const std::string& place : Names{"cluster:scratch", remote("scratch")})
    EXPECT_EQ(at_risk({place, "--after", "60d", "--by", "mtime", "--backup", "backup"}), Names{});

  age("run/soon", 55);
  fs::remove(local("backup/run/old"));
  EXPECT_EQ(at_risk({"cluster:scratch", "--after", "60d", "--by", "mtime", "--backup", "backup"}),
            (Names{"run/old", "run/soon"}));
}

TEST_F(Purge, ABackupInAPurgedAreaDoesNotCount) {
  write_profile("ours", fixture("site-1.toml"));
  EXPECT_TRUE(mentions(stage({"backup", "cluster:scratch/run", "cluster:scratch/backup"}).err,
                       "is purged"));
  EXPECT_EQ(at_risk({"cluster:scratch/run", "--by", "mtime", "--backup", "cluster:scratch/backup"}),
            (Names{"old", "soon"}));
}

TEST_F(Purge, FilesAtRiskGoFirstAndTheOthersDoNotCountAsVanished) {
  write_profile("ours", fixture("site-1.toml"));
  const std::string said = stage({"backup", "-v", "cluster:scratch", "backup"}).out;
  ASSERT_TRUE(mentions(said, "fresh"));
  EXPECT_LT(said.find("run/soon"), said.find("fresh"));
  EXPECT_FALSE(
      json({"backup", "--expiring", "1d", "cluster:scratch", "backup"}).has("gone/0/path"));
}

TEST_F(Purge, OldFilesAreRestoredToScratch) {
  ASSERT_TRUE(exits(0, stage({"backup", remote("scratch"), "backup"})));
  remove_tree(remote("scratch/run"));
  ASSERT_TRUE(exits(0, stage({"restore", "backup", "cluster:scratch"})));
  EXPECT_GE(atime_of("run/old"), now_ - 5);
  EXPECT_EQ(mtime_of(remote("scratch/run/old")), now_ - 100 * day);
  EXPECT_EQ(at_risk({"cluster:scratch", "--after", "60d"}), Names{});
}

TEST_F(Purge, WhereMtimeCountsNewCopiesGetThePresentTimeOnce) {
  write_profile("ours",
                "hosts = [\"cluster\"]\n[areas.s]\npaths = [\"@HOME/scratch\"]\n"
                "purge = \"14d\"\npurge_by = [\"mtime\"]\n");
  make_files(local("data"), {"a"});
  EXPECT_TRUE(mentions(stage({"push", "data", "cluster:scratch/"}).err, "present time"));
  EXPECT_GE(mtime_of(remote("scratch/data/a")), now_ - 5);
  set_mtime(remote("scratch/data/a"), now_ - 9 * day);
  EXPECT_EQ(json({"push", "data", "cluster:scratch/"}).number("files_unchanged"), 1);
  EXPECT_EQ(mtime_of(remote("scratch/data/a")), now_ - 9 * day);

  ASSERT_TRUE(exits(0, stage({"push", "--times", "keep", "data", "cluster:scratch/kept"})));
  EXPECT_TRUE(same_tree(local("data"), remote("scratch/kept")));
}

}  // namespace
}  // namespace stage::test
