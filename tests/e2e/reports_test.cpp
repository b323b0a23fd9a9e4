#include <sys/stat.h>

#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Comparing : public RouteTest {
protected:
  void SetUp() override {
    make_dataset(source());
    ASSERT_TRUE(exits(0, copy()));
  }
};

INSTANTIATE_TEST_SUITE_P(By, Comparing, testing::Values(Route::push, Route::pull), route_name);

TEST_P(Comparing, DiffAndADryRunShowThePlanAndChangeNothing) {
  EXPECT_TRUE(exits(0, json(between("diff"))));
  make_files(source(), {"new/file"});
  write_file(source("notes.txt"), "longer notes than before");
  set_mode(source("run.sh"), 0700);
  fs::remove(source("empty"));
  const TempDir before;
  run_or_throw(program({"cp", "-a", destination(), before / "copy"}));

  const Report diff = json(between("diff", {"--delete"}));
  const Report dry_run = copy({"--dry-run", "--delete"});
  EXPECT_TRUE(exits(1, diff));
  EXPECT_TRUE(exits(0, dry_run));
  for (const Report* report : {&diff, &dry_run}) {
    EXPECT_EQ(report->raw("dry_run"), "true");
    EXPECT_EQ(report->changes("create"), Names{"new/file"});
    EXPECT_EQ(report->changes("mkdir"), Names{"new"});
    EXPECT_EQ(report->changes("replace"), Names{"notes.txt"});
    EXPECT_EQ(report->changes("metadata"), Names{"run.sh"});
    EXPECT_EQ(report->changes("delete"), Names{"empty"});
    EXPECT_EQ(report->number(report->find("changes", "new/file") + "size"), 8);
    EXPECT_EQ(report->number("files_copied"), 2);
    EXPECT_EQ(report->number("bytes_sent"), 0);
  }
  EXPECT_TRUE(mentions(stage(between("diff")).out, "new/file"));
  EXPECT_TRUE(same_tree(before / "copy", destination()));
  EXPECT_EQ(copy({"--delete"}).number("bytes_copied"), diff.number("bytes_copied"));
}

TEST_P(Comparing, DiffFailsOnAConflictButNotOnAnExtraFile) {
  make_files(destination(), {"extra"});
  EXPECT_TRUE(exits(0, json(between("diff"))));
  write_file(destination("notes.txt"), "their edit");
  write_file(source("notes.txt"), "our own edit");
  const Report report = json(between("diff"));
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("conflict"), Names{"notes.txt"});
}

TEST_P(Comparing, VerifyFindsWhatTheLedgerCannot) {
  make_files(destination(), {"extra"});
  const Report clean = json(between("verify"));
  EXPECT_TRUE(exits(0, clean));
  EXPECT_EQ(clean.number("files_extra"), 1);
  EXPECT_EQ(clean.number("files_unchanged"), dataset_files);

  const fs::path rotten = destination("train/deep/weights.pt");
  const auto mtime = mtime_of(rotten);
  write_at(rotten, 500 * kib, "rot");
  set_mtime(rotten, mtime);
  fs::remove(destination("empty"));
  fs::remove(destination("latest"));
  fs::create_symlink("train/deep/WEIGHTS.pt", destination("latest"));
  const Report report = json(between("verify"));
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("differs"), (Names{"latest", "train/deep/weights.pt"}));
  EXPECT_EQ(report.problems("missing"), Names{"empty"});
  EXPECT_GE(report.number("differences"), 2);
  EXPECT_FALSE(fs::exists(destination("empty")));
}

TEST_P(Comparing, BeingUnableToHashIsNotAMismatch) {
  set_mode(destination("notes.txt"), 0);
  const Report report = json(between("verify"));
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), Names{"notes.txt"});
  EXPECT_EQ(report.number("differences"), 0);
}

class Hashing : public StageTest {
protected:
  static constexpr std::int64_t size = 4 * mib;

  void expect_true_verdicts(const Sshd& server) {
    write_file(local("data/file"), random_bytes(size, 1));
    write_file(server.home() / "data/file", random_bytes(size, 1));
    EXPECT_TRUE(exits(0, json({"verify", "data", "cluster:"})));
    write_file(server.home() / "data/file", random_bytes(size, 2));
    EXPECT_EQ(json({"verify", "data", "cluster:"}).problems("differs"), Names{"file"});
  }
};

TEST_F(Hashing, HappensOnTheFarSideWhereThereIsAShell) {
  Sshd& server = start({.relayed = true});
  expect_true_verdicts(server);
  EXPECT_LT(server.relay().bytes_down(), size / 4);
}

TEST_F(Hashing, ReadsBackWhereThereIsNone) {
  Sshd& server = start({.sftp_only = true, .relayed = true});
  expect_true_verdicts(server);
  EXPECT_GT(server.relay().bytes_down(), size);
}

TEST_F(Hashing, ReadsBackWhereTheToolIsBroken) {
  const Sshd& server = start({.startup = "PATH=$HOME/bin:$PATH"});
  write_script(remote("bin/sha256sum"), "echo 'not installed' >&2; exit 127");
  expect_true_verdicts(server);
}

TEST_F(Hashing, NeverTakesStartUpTextForAHash) {
  const std::string line = std::string(64, 'a') + "  file";
  expect_true_verdicts(
      start({.internal_sftp = true, .startup = "echo '" + line + "'; printf 'no line end'"}));
}

class Output : public StageTest {
protected:
  Output() {
    start();
    make_dataset(local("data"));
  }
};

TEST_F(Output, TheDocumentHasEveryKey) {
  const Report report = json({"push", "-v", "data", "cluster:"});
  EXPECT_EQ(report.number("version"), 1);
  EXPECT_EQ(report.text("command"), "push");
  EXPECT_EQ(report.raw("error"), "null");
  EXPECT_EQ(report.raw("dry_run"), "false");
  EXPECT_EQ(report.number("files_copied"), dataset_files);
  EXPECT_GT(report.number("bytes_copied"), 709 * kib);
  EXPECT_GT(report.number("bytes_sent"), 709 * kib);
  EXPECT_GE(report.number("folders_created"), 3);
  for (const char* key :
       {"bytes_resumed", "files_unchanged", "files_updated", "files_deleted", "files_extra",
        "files_failed", "conflicts", "differences", "files_vanished", "files_skipped"}) {
    EXPECT_EQ(report.number(key), 0) << key;
  }
  for (const char* key : {"problems", "notes", "seconds"}) EXPECT_TRUE(report.has(key)) << key;
}

TEST_F(Output, ANameThatIsNotUtf8ComesWithItsBytes) {
  make_files(remote("odd"), {"a\xff"});
  const Report listing = json({"ls", "cluster:odd"});
  EXPECT_EQ(listing.text("entries/0/path"), "a\xef\xbf\xbd");
  EXPECT_EQ(listing.text("entries/0/path_hex"), "61ff");
  set_mode(remote("odd/a\xff"), 0);
  EXPECT_EQ(json({"pull", "cluster:odd", "."}).text("problems/0/path_hex"), "61ff");
}

TEST_F(Output, ADryRunMakesNoDestination) {
  EXPECT_EQ(json({"push", "-n", "data", "cluster:a/b/"}).number("files_copied"), dataset_files);
  EXPECT_TRUE(exits(1, stage({"verify", "data", "cluster:a/b/"})));
  EXPECT_FALSE(fs::exists(remote("a")));
}

TEST_F(Output, QuietPlainAndVerbose) {
  const Outcome quiet = stage({"push", "-q", "data", "cluster:quiet"});
  EXPECT_TRUE(exits(0, quiet));
  EXPECT_EQ(quiet.out + quiet.err, "");
  const Outcome plain = stage({"push", "data", "cluster:plain"});
  EXPECT_FALSE(mentions(plain.out + plain.err, "cat.jpg"));
  EXPECT_EQ((plain.out + plain.err).find_first_of("\x1b\r"), std::string::npos) << plain;
  EXPECT_TRUE(mentions(plain.out, std::to_string(dataset_files) + " files"));
  const Outcome verbose = stage({"push", "-v", "data", "cluster:verbose"});
  EXPECT_TRUE(mentions(verbose.out + verbose.err, "train/cat.jpg"));
}

TEST_F(Output, TheLogFileIsAppendedToEvenWhenQuiet) {
  write_file(local("log"), "earlier\n");
  EXPECT_TRUE(exits(0, stage({"push", "-q", "--log-file", "log", "data", "cluster:"})));
  EXPECT_TRUE(exits(2, stage({"push", "--log-file", "log", "absent", "cluster:"})));
  const std::string log = read_file(local("log"));
  EXPECT_TRUE(log.starts_with("earlier\n"));
  EXPECT_TRUE(mentions(log, "train/cat.jpg"));
  EXPECT_TRUE(mentions(log, "absent"));
}

TEST_F(Output, ProgressIsLiveAndFitsEightyColumns) {
  write_file(local("data") / std::string(200, 'n'), random_bytes(4 * mib));
  Process push{on_terminal({"push", "--bwlimit", "2M", "data", "cluster:"})};
  ASSERT_TRUE(push.shows("B/s")) << push.output();
  EXPECT_TRUE(push.running());
  const Outcome outcome = push.wait();
  EXPECT_TRUE(exits(0, outcome));
  EXPECT_GE(occurrences(outcome.out, "B/s"), 3);
  EXPECT_TRUE(has_colour(outcome.out));
  for (const std::string& line : lines_of(without_escapes(outcome.out))) {
    EXPECT_LE(columns_of(line), 80) << line;
  }
}

TEST_F(Output, NoColorIsHonoured) {
  environment_["NO_COLOR"] = "1";
  const Outcome outcome = run(on_terminal({"push", "data", "cluster:"}));
  EXPECT_TRUE(exits(0, outcome));
  EXPECT_FALSE(has_colour(outcome.out)) << outcome;
}

TEST_F(Output, LsDescribesEitherKindOfPlace) {
  make_dataset(remote("data"));
  for (const auto& [place, folder] :
       {std::pair{"data", local("data")}, std::pair{"cluster:data", remote("data")}}) {
    ASSERT_EQ(mkfifo((folder / "fifo").c_str(), 0644), 0);
    const Report top = json({"ls", place});
    EXPECT_TRUE(exits(0, top));
    EXPECT_EQ(top.entries("file"), (Names{"empty", "notes.txt", "run.sh"}));
    EXPECT_EQ(top.entries("folder"), (Names{"hollow", "train"}));
    EXPECT_EQ(top.entries("special"), Names{"fifo"});
    EXPECT_EQ(top.text(top.find("entries", "latest") + "target"), "train/deep/weights.pt");

    const Report all = json({"ls", "-R", place});
    const std::string cat = all.find("entries", "train/cat.jpg");
    EXPECT_EQ(all.number(cat + "size"), 9 * kib);
    EXPECT_EQ(all.number(cat + "mtime"), mtime_of(folder / "train/cat.jpg"));
    EXPECT_EQ(std::stoi(all.text(cat + "mode"), nullptr, 8), 0600);
    EXPECT_FALSE(all.has(cat + "target"));

    EXPECT_FALSE(mentions(stage({"ls", place}).out, "weights.pt"));
    EXPECT_TRUE(mentions(stage({"ls", "-l", place}).out, "weights.pt"));
    EXPECT_EQ(json({"ls", std::string{place} + "/run.sh"}).entries("file"), Names{"run.sh"});
  }
}

TEST_F(Output, LsNamesAFolderThatItCannotRead) {
  make_files(remote("data"), {"closed/a", "open/b"});
  set_mode(remote("data/closed"), 0);
  const Report report = json({"ls", "-R", "cluster:data"});
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), Names{"closed"});
  EXPECT_EQ(report.entries("file"), Names{"open/b"});
}

}  // namespace
}  // namespace stage::test
