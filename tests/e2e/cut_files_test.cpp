// Files that were not written to their end, and the newest that was.
#include "tests/support/job_test.hpp"

namespace stage::test {
namespace {

class Cut : public JobTest, public testing::WithParamInterface<std::string> {
protected:
  void SetUp() override {
    if (GetParam() == "encrypted") encrypt();
    if (GetParam() == "on_a_server") keep_backup_on_server();
    if (GetParam() == "on_drive") keep_backup_on_drive(1, /*with_faults=*/false);
    if (GetParam() == "in_a_bucket") keep_backup_with(Keeper::minio, 1, /*with_faults=*/false);
  }

  Report save(const std::string& content, Arguments flags = {}) {
    write_young("best.pt", content);
    flags.insert(flags.end(), {"--pack", GetParam() == "packed" ? "always" : "never"});
    Report report = backup(flags);
    EXPECT_TRUE(exits(0, report));
    return report;
  }

  const std::string whole_ = checkpoint(random_bytes(300 * kib));
};

using CutCopy = StageTest;

TEST_F(CutCopy, ReplacesAWholeOneOnlyWithOverwrite) {
  start({});
  const std::string whole = checkpoint(random_bytes(300 * kib));
  const std::string cut = cut_checkpoint(random_bytes(200 * kib, 2));
  for (const char* name : {"cut.pt", "emptied.pt"}) write_file(remote("run") / name, whole);
  write_file(remote("run/grown.pt"), cut.substr(0, 100 * kib));
  write_file(remote("run/log"), "text");
  ASSERT_TRUE(exits(0, stage({"pull", "cluster:run", "copy"})));

  for (const char* name : {"cut.pt", "grown.pt"}) write_file(remote("run") / name, cut);
  for (const char* name : {"emptied.pt", "log"}) write_file(remote("run") / name, "");
  const Report pull = json({"pull", "cluster:run", "copy"});
  EXPECT_TRUE(exits(1, pull));
  EXPECT_EQ(pull.problems("failed"), (Names{"cut.pt", "emptied.pt"}));
  EXPECT_TRUE(holds(local("copy/cut.pt"), whole));
  EXPECT_TRUE(holds(local("copy/emptied.pt"), whole));
  EXPECT_TRUE(holds(local("copy/grown.pt"), cut));
  EXPECT_TRUE(holds(local("copy/log"), ""));

  EXPECT_TRUE(exits(0, stage({"pull", "--overwrite", "cluster:run", "copy"})));
  EXPECT_TRUE(holds(local("copy/cut.pt"), cut));
}

TEST_F(CutCopy, ReplacesAWholeOneInAShardOnlyWithOverwrite) {
  start({});
  const std::string small = checkpoint(random_bytes(30 * kib));
  const std::string large = checkpoint(random_bytes(9 * mib));
  const Contents before = {
      {"emptied.pt", small}, {"large.pt", large}, {"log", "text"}, {"small.pt", small}};
  for (const auto& [name, content] : before) write_file(local("run") / name, content);
  ASSERT_TRUE(exits(0, stage({"push", "--pack", "run", "cluster:shards"})));

  const Contents after = {{"emptied.pt", ""},
                          {"large.pt", large.substr(0, 8 * mib)},
                          {"log", ""},
                          {"small.pt", small.substr(0, 20 * kib)}};
  for (const auto& [name, content] : after) write_file(local("run") / name, content);
  const Report push = json({"push", "--pack", "run", "cluster:shards"});
  EXPECT_TRUE(exits(1, push));
  EXPECT_EQ(push.problems("failed"), (Names{"emptied.pt", "large.pt", "small.pt"}));
  stage({"pull", "--unpack", "cluster:shards", "kept"});
  Contents kept = before;
  kept["log"] = "";
  EXPECT_TRUE(contents_of(local("kept")) == kept);

  EXPECT_TRUE(exits(0, stage({"push", "--pack", "--overwrite", "run", "cluster:shards"})));
  EXPECT_TRUE(exits(0, stage({"pull", "--unpack", "cluster:shards", "replaced"})));
  EXPECT_TRUE(contents_of(local("replaced")) == after);
}

INSTANTIATE_TEST_SUITE_P(Kept, Cut,
                         testing::Values("here", "packed", "on_a_server", "on_drive", "in_a_bucket",
                                         "encrypted"),
                         [](const auto& kept) { return kept.param; });

TEST_P(Cut, IsSavedAndNamedButDisplacesNoWholeOne) {
  const Arguments one = {"--keep-versions", "1"};
  save(whole_, one);
  const std::string first = cut_checkpoint(random_bytes(200 * kib, 2));
  const std::string second = cut_checkpoint(random_bytes(200 * kib, 3));
  EXPECT_EQ(save(first, one).problems("cut"), Names{"best.pt"});
  EXPECT_EQ(backup().raw("snapshot"), "null");
  EXPECT_EQ(save(second).number("versions_dropped"), 1);
  EXPECT_TRUE(restored({"--at", "3", "best.pt"})["best.pt"] == second);
  EXPECT_TRUE(exits(1, restore({"--at", "2", "best.pt"})));
  EXPECT_EQ(save("", one).problems("cut"), Names{"best.pt"});

  ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
  for (const Arguments& flags :
       std::vector<Arguments>{{}, {"--at", "4"}, {"--newest"}, {"best.pt"}})
    EXPECT_TRUE(restored(flags)["best.pt"] == whole_);
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
  if (GetParam() == "here" || GetParam() == "on_a_server") {
    EXPECT_TRUE(holds(stored("best.pt"), whole_));
    EXPECT_EQ(files_in(stored(".stage/versions")).size(), 1U);
  }

  EXPECT_TRUE(exits(0, restore_in_place({"--overwrite"})));
  EXPECT_TRUE(holds(data("best.pt"), whole_));
  save(checkpoint("the next"), one);
  EXPECT_EQ(restored()["best.pt"], checkpoint("the next"));
}

using CutAlone = JobTest;

TEST_F(CutAlone, NeverOverwritesAFileInARestore) {
  write_young("best.pt", cut_checkpoint("weights"));
  ASSERT_TRUE(exits(0, backup()));
  EXPECT_EQ(restore().problems("cut"), Names{"best.pt"});
  write_young("best.pt", checkpoint("weights"));
  EXPECT_TRUE(exits(0, restore_in_place({"--overwrite"})));
  EXPECT_TRUE(holds(data("best.pt"), checkpoint("weights")));
  EXPECT_TRUE(exits(1, restore({"--newest"})));
}

TEST_F(CutAlone, AnEmptiedLogIsJustEmpty) {
  write_young("train.log", "loss 0.3");
  ASSERT_TRUE(exits(0, backup()));
  write_young("train.log", "");
  EXPECT_EQ(backup().problems("cut"), Names{});
  EXPECT_EQ(restored(), (Contents{{"train.log", ""}}));
}

class Newest : public JobTest {
protected:
  Names newest(const std::string& glob) {
    EXPECT_TRUE(exits(0, backup()));
    EXPECT_TRUE(exits(0, glob.empty() ? restore({"--newest"}) : restore({"--newest", glob})));
    return files_in(out());
  }
};

TEST_F(Newest, PassesOverWhatIsCutOrOnlyOpened) {
  write_young("epoch_1.pt", checkpoint("one"));
  write_young("epoch_2.pt", cut_checkpoint("two"));
  write_young("epoch_3.pt", "");
  EXPECT_EQ(newest("*.pt"), Names{"epoch_1.pt"});
  EXPECT_EQ(newest(""), Names{"epoch_1.pt"});
}

TEST_F(Newest, NumbersBreakATieAndARestoresTimesDoNotCount) {
  for (const char* name : {"epoch_10.pt", "epoch_9.pt"}) {
    write_file(data(name), checkpoint(name));
    set_mtime(data(name), 1'700'000'000);
  }
  EXPECT_EQ(newest("*.pt"), Names{"epoch_10.pt"});
  fs::remove(data("epoch_9.pt"));
  ASSERT_TRUE(exits(0, restore_in_place({"--times", "now"})));
  ASSERT_TRUE(exits(0, backup()));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
  EXPECT_EQ(newest("*.pt"), Names{"epoch_10.pt"});
}

TEST_F(Newest, AFolderComesWholeOrNotAtAll) {
  const auto save = [this](const std::string& step, const Names& files) {
    for (const std::string& name : files)
      write_young(fs::path("checkpoint-" + step) / name, checkpoint(name));
  };
  save("500", {"at-500.pt", "rank0.pt", "rank1.pt"});
  save("1000", {"at-1000.pt", "rank0.pt", "rank1.pt"});
  const Names whole = {"checkpoint-1000/at-1000.pt", "checkpoint-1000/rank0.pt",
                       "checkpoint-1000/rank1.pt"};
  save("1500", {"at-1500.pt", "rank0.pt"});
  EXPECT_EQ(newest("checkpoint-*"), whole);
  for (const std::string& unfinished : {std::string(), cut_checkpoint("weights")}) {
    write_young("checkpoint-1500/rank1.pt", unfinished);
    EXPECT_EQ(newest("checkpoint-*"), whole);
  }
  EXPECT_EQ(newest("").size(), 1U);
}

TEST_F(Newest, ALinkBringsItsTarget) {
  for (const char* name : {"ckpt/1/model.pt", "ckpt/2/model.pt"})
    write_young(name, checkpoint(name));
  fs::create_symlink(data("ckpt/1"), data("ckpt/best"));
  fs::create_symlink("ckpt/best/model.pt", data("last"));
  EXPECT_EQ(newest("last"), (Names{"ckpt/1/model.pt", "ckpt/best", "last"}));
  EXPECT_EQ(newest("best"), (Names{"ckpt/1/model.pt", "ckpt/best"}));
}

}  // namespace
}  // namespace stage::test
