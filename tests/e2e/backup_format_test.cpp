// What is on disk: readable with standard tools, and by every later release.
#include "tests/support/backup_test.hpp"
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
    Launch launch = program({"sh", "-c", rest.substr(0, rest.find("```"))});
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
  run_or_throw(program({"tar", "-xf", files_ending(stored(".stage/packs"), ".tar").at(0)}));
  EXPECT_TRUE(same_tree(data("small"), local("small")));
  const std::string manifest =
      run_or_throw(program({"zstdcat", stored(".stage/snapshots/000001.zst")}));
  EXPECT_TRUE(manifest.starts_with("stage-snapshot\t1\n")) << manifest;
  EXPECT_TRUE(mentions(manifest, "\nf\tsmall/a\t7\t"));
}

TEST_F(BackupFormat, TheManualsShellLinesRecoverAFile) {
  const Names paths = {"a plain.pt", "small/first",    "small/a packed",          ".stage/own.pt",
                       ".stage/own", "back\\slash.pt", "a\ttab\\n and a\nnewline"};
  make_files(data(), paths);
  const Arguments flags = {"--pack", "always", "--plain", "*.pt"};
  ASSERT_TRUE(exits(0, backup(flags)));
  for (const std::string& path : paths) EXPECT_EQ(recovered(path), path);

  for (const std::string& path : paths) write_file(data(path), "a newer " + path);
  ASSERT_TRUE(exits(0, backup(flags)));
  remove_tree(data("small"));
  ASSERT_TRUE(exits(0, backup(flags)));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
  for (const std::string& path : paths) EXPECT_EQ(recovered(path), "a newer " + path);
}

TEST_F(BackupFormat, TheShellLinesTakeTheRepairedCopy) {
  write_file(data("a"), "the content");
  ASSERT_TRUE(exits(0, backup({"--pack", "always"})));
  for (const std::string how : {"always", "never"}) {
    corrupt(files_ending(stored(".stage/packs"), ".tar").back(), 512);
    ASSERT_TRUE(exits(1, check_backup({"--read-data"})));
    ASSERT_TRUE(exits(0, backup({"--pack", how})));
    EXPECT_EQ(recovered("a"), "the content");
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

TEST_F(BackupFormat, AVersion1BackupRestoresChecksAndContinues) {
  extract("backup-1.tar");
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

}  // namespace
}  // namespace stage::test
