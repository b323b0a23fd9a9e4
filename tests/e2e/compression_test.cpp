// What a backup compresses, and what it leaves as it is.
#include "tests/support/backup_test.hpp"
#include "tests/support/fixtures.hpp"

namespace stage::test {
namespace {

class Compression : public BackupTest {
protected:
  static std::string table(int rows, int seed) {
    std::string text;
    for (int row = 0; row < rows; ++row) text += std::to_string(row * seed) + ",0.5,validation\n";
    return text;
  }

  std::uintmax_t bytes_in(const std::string& folder) const {
    std::uintmax_t bytes = 0;
    for (const fs::path& file : files_ending(stored(folder), "")) bytes += fs::file_size(file);
    return bytes;
  }
};

TEST_F(Compression, TextShrinksAndNoiseDoesNotGrow) {
  for (int file = 1; file <= 40; ++file)
    write_file(data("text/" + std::to_string(file)), table(2000, file));
  ASSERT_TRUE(exits(0, backup({"--pack", "always"})));
  const std::uintmax_t of_text = bytes_in(".stage/packs");
  EXPECT_LT(of_text, 40 * table(2000, 1).size() / 4);
  make_many_files(data("noise"), 8, 512 * kib);
  ASSERT_TRUE(exits(0, backup({"--pack", "always"})));
  EXPECT_LT(bytes_in(".stage/packs") - of_text, 4 * mib + 16 * kib);
  EXPECT_TRUE(restored() == contents_of(data()));
}

TEST_F(Compression, ADamagedFrameCostsOnlyTheFilesInIt) {
  for (int file = 10; file < 50; ++file)
    write_file(data(std::to_string(file)), random_bytes(40 * kib, file));
  ASSERT_TRUE(exits(0, backup({"--pack", "always"})));
  corrupt(files_ending(stored(".stage/packs"), ".tar.zst").at(0), 0);
  const Report report = restore();
  EXPECT_EQ(report.problems("failed"), (Names{"10", "11"}));
  EXPECT_EQ(files_in(out()).size(), 38U);
}

TEST_F(Compression, OneFileOutOfAPackOfTextCostsLittleTraffic) {
  Relay& relay = keep_backup_on_server({.relayed = true}).relay();
  for (int file = 1; file <= 200; ++file) write_file(data(std::to_string(file)), table(3000, file));
  ASSERT_TRUE(exits(0, backup({"--pack", "always"})));
  const std::int64_t before = relay.bytes_down();
  EXPECT_TRUE(stage({"cat", "cluster:backup", "33"}).out == table(3000, 33));
  EXPECT_LT(relay.bytes_down() - before, 256 * kib);
}

TEST_F(Compression, AReplacedFileIsCompressedIfASampleShrinks) {
  for (int night = 1; night <= 2; ++night) {
    write_file(data("table.csv"), table(100'000, night));
    write_file(data("noise"), random_bytes(mib, night));
    ASSERT_TRUE(exits(0, backup()));
  }
  EXPECT_EQ(bytes_in(".stage/versions"), mib);
  EXPECT_LT(bytes_in(".stage/packs"), table(100'000, 1).size() / 4);
  EXPECT_TRUE(holds(stored("table.csv"), table(100'000, 2)));
  EXPECT_TRUE(restored({"--at", "1"})["table.csv"] == table(100'000, 1));
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
  EXPECT_EQ(bytes_in(".stage/packs"), 0U);
}

TEST_F(Compression, WhereOnlyChangesAreSentAPruneDoesThat) {
  keep_backup_on_server();
  for (int night = 1; night <= 2; ++night) {
    write_file(data("table.csv"), table(100'000, night));
    ASSERT_TRUE(exits(0, backup()));
  }
  const std::uintmax_t before = bytes_in(".stage/versions");
  EXPECT_EQ(before, table(100'000, 1).size());
  const Report report = prune();
  EXPECT_EQ(report.number("bytes_freed"), before - bytes_in(".stage/packs"));
  EXPECT_EQ(bytes_in(".stage/versions"), 0U);
  EXPECT_TRUE(restored({"--at", "1"})["table.csv"] == table(100'000, 1));
}

TEST_F(Compression, APackIsReadWithoutItsIndexOrAnyManifest) {
  for (int file = 1; file <= 9; ++file) write_file(data(std::to_string(file)), table(9000, file));
  ASSERT_TRUE(exits(0, backup({"--pack", "always"})));
  for (const fs::path& file : files_ending(stored(), ".zst")) {
    if (!file.string().ends_with(".tar.zst")) fs::remove(file);
  }
  EXPECT_TRUE(exits(1, restore()));
  EXPECT_TRUE(contents_of(out()) == contents_of(data()));
}

// Its first run packed "small" and saved "large", which its second replaced.
TEST_F(Compression, AStoredBackupOpens) {
  write_file(local("stored.tar"), fixture("backup-2-compressed.tar"));
  run_or_throw(program({"tar", "-xf", "stored.tar"}));
  EXPECT_TRUE(restored({"--at", "1"}) ==
              (Contents{{"large", std::string(33 * mib, '\0')}, {"small", "small\n"}}));
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

}  // namespace
}  // namespace stage::test
