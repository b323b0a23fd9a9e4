#include <csignal>

#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

// A transfer of one large file, slowed so that something can happen in the middle of it.
class Midway : public RouteTest {
protected:
  static constexpr std::int64_t size = 32 * mib;

  Midway() : RouteTest{{.relayed = true}} { write_file(source("large"), content_); }

  Launch slow_transfer() const { return with_json(transfer({"--bwlimit", "16M"})); }

  [[nodiscard]] bool reaches(Process& process, std::int64_t bytes) const {
    const auto reached = [&] { return temporary_bytes_in(destination()) >= bytes; };
    return eventually([&] { return reached() || !process.running(); }) && process.running();
  }

  Outcome stop_with(int signal) const {
    Process process{slow_transfer()};
    EXPECT_TRUE(reaches(process, 22 * mib)) << process.wait();
    process.signal(signal);
    Outcome outcome = process.wait();
    EXPECT_FALSE(fs::exists(destination("large")));
    return outcome;
  }

  void expect_rerun_to_continue() const {
    const Report rerun = copy();
    EXPECT_TRUE(exits(0, rerun));
    EXPECT_GE(rerun.number("bytes_resumed"), 4 * mib);
    EXPECT_EQ(rerun.number("bytes_resumed") + rerun.number("bytes_sent"), size);
    EXPECT_TRUE(same_tree(source(), destination()));
    EXPECT_TRUE(exits(0, json(between("diff", {"--checksum"}))));
  }

  std::string content_ = random_bytes(size);
};

INSTANTIATE_TEST_SUITE_P(By, Midway, testing::Values(Route::push, Route::pull), route_name);

TEST_P(Midway, AKilledRunIsContinued) {
  EXPECT_TRUE(exits(-SIGKILL, stop_with(SIGKILL)));
  const std::int64_t before = server_.relay().bytes_up() + server_.relay().bytes_down();
  expect_rerun_to_continue();
  EXPECT_LT(server_.relay().bytes_up() + server_.relay().bytes_down() - before, size - 2 * mib);
}

TEST_P(Midway, AKilledRunIsContinuedWhileTheServerHoldsTheOldConnection) {
  server_.relay().hold_server_side();
  stop_with(SIGKILL);
  expect_rerun_to_continue();
}

TEST_P(Midway, CtrlCExits130AndKeepsTheProgress) {
  EXPECT_TRUE(exits(130, Report{stop_with(SIGINT)}));
  expect_rerun_to_continue();
}

// The terminal sends its signal to the ssh child too.
TEST_P(Midway, CtrlCOnATerminalWithTheSystemsSsh) {
  {
    Process process{on_terminal(transfer({"--ssh", "openssh", "--bwlimit", "16M"}))};
    ASSERT_TRUE(reaches(process, 22 * mib)) << process.wait();
    process.type("\x03");
    EXPECT_TRUE(exits(130, process.wait()));
  }
  expect_rerun_to_continue();
}

TEST_P(Midway, CtrlCWorksOnASilentLink) {
  Process process{with_json(transfer({"--bwlimit", "16M", "--timeout", "600"}))};
  ASSERT_TRUE(reaches(process, 1 * mib)) << process.wait();
  server_.relay().freeze();
  process.signal(SIGINT);
  EXPECT_TRUE(exits(130, process.wait(std::chrono::seconds{20})));
}

TEST_P(Midway, AFragmentOfAnOlderVersionIsNotUsed) {
  stop_with(SIGKILL);
  write_file(source("large"), random_bytes(size, 2));
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Midway, APurgedFragmentIsNotContinued) {
  stop_with(SIGINT);
  for (const std::string& name : temporaries_in(destination())) fs::remove(destination(name));
  const Report rerun = copy();
  EXPECT_TRUE(exits(0, rerun));
  EXPECT_EQ(rerun.number("bytes_resumed"), 0);
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Midway, ASecondRunOnThePairExitsFour) {
  Process first{with_json(transfer({"--bwlimit", "16M"}))};
  ASSERT_TRUE(reaches(first, 1 * mib)) << first.wait();
  first.signal(SIGSTOP);
  EXPECT_TRUE(exits(4, copy()));
  const Arguments forward = transfer();
  EXPECT_TRUE(exits(4, json({"pull", forward[2], forward[1]})));
  make_files(local("other"), {"file"});
  EXPECT_TRUE(exits(0, stage({"push", "other", "cluster:"})));
  first.signal(SIGCONT);
  EXPECT_TRUE(exits(0, first.wait()));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Midway, AGrowingLogIsPublishedAsATruePrefix) {
  Process process{slow_transfer()};
  ASSERT_TRUE(eventually([&] {
    append_file(source("large"), "one more line\n");
    return !process.running();
  }));
  EXPECT_TRUE(exits(0, process.wait()));
  const std::string published = read_file(destination("large"));
  EXPECT_GE(std::ssize(published), size);
  EXPECT_LT(published.size(), fs::file_size(source("large"))) << "it did not grow meanwhile";
  EXPECT_TRUE(read_file(source("large")).starts_with(published));

  append_file(source("large"), "the last line\n");
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Midway, AFileRewrittenOnceIsTriedAgain) {
  const std::string rewritten = random_bytes(size, 2);
  Process process{slow_transfer()};
  ASSERT_TRUE(reaches(process, 8 * mib)) << process.wait();
  // Held still, or on a busy machine the copy could end before the rewrite begins.
  process.signal(SIGSTOP);
  write_at(source("large"), 0, rewritten);
  process.signal(SIGCONT);
  EXPECT_TRUE(exits(0, process.wait()));
  EXPECT_TRUE(same_tree(source(), destination()));
}

TEST_P(Midway, AFileThatKeepsBeingRewrittenIsReported) {
  write_file(destination("large"), "the old version");
  set_mtime(destination("large"), 1'000'000'000);
  flags_.emplace_back("--overwrite");
  Process process{slow_transfer()};
  std::uint64_t version = 0;
  ASSERT_TRUE(eventually([&] {
    const std::string mark = random_bytes(8, ++version);
    for (std::int64_t at = 0; at < size; at += mib) write_at(source("large"), at, mark);
    return !process.running();
  }));
  const Report report{process.wait()};
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), Names{"large"});
  EXPECT_TRUE(holds(destination("large"), "the old version"));
  EXPECT_EQ(files_in(destination()), Names{"large"});
}

TEST_P(Midway, AFileReplacedByRenameArrivesAsOneVersion) {
  const std::string replacement = random_bytes(size, 2);
  write_file(source("../next"), replacement);
  Process process{slow_transfer()};
  ASSERT_TRUE(reaches(process, 4 * mib)) << process.wait();
  fs::rename(source("../next"), source("large"));
  EXPECT_TRUE(exits(0, process.wait()));
  const std::string published = read_file(destination("large"));
  EXPECT_TRUE(published == content_ || published == replacement);
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_TRUE(holds(destination("large"), replacement));
}

using Mishap = StageTest;

TEST_F(Mishap, ARemoteFileThatVanishesIsReportedAndNotRecorded) {
  Sshd& server = start({.faults = SftpFaults{.vanish = "rotated.pt"}});
  make_files(remote("data"), {"kept.pt", "rotated.pt"});
  const auto mtime = mtime_of(remote("data/rotated.pt"));
  const Report report = json({"pull", "cluster:data", "."});
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.problems("vanished"), Names{"rotated.pt"});
  EXPECT_EQ(report.number("files_copied"), 1);
  EXPECT_EQ(files_in(local("data")), Names{"kept.pt"});

  // Had it been recorded, --delete would take this lookalike.
  server.set_faults({});
  make_files(local("data"), {"rotated.pt"});
  set_mtime(local("data/rotated.pt"), mtime);
  EXPECT_EQ(json({"pull", "--delete", "cluster:data", "."}).number("files_deleted"), 0);
}

TEST_F(Mishap, LocalFilesThatVanishAreReported) {
  constexpr int count = 100;
  start();
  make_many_files(local("data"), count, 512 * kib);
  Process push{with_json({"push", "--bwlimit", "16M", "data", "cluster:"})};
  ASSERT_TRUE(eventually([&] { return !files_in(remote("data")).empty() || !push.running(); }));
  push.signal(SIGSTOP);
  for (const std::string& name : files_in(local("data"))) fs::remove(local("data") / name);
  push.signal(SIGCONT);
  const Report report{push.wait()};
  EXPECT_TRUE(exits(0, report));
  EXPECT_GT(report.number("files_vanished"), 0);
  EXPECT_EQ(report.number("files_copied") + report.number("files_vanished"), count);
  EXPECT_EQ(std::ssize(files_in(remote("data"))), report.number("files_copied"));
}

TEST_F(Mishap, AFailedUploadLeavesTheOldFileAndOthersTemporaries) {
  start({.faults = SftpFaults{.space = 300 * kib}});
  write_file(remote("data/model"), "the old version");
  make_files(remote("data"), {"model.tmp", ".model.partial"});
  write_file(local("data/model"), random_bytes(1 * mib));
  const Report report = json({"push", "--overwrite", "data", "cluster:"});
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), Names{"model"});
  EXPECT_TRUE(holds(remote("data/model"), "the old version"));
  EXPECT_EQ(files_in(remote("data")), (Names{".model.partial", "model", "model.tmp"}));
}

TEST_F(Mishap, AFullDestinationStopsTheRunAndTheRerunContinues) {
  constexpr int count = 3000;
  constexpr std::int64_t size = 32 * kib;
  Sshd& server = start({.faults = SftpFaults{.space = 50 * size}, .relayed = true});
  make_many_files(local("data"), count, size);
  const Outcome full = stage({"push", "data", "cluster:"});
  EXPECT_TRUE(exits(1, full));
  EXPECT_TRUE(mentions(full.err, "quota"));
  EXPECT_LT(server.relay().bytes_up(), count * size / 2);
  const Names finished = files_in(remote("data"));
  EXPECT_NE(finished, Names{});
  for (const std::string& name : finished) {
    ASSERT_TRUE(holds(remote("data") / name, read_file(local("data") / name)));
  }

  server.set_faults({});
  const Report rerun = json({"push", "data", "cluster:"});
  EXPECT_TRUE(exits(0, rerun));
  EXPECT_EQ(rerun.number("files_copied"), count - std::ssize(finished));
  EXPECT_TRUE(same_tree(local("data"), remote("data")));
}

TEST_F(Mishap, AFailedCloseIsNotPublishedOrTrusted) {
  Sshd& server = start({.faults = SftpFaults{.fail_close = true}});
  write_file(local("data/small"), "small");
  write_file(local("data/large"), random_bytes(24 * mib));
  EXPECT_TRUE(exits(1, json({"push", "data", "cluster:"})));
  EXPECT_EQ(files_in(remote("data")), temporaries_in(remote("data")));

  server.set_faults({});
  const Report rerun = json({"push", "data", "cluster:"});
  EXPECT_TRUE(exits(0, rerun));
  EXPECT_EQ(rerun.number("bytes_resumed"), 0);
  EXPECT_TRUE(same_tree(local("data"), remote("data")));
}

TEST_F(Mishap, AnUnwritableDestinationIsNamed) {
  start();
  make_dataset(local("data"));
  fs::create_directory(remote("theirs"));
  set_mode(remote("theirs"), 0555);
  const Outcome outcome = stage({"push", "data", "cluster:theirs/"});
  EXPECT_TRUE(exits(1, outcome));
  EXPECT_TRUE(mentions(outcome.err, "permission"));
  EXPECT_EQ(mode_of(remote("theirs")), 0555U);
}

}  // namespace
}  // namespace stage::test
