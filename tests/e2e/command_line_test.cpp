#include "tests/support/sandbox.hpp"
#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Landing : public StageTest {
protected:
  Landing() { make_dataset(local("data")); }

  Sshd& server_ = start();
};

TEST_F(Landing, DependsOnlyOnWhatIsTyped) {
  const std::vector<Arguments> table = {
      {"data", "cluster:a/", "a/data"},
      {"data", "cluster:b", "b"},
      {"data/", "cluster:c/", "c/data"},
      {"data/.", "cluster:d/", "d"},
      {"data", "cluster:", "data"},
      {"data", "cluster:~/e/", "e/data"},
      {"data/", "tester@cluster:f/missing/parents/", "f/missing/parents/data"},
      {local("data"), "cluster:" + remote("g").string(), "g"},
  };
  for (const Arguments& row : table) {
    // The second run meets an existing folder, which is where cp and scp change their minds.
    for (int pass = 0; pass < 2; ++pass) {
      EXPECT_TRUE(exits(0, stage({"push", row[0], row[1]})));
      EXPECT_TRUE(same_tree(local("data"), remote(row[2]))) << row[0] << " " << row[1];
    }
  }
}

TEST_F(Landing, TheFirstLineShowsTheMapping) {
  const Outcome outcome = stage({"push", "data/", "cluster:projects/def-philg/"});
  ASSERT_TRUE(exits(0, outcome));
  EXPECT_TRUE(mentions(lines_of(outcome.out).at(0), "cluster:projects/def-philg/data"));
  const Report report = json({"push", "data/", "cluster:projects/def-philg/"});
  EXPECT_TRUE(mentions(report.text("mappings/0/source"), "data"));
  EXPECT_TRUE(mentions(report.text("mappings/0/destination"), "cluster:projects/def-philg/data"));
}

TEST_F(Landing, ADoubledNameIsRefusedWithBothSpellings) {
  const Outcome outcome = stage({"push", "data/", "cluster:data/"});
  EXPECT_TRUE(exits(2, outcome));
  EXPECT_TRUE(mentions(outcome.err, "data/data"));
  EXPECT_FALSE(fs::exists(remote("data")));
}

TEST_F(Landing, ASingleFileNeedsTheSlashToEnterAFolder) {
  fs::create_directory(remote("work"));
  const Outcome refused = stage({"push", "data/notes.txt", "cluster:work"});
  EXPECT_TRUE(exits(2, refused));
  EXPECT_TRUE(mentions(refused.err, "cluster:work/"));
  EXPECT_EQ(files_in(remote("work")), Names{});

  EXPECT_TRUE(exits(0, stage({"push", "data/notes.txt", "cluster:work/"})));
  EXPECT_TRUE(exits(0, stage({"push", "data/notes.txt", "cluster:work/new/renamed"})));
  EXPECT_EQ(files_in(remote("work")), (Names{"new/renamed", "notes.txt"}));
  EXPECT_TRUE(exits(0, stage({"pull", "cluster:work/new/renamed", "back"})));
  EXPECT_TRUE(holds(local("back"), "some notes\n"));
}

TEST_F(Landing, ASingleFileIsReportedByItsNameAndDeletesNoNeighbour) {
  make_files(remote("work"), {"neighbour", "notes.txt"});
  EXPECT_EQ(json({"push", "data/notes.txt", "cluster:work/"}).problems("conflict"),
            Names{"notes.txt"});
  EXPECT_TRUE(exits(0, stage({"push", "--overwrite", "--delete-unknown", "--force",
                              "data/notes.txt", "cluster:work/"})));
  EXPECT_EQ(files_in(remote("work")), (Names{"neighbour", "notes.txt"}));
}

TEST_F(Landing, SeveralSourcesNeedTheSlash) {
  write_file(local("extra"), "extra");
  EXPECT_TRUE(exits(2, stage({"push", "data", "extra", "cluster:work"})));
  EXPECT_FALSE(fs::exists(remote("work")));
  const Report report = json({"push", "data", "extra", "cluster:work/"});
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("files_copied"), dataset_files + 1);
  EXPECT_TRUE(mentions(report.text("mappings/1/destination"), "work/extra"));
  EXPECT_TRUE(same_tree(local("data"), remote("work/data")));
}

TEST_F(Landing, DotAndDotDotReceiveTheSource) {
  make_dataset(remote("results"));
  EXPECT_TRUE(exits(0, stage({"pull", "cluster:results", "."})));
  EXPECT_TRUE(same_tree(remote("results"), local("results")));
  Launch from_below = command({"pull", "cluster:results/notes.txt", ".."});
  from_below.directory = local("data");
  EXPECT_TRUE(exits(0, run(from_below)));
  EXPECT_TRUE(holds(local("notes.txt"), "some notes\n"));
}

TEST_F(Landing, ColonsInLocalNamesAndAddresses) {
  const Sshd& numeric = start({.alias = "::1"});
  make_dataset(local("a:b"));
  EXPECT_TRUE(exits(0, stage({"push", "./a:b", "[::1]:work/"})));
  EXPECT_TRUE(same_tree(local("a:b"), numeric.home() / "work/a:b"));
}

TEST_F(Landing, DriveIsReserved) {
  const Sshd& namesake = start({.alias = "drive"});
  EXPECT_TRUE(mentions(stage({"push", "data", "drive:work"}).err, "no login for Google Drive"));
  EXPECT_EQ(namesake.connections(), 0);
}

TEST_F(Landing, LinksAtAndAboveTheRootsAreFollowed) {
  fs::create_directory_symlink("data", local("scratch"));
  fs::create_directories(remote("lustre/group"));
  fs::create_directory_symlink("lustre/group", remote("projects"));
  EXPECT_TRUE(exits(0, stage({"push", "scratch", "cluster:projects/run/"})));
  EXPECT_TRUE(same_tree(local("data"), remote("lustre/group/run/scratch")));

  fs::create_directory_symlink("projects/run/scratch", remote("shortcut"));
  fs::create_directory(local("disk"));
  fs::create_directory_symlink("disk", local("back"));
  EXPECT_TRUE(exits(0, stage({"pull", "cluster:shortcut", "back"})));
  EXPECT_TRUE(same_tree(local("data"), local("disk")));
  EXPECT_TRUE(fs::is_symlink(local("back")));
}

TEST_F(Landing, OverlappingPlacesAreRefused) {
  fs::create_directory_symlink("data", local("alias"));
  make_dataset(remote("data"));
  const Names before = files_in(local(""));
  for (const Arguments& pair : std::vector<Arguments>{{"data", "data"},
                                                      {"data", "."},
                                                      {"data", "data/train/inner"},
                                                      {"data", "alias/new/inner"},
                                                      {"data/train", "data"},
                                                      {"cluster:data", "cluster:~/data/inner"}}) {
    EXPECT_TRUE(exits(2, stage({"push", pair[0], pair[1]}))) << pair[0] << " " << pair[1];
  }
  EXPECT_EQ(files_in(local("")), before);
  EXPECT_EQ(files_in(remote("data")), files_in(local("data")));
  EXPECT_FALSE(fs::exists(remote("data/inner")));
  EXPECT_TRUE(exits(0, stage({"push", "data", "data2"})));
}

TEST_F(Landing, HostToHost) {
  const Sshd& other = start({.alias = "other", .sftp_only = true});
  make_dataset(remote("run"));
  write_file(remote("run/large"), random_bytes(21 * mib + 3));
  EXPECT_TRUE(exits(0, stage({"push", "cluster:run", "other:saved/"})));
  EXPECT_TRUE(same_tree(remote("run"), other.home() / "saved/run"));
  EXPECT_TRUE(exits(0, stage({"verify", "cluster:run", "other:saved/"})));
  EXPECT_EQ(json({"pull", "other:saved/run", "cluster:run"}).number("bytes_sent"), 0);
}

using Usage = Landing;

TEST_F(Usage, EveryCommandHasHelpWithExamples) {
  const Outcome overview = run(program({Sandbox::stage_program(), "--help"}));
  EXPECT_TRUE(exits(0, overview));
  for (const std::string verb : {"push", "pull", "diff", "verify", "ls"}) {
    EXPECT_TRUE(mentions(overview.out, verb));
    const Outcome help = stage({verb, "--help"});
    EXPECT_TRUE(exits(0, help));
    EXPECT_TRUE(mentions(help.out, "example"));
    for (const std::string& line : lines_of(help.out)) EXPECT_LE(columns_of(line), 80) << line;
  }
}

TEST_F(Usage, MistakesExitTwoAndChangeNothing) {
  EXPECT_TRUE(exits(2, stage({"shove", "data", "cluster:copy"})));
  EXPECT_TRUE(exits(2, stage({"push", "data"})));
  EXPECT_TRUE(exits(2, stage({"push", "data", ""})));
  EXPECT_TRUE(exits(2, stage({"verify", "data", "cluster:copy", "--delete"})));
  for (Arguments flags : std::vector<Arguments>{{"--no-such-flag"},
                                                {"--bwlimit", "fast"},
                                                {"--chmod", "D999"},
                                                {"--ssh", "telnet"},
                                                {"--timeout", "soon"},
                                                {"--files-from", "missing"},
                                                {"--config", "missing"}}) {
    flags.insert(flags.begin(), {"push", "data", "cluster:copy"});
    const Outcome outcome = stage(flags);
    EXPECT_TRUE(exits(2, outcome)) << flags[3];
    EXPECT_NE(outcome.err, "") << flags[3];
    EXPECT_NE(json(flags).text("error/message"), "") << flags[3];
  }
  EXPECT_FALSE(fs::exists(remote("copy")));
}

TEST_F(Usage, AMissingSourceExitsTwo) {
  for (const Arguments& arguments :
       {Arguments{"push", "absent", "cluster:copy"}, Arguments{"pull", "cluster:absent", "copy"},
        Arguments{"ls", "cluster:absent"}}) {
    const Report report = json(arguments);
    EXPECT_TRUE(exits(2, report));
    EXPECT_EQ(report.number("version"), 1);
    EXPECT_EQ(report.text("command"), arguments.front());
    EXPECT_NE(report.text("error/kind"), "");
    EXPECT_TRUE(mentions(report.text("error/message"), "absent"));
  }
  EXPECT_FALSE(fs::exists(remote("copy")));
  EXPECT_FALSE(fs::exists(local("copy")));
}

TEST_F(Usage, TheUsersOwnSshConfigurationIsTheDefault) {
  write_file(home() / ".ssh/config", read_file(server_.config()));
  EXPECT_TRUE(exits(0, run(program({Sandbox::stage_program(), "push", "data", "cluster:"}))));
  EXPECT_TRUE(same_tree(local("data"), remote("data")));
}

using Configuration = Landing;

TEST_F(Configuration, ExcludesApplyAndAreOutranked) {
  write_file(config_file(), "version = 1\nexclude = [\"*.tmp1\", \"*.tmp2\", \"*.tmp3\"]\n");
  make_files(local("small"), {"a.tmp1", "b.tmp2", "c.tmp3"});
  write_file(local("small/.stageignore"), "!*.tmp2\n");
  EXPECT_TRUE(exits(0, stage({"push", "--include", "*.tmp3", "small", "copy"})));
  EXPECT_EQ(files_in(local("copy")), (Names{".stageignore", "b.tmp2", "c.tmp3"}));
}

TEST_F(Configuration, TheFlagNamesAnotherFile) {
  write_file(config_file(), "this is not read");
  write_file(local("other.toml"), "exclude = [\"train/\"]\n");
  EXPECT_TRUE(exits(0, stage({"push", "--config", "other.toml", "data", "copy"})));
  EXPECT_EQ(files_in(local("copy")), (Names{"empty", "latest", "notes.txt", "run.sh"}));
}

TEST_F(Configuration, MistakesAreNamed) {
  for (const Arguments& row :
       std::vector<Arguments>{{"exclud = []", "exclud"},
                              {"exclude = 3", "exclude"},
                              {"version = 99", "version"},
                              {"not toml", "config.toml"},
                              {"[hosts.cluster]\nchanels = 1", "chanels"},
                              {"[hosts.cluster]\nchannels = 9", "channels"},
                              {"[hosts.cluster]\nconnections = 0", "connections"},
                              {"[hosts.cluster]\nssh = \"telnet\"", "ssh"}}) {
    write_file(config_file(), row[0]);
    const Outcome outcome = stage({"push", "data", "cluster:"});
    EXPECT_TRUE(exits(2, outcome)) << row[0];
    EXPECT_TRUE(mentions(outcome.err, row[1]));
  }
  EXPECT_EQ(server_.connections(), 0);
}

TEST_F(Configuration, LimitsConnectionsChannelsAndCommands) {
  write_file(config_file(),
             "[hosts.cluster]\nconnections = 1\nchannels = 2\nshell = false\ntimeout = 60\n");
  write_file(local("data/large"), random_bytes(64 * mib));
  EXPECT_TRUE(exits(0, stage({"push", "data", "cluster:"})));
  EXPECT_EQ(server_.connections(), 1);
  EXPECT_LE(occurrences(server_.log(), "Starting session"), 2);
  EXPECT_TRUE(exits(0, stage({"verify", "data", "cluster:"})));
  EXPECT_EQ(server_.commands(), 0);
}

TEST_F(Configuration, ChoosesTheClientUnlessAFlagDoes) {
  write_file(config_file(), "[hosts.cluster]\nssh = \"openssh\"\n");
  const Outcome configured = stage({"ls", "-v", "cluster:"});
  EXPECT_TRUE(mentions(configured.out + configured.err, "openssh"));
  const Outcome flagged = stage({"ls", "-v", "--ssh", "libssh", "cluster:"});
  EXPECT_TRUE(mentions(flagged.out + flagged.err, "libssh"));
}

}  // namespace
}  // namespace stage::test
