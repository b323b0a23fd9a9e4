// What is on disk: readable with standard tools, and by every later release.
#include <algorithm>

#include "tests/support/backup_test.hpp"
#include "tests/support/checkpoint.hpp"
#include "tests/support/fixtures.hpp"

namespace stage::test {
namespace {

class BackupFormat : public BackupTest {
protected:
  void extract(const std::string& name) const {
    write_file(local(name), fixture(name));
    run_or_throw(program({"tar", "-xf", name}));
  }

  /// What the lines in the manual give for this path.
  std::string recovered(const std::string& path) const {
    const std::string page = fixture("backup-format.md");
    const std::string opening = "```sh\n";
    const std::string rest = page.substr(page.find(opening)).substr(opening.size());
    const std::string head_of_bsd = R"(head() { [ "$2" != 0 ] && command head "$@"; }; )";
    Launch launch = program({"sh", "-c", head_of_bsd + rest.substr(0, rest.find("```"))});
    launch.directory = stored();
    launch.environment.insert({{"file", path}, {"output", local("recovered")}});
    EXPECT_TRUE(exits(0, run(launch)));
    return read_file(local("recovered"));
  }
};

TEST_F(BackupFormat, ABackupOpensWithoutStage) {
  make_files(data(), {"ckpt/last.pt", "small/a", "small/b"});
  ASSERT_TRUE(exits(0, backup({"--pack", "always", "--plain", "*.pt"})));
  EXPECT_TRUE(same_tree(data("ckpt"), stored("ckpt")));
  run_or_throw(
      program({"tar", "--zstd", "-xf", files_ending(stored(".stage/packs"), ".tar.zst").at(0)}));
  EXPECT_TRUE(same_tree(data("small"), local("small")));
  const std::string manifest =
      run_or_throw(program({"zstdcat", stored(".stage/snapshots/000001.zst")}));
  EXPECT_TRUE(manifest.starts_with("stage-snapshot\t2\n")) << manifest;
  EXPECT_TRUE(mentions(manifest, "\nf\tsmall/a\t7\t"));
}

TEST_F(BackupFormat, TheManualsShellLinesRecoverAFile) {
  const Names paths = {"007",
                       "7",
                       "a plain.pt",
                       "small/first",
                       "small/a packed",
                       ".stage/own.pt",
                       ".stage/own",
                       "back\\slash.pt",
                       "a\ttab\\n and a\nnewline"};
  make_files(data(), paths);
  write_file(data("empty"), "");
  const Arguments flags = {"--pack", "always", "--plain", "*.pt"};
  ASSERT_TRUE(exits(0, backup(flags)));
  EXPECT_EQ(recovered("empty"), "");
  for (const std::string& path : paths) EXPECT_EQ(recovered(path), path);

  for (const std::string& path : paths) write_file(data(path), "a newer " + path);
  ASSERT_TRUE(exits(0, backup(flags)));
  remove_tree(data("small"));
  ASSERT_TRUE(exits(0, backup(flags)));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
  for (const std::string& path : paths) EXPECT_EQ(recovered(path), "a newer " + path);
}

TEST_F(BackupFormat, TheShellLinesTakeTheRepairedCopy) {
  const std::string content = random_bytes(8 * kib);
  write_file(data("a"), content);
  ASSERT_TRUE(exits(0, backup({"--pack", "always"})));
  for (const std::string how : {"always", "never"}) {
    corrupt_in_pack(files_ending(stored(".stage/packs"), ".tar.zst").back(), content);
    ASSERT_TRUE(exits(1, check_backup({"--read-data"})));
    ASSERT_TRUE(exits(0, backup({"--pack", how})));
    EXPECT_TRUE(recovered("a") == content);
    EXPECT_FALSE(mentions(stage({"check", "backup"}).err, "no snapshot yet"));
  }
}

// The tree of the fixture. Its second run saw "model.pt" replaced and "purged.pt" gone.
Contents first_tree() {
  return {{"model.pt", "first\n"},
          {"plain.pt", "plain\n"},
          {"purged.pt", "purged\n"},
          {"small/a.txt", "a\n"},
          {"small/b.txt", "b\n"}};
}

void expect_fixture_metadata(const fs::path& root) {
  EXPECT_EQ(fs::read_symlink(root / "latest"), "model.pt");
  EXPECT_TRUE(fs::is_directory(root / "hollow"));
  EXPECT_EQ(mode_of(root / "small/a.txt"), 0600U);
  EXPECT_EQ(mtime_of(root / "small/a.txt"), 1'500'000'000);
}

class StoredBackup : public BackupFormat, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(OfVersion, StoredBackup, testing::Values("1", "2"),
                         [](const auto& version) { return version.param; });

TEST_P(StoredBackup, RestoresChecksAndContinues) {
  extract(std::string("backup-") + GetParam() + ".tar");
  EXPECT_EQ(restored({"--at", "1"}), first_tree());
  Contents newest = first_tree();
  newest["model.pt"] = "second\n";
  EXPECT_EQ(restored(), newest);
  expect_fixture_metadata(out());
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));

  ASSERT_TRUE(exits(0, stage({"restore", "backup", "data", "--at", "2"})));
  newest["model.pt"] = "third\n";
  write_file(data("model.pt"), "third\n");
  const Report report = backup();
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("snapshot"), 3);
  EXPECT_EQ(report.number("bytes_sent"), 6);
  EXPECT_EQ(restored(), newest);
  EXPECT_EQ(restored({"--at", "1"}), first_tree());
}

TEST_F(BackupFormat, TheMarksOfVersion2AreRead) {
  extract("backup-2-marks.tar");
  EXPECT_EQ(restored(), (Contents{{"noted", "repaired\n"}, {"stray", "sent before the kill\n"}}));
  EXPECT_TRUE(exits(0, check_backup()));
  EXPECT_EQ(files_in(stored(".stage/damaged")), Names{});
  fs::rename(local("copying-after-1"), stored(".stage/copying-after-1"));
  EXPECT_EQ(restored(), (Contents{{"noted", "repaired\n"}}));
}

// In both, a job wrote epoch_1.pt and best.pt, died in epoch_2.pt, and closed its database.
TEST_F(BackupFormat, AJobsBackupOfVersion1GivesNothingHalfWritten) {
  extract("backup-1-job.tar");
  const Report report = restore();
  EXPECT_EQ(report.number("files_retired"), 2);
  EXPECT_EQ(files_in(out()),
            (Names{"best.pt", "epoch_0.pt", "epoch_1.pt", "epoch_2.pt", "study.db"}));
  EXPECT_TRUE(restored({"--newest", "epoch_*"}).contains("epoch_1.pt"));

  ASSERT_TRUE(exits(0, restore_in_place()));
  const std::string best = read_file(data("best.pt"));
  write_file(data("best.pt"), "");
  EXPECT_TRUE(std::ranges::count(backup().problems("cut"), "best.pt"));
  EXPECT_EQ(restored()["best.pt"], best);
}

// best.pt was whole and then cut, and last.pt whole and then empty.
TEST_F(BackupFormat, ACutFileOfVersion1DisplacesNoWholeOne) {
  extract("backup-1-cut.tar");
  const Contents whole{{"best.pt", checkpoint("best")}, {"last.pt", checkpoint("last")}};
  EXPECT_EQ(restored(), whole);
  EXPECT_EQ(restored({"--newest", "best.pt"})["best.pt"], checkpoint("best"));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
  EXPECT_EQ(restored(), whole);
}

TEST_F(BackupFormat, TheFatesOfVersion2AreRead) {
  extract("backup-2-job.tar");
  const auto last_version = [this](const std::string& path, const std::string& key) {
    const Report report = json({"snapshots", "backup", path});
    return report.raw((report.has("versions/1/size") ? "versions/1/" : "versions/0/") + key);
  };
  for (const auto& [path, fate] : Contents{{"epoch_0.pt", "rotated"},
                                           {"study.db-wal", "withdrawn"},
                                           {"before", "moved"},
                                           {"draft", "meant"}})
    EXPECT_EQ(last_version(path, "fate"), '"' + fate + '"');
  EXPECT_EQ(last_version("epoch_2.pt", "cut"), "true");
  EXPECT_TRUE(restored({"--newest", "*.pt"}).contains("epoch_1.pt"));
  EXPECT_EQ(prune({"--meant"}).number("files_retired"), 4);
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

TEST_F(BackupFormat, ASmallChangeWritesASmallManifest) {
  make_many_files(data(), 2000, 10);
  ASSERT_TRUE(exits(0, backup()));
  const std::string first = read_file(stored(".stage/snapshots/000001.zst"));
  for (int night = 0; night < 8; ++night) {
    write_file(data("log"), std::to_string(night));
    ASSERT_TRUE(exits(0, backup()));
  }
  const std::vector<fs::path> manifests = files_ending(stored(".stage/snapshots"), ".zst");
  ASSERT_EQ(manifests.size(), 2U);
  EXPECT_TRUE(holds(manifests[0], first));
  EXPECT_LT(fs::file_size(manifests[1]), first.size() / 20);
  EXPECT_EQ(restored({"--at", "4", "log"}), (Contents{{"log", "2"}}));
}

// The first release made this one: a mode changed, a file went and came back, a snapshot was
// pruned, and the last run was killed once its pack had landed.
class Migration : public BackupFormat, public testing::WithParamInterface<bool> {
protected:
  void SetUp() override {
    extract("backup-1-history.tar");
    fs::rename(local("backup"), local("original"));
    ASSERT_TRUE(exits(0, stage({"restore", "original", "data", "--at", "5"})));
    if (GetParam()) {
      keep_backup_on_drive(0, /*with_faults=*/false);
    } else {
      keep_backup_on_server({.faults = SftpFaults{}});
    }
  }

  void expect_whole() const {
    EXPECT_EQ(restored({"--at", "1"}),
              (Contents{{"back", "back\n"}, {"model.pt", "1\n"}, {"small", "small\n"}}));
    EXPECT_EQ(mode_of(out("small")), 0644U);
    EXPECT_EQ(restored({"--at", "3"}), (Contents{{"model.pt", "3\n"}, {"small", "small\n"}}));
    EXPECT_EQ(
        restored(),
        (Contents{
            {"back", "back\n"}, {"model.pt", "3\n"}, {"small", "small\n"}, {"stray", "stray\n"}}));
    EXPECT_EQ(mode_of(out("small")), 0600U);
  }
};

INSTANTIATE_TEST_SUITE_P(KilledAtEachStep, Migration, testing::Bool(),
                         [](const auto& drive) { return drive.param ? "OnDrive" : "OverSftp"; });

TEST_P(Migration, LosesNothingAndSendsNothingAgain) {
  int kills = 0;
  for (bool killed = true; killed && !HasFailure(); ++kills) {
    SCOPED_TRACE("kill " + std::to_string(kills));
    move_backup_to("backup" + std::to_string(kills));
    ASSERT_TRUE(exits(0, stage({"push", "original", backup_command()[2]})));
    killed = killed_after(2 + kills * (GetParam() ? 2 : 3), backup_command());
    expect_whole();
    const Report rerun = backup();
    EXPECT_TRUE(exits(0, rerun));
    EXPECT_EQ(rerun.number("bytes_sent"), 0);
  }
  EXPECT_GT(kills, 5);
  expect_whole();
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

}  // namespace
}  // namespace stage::test
