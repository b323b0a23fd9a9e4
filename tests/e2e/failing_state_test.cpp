// State that cannot be written or read costs speed, and never data.
#include "tests/support/backup_test.hpp"

namespace stage::test {
namespace {

class FailingState : public BackupTest {
protected:
  FailingState() { make_files(data(), {"result", "stays-1", "stays-2", "stays-3"}); }

  Report push(Arguments flags = {}) const {
    flags.insert(flags.begin(), {"push", "data", "out"});
    return json(std::move(flags));
  }

  /// As under a full quota, what is there can be read, and nothing can be added.
  void fill_home(bool full = true) const {
    for (const auto& entry : fs::recursive_directory_iterator(state()))
      set_mode(entry, (entry.is_directory() ? 0500 : 0400) | (full ? 0 : 0200));
  }
};

TEST_F(FailingState, AMoveThatCannotBeRecordedRemovesNothing) {
  ASSERT_TRUE(exits(0, push()));
  fill_home();
  const Report report = push({"--move", "--exclude", "stays-*"});
  EXPECT_NE(report.exit_code, 0) << report;
  EXPECT_TRUE(mentions(report.text("error/message"), "nothing was removed"));
  EXPECT_TRUE(holds(data("result"), "result"));

  fill_home(false);
  EXPECT_EQ(push({"--move", "--exclude", "stays-*"}).number("files_moved"), 1);
  EXPECT_TRUE(exits(0, push({"--delete"})));
  EXPECT_TRUE(holds(out("result"), "result"));
}

TEST_F(FailingState, OurOwnWritesAreNoConflictButAnEditStillIs) {
  ASSERT_TRUE(exits(0, push()));
  fill_home();
  for (const std::string content : {"second", "the third"}) {
    write_file(data("result"), content);
    EXPECT_TRUE(exits(0, push()));
    EXPECT_TRUE(holds(out("result"), content));
  }
  write_file(out("stays-1"), "their edit");
  write_file(data("stays-1"), "our later edit");
  EXPECT_EQ(push().problems("conflict"), Names{"stays-1"});

  fill_home(false);
  write_file(data("result"), "and a fourth");
  EXPECT_EQ(push().problems("conflict"), Names{"stays-1"});
  EXPECT_TRUE(holds(out("result"), "and a fourth"));
  EXPECT_TRUE(holds(out("stays-1"), "their edit"));
}

TEST_F(FailingState, ALedgerThatCouldNotBeUpdatedVouchesForItsFolder) {
  start();
  const Arguments arguments = {"push", "data", "cluster:"};
  ASSERT_TRUE(exits(0, stage(arguments)));
  const Names names = files_in(data());
  for (const std::string& name : names) write_file(data(name), "sent, and recorded nowhere");
  Launch launch = command(arguments);
  launch.arguments.insert(launch.arguments.begin(),
                          {"sh", "-c", R"((ulimit -f 0; exec "$@") 2>&1 | cat)", "sh"});
  ASSERT_TRUE(mentions(run(launch).out, "cannot be recorded"));
  ASSERT_TRUE(same_tree(data(), remote("data")));

  for (const std::string& name : names) write_file(data(name), "edited again");
  EXPECT_TRUE(exits(0, stage(arguments)));
  EXPECT_TRUE(same_tree(data(), remote("data")));
  write_file(remote("data/result"), "their edit");
  write_file(data("result"), "our later edit");
  EXPECT_EQ(json(arguments).problems("conflict"), Names{"result"});
}

TEST_F(FailingState, AJournalThatCannotBeReadIsNotThrownAway) {
  ASSERT_TRUE(exits(0, push()));
  const fs::path journal = files_ending(state(), ".ledger").at(0).replace_extension(".journal");
  write_file(journal, "may hold the mark of a move");
  set_mode(journal, 0);
  fs::remove(data("result"));
  EXPECT_TRUE(mentions(stage({"push", "--delete", "data", "out"}).err, journal.filename()));
  EXPECT_TRUE(holds(out("result"), "result"));
  set_mode(journal, 0600);
  EXPECT_TRUE(holds(journal, "may hold the mark of a move"));
}

TEST_F(FailingState, MoreSourcesThanOpenFilesAllArrive) {
  Arguments arguments = {"push"};
  for (int i = 0; i < 300; ++i) {
    arguments.push_back("many/" + std::to_string(i));
    write_file(local(arguments.back()) / "file", arguments.back());
  }
  arguments.emplace_back("out/");
  Launch launch = command(arguments);
  launch.arguments.insert(launch.arguments.begin(),
                          {"sh", "-c", R"(ulimit -n 200; exec "$@")", "sh"});
  EXPECT_TRUE(exits(0, run(launch)));
  EXPECT_EQ(contents_of(out()), contents_of(local("many")));
}

}  // namespace
}  // namespace stage::test
