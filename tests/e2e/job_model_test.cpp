// A job trains, writes in place, rotates and is killed, beside a real repository and database.
// Purges, backups and their crashes come in between, at random.
#include <random>

#include "tests/support/job_test.hpp"

namespace stage::test {
namespace {

Names differences(const Contents& a, const Contents& b) {
  Contents odd;
  std::ranges::set_symmetric_difference(a, b, std::inserter(odd, odd.end()));
  Names names;
  for (const auto& [name, content] : odd)
    names.push_back((a.contains(name) ? "not " : "extra ") + name);
  return names;
}

class BackupModelOfAJob : public JobTest,
                          public testing::WithParamInterface<std::tuple<Keeper, int>> {
protected:
  BackupModelOfAJob() {
    if (std::get<1>(GetParam()) >= first_encrypting_seed) encrypt();
    if (std::get<0>(GetParam()) == Keeper::drive) {
      keep_backup_on_drive(std::get<1>(GetParam()), /*with_faults=*/false);
    } else {
      keep_backup_on_server({.faults = SftpFaults{}});
      reach_data_by_server();
    }
  }

  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  static std::string epoch(int number) { return "epoch_" + std::to_string(number) + ".pt"; }

  void train() {
    for (int count = 1 + below(3); count > 0; --count) {
      ++epoch_;
      write_young(epoch(epoch_), checkpoint(epoch(epoch_)));
      fs::remove(data(epoch(epoch_ - 2)));
    }
    write_young("best.pt", best_ = checkpoint("best of " + epoch(epoch_)));
    write_file(data("results") / std::to_string(epoch_), "result");
    write_young("train.py", epoch(epoch_));
    commit("before");
    git({"add", "train.py"});
    commit(epoch(epoch_));
    if (below(3) == 0) git({"gc"});
    add_rows_and_die(10);
    rows_ += 10;
    if (below(2) == 0) sql("select count(*) from t");
  }

  void die_while_saving() {
    write_young(epoch(epoch_ + 1), cut_checkpoint(epoch(epoch_ + 1)));
    write_young("best.pt", below(2) == 0 ? "" : cut_checkpoint(std::to_string(random_())));
  }

  /// Everything but what a job has just written.
  void purge() {
    for (const std::string& name : files_in(data())) {
      const bool is_an_object =
          name.starts_with(".git/objects/") && !name.ends_with("commit-graph");
      if ((name.starts_with("results/") || is_an_object) && below(4) == 0) fs::remove(data(name));
    }
  }

  void expect_it_works(const fs::path& folder, int least_rows) const {
    EXPECT_TRUE(exits(0, run(git_command({"fsck"}, folder))));
    // Opening it would close its log.
    remove_tree(local("opened"));
    fs::copy(local(folder), local("opened"));
    const Names said = lines_of(rows("opened"));
    EXPECT_EQ(said.at(0), "ok");
    EXPECT_GE(std::stoi(said.at(1)), least_rows);
  }

  std::mt19937 random_{static_cast<unsigned>(std::get<1>(GetParam()))};
  int epoch_ = 0;
  int rows_ = 0;
  std::string best_;
};

INSTANTIATE_TEST_SUITE_P(OverSftp, BackupModelOfAJob, model_seeds(Keeper::server, 2));
INSTANTIATE_TEST_SUITE_P(OnDrive, BackupModelOfAJob, model_seeds(Keeper::drive, 1));
INSTANTIATE_TEST_SUITE_P(Encrypted, BackupModelOfAJob,
                         model_seeds(Keeper::server, 1, first_encrypting_seed));

TEST_P(BackupModelOfAJob, ARestoreGivesWhatWasLostAndAllOfItWorks) {
  for (int night = 0; night < 4 && !HasFailure(); ++night) {
    const int saved_rows = rows_;
    const std::string saved_best = best_;
    train();
    if (night > 0 && below(2) == 0) {
      die_while_saving();
      best_ = saved_best;
    }
    const Arguments flags = {"--keep-versions", "1", "--pack", below(2) == 0 ? "always" : "never"};
    if (night > 0 && killed_after(3 + below(120), backup_command(flags))) {
      ASSERT_TRUE(exits(0, restore()));
      expect_it_works("out", saved_rows);
    }
    ASSERT_TRUE(exits(0, backup(flags)));
    if (below(2) == 0) {
      ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
    }

    Contents expected = contents_of(data());
    purge();
    const bool is_noticed = below(2) == 0;
    EXPECT_TRUE(!is_noticed || exits(0, backup(flags)));
    ASSERT_TRUE(exits(0, restore_in_place()));
    EXPECT_TRUE(!is_noticed || exits(0, backup(flags)));
    EXPECT_EQ(differences(expected, contents_of(data())), Names{}) << "night " << night;
    expect_it_works("data", rows_);

    expected["best.pt"] = best_;
    EXPECT_EQ(differences(expected, restored()), Names{}) << "night " << night;
    expect_it_works("out", rows_);
    EXPECT_EQ(last_commit("out"), epoch(epoch_) + '\n');
    EXPECT_EQ(restored({"--newest", "epoch_*"}),
              (Contents{{epoch(epoch_), checkpoint(epoch(epoch_))}}));
  }
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

}  // namespace
}  // namespace stage::test
