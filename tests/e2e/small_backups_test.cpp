// A backup that runs often stays small: files that only grow, and checkpoints that rotate.
#include <algorithm>

#include "tests/support/fixtures.hpp"
#include "tests/support/job_test.hpp"

namespace stage::test {
namespace {

std::uintmax_t bytes_in(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  for (const std::string& name : files_in(folder)) bytes += fs::file_size(folder / name);
  return bytes;
}

class SmallBackups : public JobTest {
protected:
  /// Gives all that the log then holds.
  std::string add_to_log(const std::string& more, const Arguments& flags = {}) {
    write_young("log", log_ += more);
    EXPECT_TRUE(exits(0, backup(flags)));
    return log_;
  }

  std::string log_at(int snapshot) const {
    return restored({"--at", std::to_string(snapshot), "log"})["log"];
  }

  /// Writes checkpoint `number` of two series, and removes the one before.
  void rotate_to(int number, const Arguments& flags = {}) {
    fs::remove(data(file(number - 1)));
    fs::remove_all(data(folder(number - 1)));
    write_young(file(number), checkpoint(file(number)));
    write_young(folder(number) + "/a.pt", checkpoint(folder(number)));
    EXPECT_TRUE(exits(0, backup(flags)));
  }

  static std::string file(int number) { return "epoch_" + std::to_string(number) + ".pt"; }
  static std::string folder(int number) { return "checkpoint-" + std::to_string(number); }

  Names all_that_is_kept() const {
    Names names;
    for (const auto& [name, content] : restored({"--all"})) names.push_back(name);
    return names;
  }

  std::string log_;
};

class GrowingFiles : public SmallBackups, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(Packed, GrowingFiles, testing::Values("never", "always"),
                         [](const auto& how) { return how.param; });

TEST_P(GrowingFiles, TakeRoomOnceAndGiveEveryVersionBack) {
  Names versions;
  for (const char letter : {'a', 'b', 'c', 'd'})
    versions.push_back(add_to_log(std::string(100'000, letter), {"--pack", GetParam()}));
  EXPECT_LT(bytes_in(stored()), 420'000U);
  for (int night = 1; night <= 4; ++night) EXPECT_EQ(log_at(night), versions[night - 1]);
  const Report checked = check_backup({"--read-data"});
  EXPECT_TRUE(exits(0, checked));
  EXPECT_EQ(checked.number("bytes_read"), 400'000);
}

TEST_P(GrowingFiles, AVersionStaysWhileItsStartIsNeeded) {
  const std::string first = add_to_log("one\n", {"--pack", GetParam(), "--tag", "first"});
  for (const char* line : {"two\n", "three\n"}) add_to_log(line, {"--pack", GetParam()});
  log_.clear();
  add_to_log("a longer one, begun anew\n", {"--keep-versions", "1"});
  EXPECT_EQ(log_at(1), first);
  EXPECT_TRUE(exits(1, restore({"--at", "2"})));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
  EXPECT_EQ(log_at(1), first);
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1", "--untag", "first"})));
  EXPECT_EQ(files_in(stored(".stage/versions")), Names{});
}

TEST_F(SmallBackups, ALargeLogOnAServerGrowsAcrossBlocks) {
  keep_backup_on_server();
  const std::string first = add_to_log(std::string((4 << 20) + 1, 'a'));
  add_to_log(std::string(5 << 20, 'b'));
  EXPECT_EQ(files_in(stored(".stage/versions")), Names{});
  EXPECT_TRUE(log_at(1) == first);
}

TEST_F(SmallBackups, DamageToALogSparesTheVersionsThatEndBeforeIt) {
  const std::string first = add_to_log("one\n");
  const std::string second = add_to_log("two\n");
  corrupt(stored("log"), 5);
  EXPECT_TRUE(exits(1, check_backup({"--read-data"})));
  EXPECT_EQ(log_at(1), first);
  add_to_log("three\n");
  EXPECT_EQ(log_at(2), second);
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

TEST_F(SmallBackups, FourteenNightsTakeHalfAsMuchAgainAtMost) {
  for (int night = 1; night <= 14; ++night) {
    fs::remove(data(file(night - 2)));
    write_young(file(night), checkpoint(std::string(500'000, static_cast<char>('a' + night))));
    add_to_log(std::string(20'000, 'l'), {"--keep-rotated", "1"});
  }
  EXPECT_LE(2 * bytes_in(stored()), 3 * bytes_in(data()));
  EXPECT_EQ(all_that_is_kept(), (Names{file(12), file(13), file(14), "log"}));
  EXPECT_EQ(snapshots().size(), 14U);
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

TEST_F(SmallBackups, OnlyTheOlderRotatedCheckpointsGo) {
  make_files(data(), {"epoch_0001.pt", "a", "b", "c"});
  rotate_to(1, {"--tag", "first"});
  fs::remove(data("epoch_0001.pt"));
  for (int number = 2; number <= 5; ++number) rotate_to(number);
  const Names all = all_that_is_kept();
  EXPECT_EQ(backup({"-n", "--keep-rotated", "1"}).number("versions_dropped"), 4);
  EXPECT_EQ(prune({"-n", "--keep-rotated", "1"}).number("versions_removed"), 4);
  EXPECT_EQ(all_that_is_kept(), all);

  EXPECT_EQ(prune({"--keep-rotated", "1"}).number("versions_removed"), 4);
  EXPECT_EQ(all_that_is_kept(),
            (Names{"a", "b", "c", folder(1) + "/a.pt", folder(4) + "/a.pt", folder(5) + "/a.pt",
                   "epoch_0001.pt", file(1), file(4), file(5)}));
  EXPECT_FALSE(fs::exists(stored(folder(2))) || fs::exists(stored(file(2))));
  EXPECT_FALSE(fs::exists(out(folder(2))));
  EXPECT_TRUE(mentions(stage({"restore", "--at", "2", "backup", "then"}).err, "no longer kept"));
  EXPECT_EQ(backup({"--keep-rotated", "1"}).number("versions_dropped"), 0);
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));

  rotate_to(2);
  EXPECT_EQ(restored()[file(2)], checkpoint(file(2)));
}

// Its log grew twice, and two checkpoints were rotated away under --keep-rotated 1.
TEST_F(SmallBackups, AStoredBackupOfExecOpensAndContinues) {
  write_file(local("fixture.tar"), fixture("backup-2-exec.tar"));
  run_or_throw(program({"tar", "-xf", "fixture.tar"}));
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
  EXPECT_EQ(log_at(2), "1\n");
  EXPECT_EQ(restored({"--all"}), (Contents{{"checkpoint-2/state", "2\n"},
                                           {"checkpoint-3/state", "3\n"},
                                           {"log", "1\n2\n3\n"}}));
  environment_["TMPDIR"] = home();
  const Outcome job =
      stage({"exec", "--out", "backup", "--", "sh", "-c", "cd $STAGE_OUT; cat log */state"});
  EXPECT_TRUE(exits(0, job));
  EXPECT_EQ(job.out, "1\n2\n3\n3\n");
}

}  // namespace
}  // namespace stage::test
