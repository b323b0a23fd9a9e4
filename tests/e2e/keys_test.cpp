// The ways into an encrypted backup: a passphrase, and the keys of colleagues.
#include "tests/support/backup_test.hpp"
#include "tests/support/fixtures.hpp"

namespace stage::test {
namespace {

class Keys : public BackupTest {
protected:
  Keys() { make_files(data(), {"result"}); }

  /// Answers each prompt in turn.
  Outcome typing(const Launch& launch,
                 const std::vector<std::pair<std::string, std::string>>& answers) const {
    Process process(launch);
    for (const auto& [prompt, answer] : answers) {
      EXPECT_TRUE(process.shows(prompt));
      EXPECT_TRUE(eventually([&] { return !process.echoes(); }));
      process.type(answer + '\n');
    }
    return process.wait();
  }

  Outcome begin_with(const std::string& first, const std::string& second) const {
    return typing(on_terminal({"backup", "--encrypt", "data", "backup"}),
                  {{"New passphrase", first}, {"again", second}});
  }

  Outcome cat_with(const std::string& passphrase) const {
    return typing(on_terminal({"cat", "backup", "result"}), {{"Passphrase", passphrase}});
  }

  std::string new_public_key(const std::string& file) const {
    run_or_throw(program({"age-keygen", "-o", file}));
    return lines_of(run_or_throw(program({"age-keygen", "-y", file}))).at(0);
  }
};

TEST_F(Keys, APassphraseOpensTheBackupAnywhereAlsoWithAge) {
  EXPECT_TRUE(exits(2, begin_with("correct horse", "correct house")));
  EXPECT_FALSE(fs::exists(stored()));
  ASSERT_TRUE(exits(0, begin_with("correct horse", "correct horse")));
  write_file(data("result"), "the second result");
  ASSERT_TRUE(exits(0, backup()));
  remove_tree(kept_keys());
  EXPECT_TRUE(mentions(cat_with("correct horse").out, "the second result"));
  EXPECT_TRUE(mentions(cat_with("wrong").out, "not the passphrase"));
  EXPECT_TRUE(mentions(stage({"restore", "backup", "out"}).err, "in a terminal"));

  Launch by_hand = program({"age", "-d", "-o", "key.txt", "backup/.stage/keys/passphrase.age"});
  by_hand.terminal = true;
  ASSERT_TRUE(exits(0, typing(by_hand, {{"passphrase", "correct horse"}})));
  EXPECT_EQ(restored({"--key", "key.txt"}), contents_of(data()));
  EXPECT_TRUE(exits(4, stage({"key", "remove", "--key", "key.txt", "backup", "passphrase"})));
}

TEST_F(Keys, ALostKeyFileIsWrittenAgainAndTheLossOfAllIsLoud) {
  ASSERT_TRUE(exits(0, begin_with("correct horse", "correct horse")));
  const Names all = files_in(stored());
  for (const char* name : {"keys/passphrase.age", "ENCRYPTED.txt", "snapshots/4000000000.zst"})
    fs::remove(stored(".stage") / name);
  EXPECT_EQ(check_backup().problems("damaged").size(), 3U);
  EXPECT_TRUE(exits(0, backup()));
  for (const std::string& name : all) EXPECT_TRUE(fs::exists(stored(name))) << name;

  append_file(stored(".stage/ENCRYPTED.txt"), "cat $key\n");
  EXPECT_EQ(check_backup().problems("damaged"), Names{".stage/ENCRYPTED.txt"});
  EXPECT_TRUE(exits(0, check_backup()));

  fs::remove(stored(".stage/keys/passphrase.age"));
  fs::remove(stored(".stage/spare/key-passphrase.age"));
  EXPECT_EQ(backup().problems("damaged"), Names{".stage/keys"});
}

TEST_F(Keys, AColleagueIsLetInAndOutAndNoDataIsRewritten) {
  encrypt();
  ASSERT_TRUE(exits(0, backup()));
  const Contents packs = contents_of(stored(".stage/packs"));
  const std::string ana = new_public_key("ana.txt");
  write_file(local("ben.pub"), "# Ben\r\n" + new_public_key("ben.txt") + "\r\n");
  EXPECT_TRUE(mentions(stage({"key", "add", "backup", ana}).err, "backup key"));
  ASSERT_TRUE(exits(0, stage({"key", "add", "--key", "key.txt", "backup", ana, "Ana"})));
  EXPECT_TRUE(exits(2, stage({"key", "add", "--key", "key.txt", "backup", "ben.pub", "ana"})));
  ASSERT_TRUE(exits(0, stage({"key", "add", "--key", "ana.txt", "backup", "ben", "ben.pub"})));
  const Report listed = json({"key", "list", "backup"});
  EXPECT_EQ(listed.text("keys/0/name") + listed.text("keys/1/name"), "anaben");

  remove_tree(kept_keys());
  EXPECT_EQ(stage({"cat", "--key", "ben.txt", "backup", "result"}).out, "result");
  EXPECT_EQ(run_or_throw(program({"age", "-d", "-i", "ana.txt", "backup/.stage/keys/ana.age"})),
            lines_of(read_file(local("key.txt"))).back() + '\n');
  ASSERT_TRUE(exits(0, stage({"key", "remove", "--key", "key.txt", "backup", "ben"})));
  EXPECT_TRUE(exits(2, stage({"cat", "--key", "ben.txt", "backup", "result"})));
  EXPECT_TRUE(exits(0, stage({"cat", "--key", "ana.txt", "backup", "result"})));
  EXPECT_TRUE(contents_of(stored(".stage/packs")) == packs);
}

// Its first run saved "model.pt" and "large", and its second a new "model.pt". Ana was let in.
TEST_F(Keys, AStoredBackupAndItsKeysOpenAndContinue) {
  write_file(local("stored.tar"), fixture("backup-2-encrypted.tar"));
  run_or_throw(program({"tar", "-xf", "stored.tar"}));
  const Contents newest{{"large", std::string(33 * mib, '\0')}, {"model.pt", "second\n"}};
  EXPECT_TRUE(restored({"--key", "key.txt"}) == newest);
  EXPECT_EQ(stage({"cat", "--at", "1", "--key", "ana.txt", "backup", "model.pt"}).out, "first\n");
  EXPECT_TRUE(exits(0, check_backup({"--read-data", "--key", "job.txt"})));
  EXPECT_EQ(stage({"key", "job", "--key", "key.txt", "backup"}).out, read_file(local("job.txt")));
  EXPECT_EQ(backup({"--key", "job.txt"}).number("snapshot"), 3);

  const fs::path pin = files_ending(kept_keys(), ".pin").at(0);
  write_file(pin, fixture("pin-1.txt"));
  remove_tree(stored());
  run_or_throw(program({"tar", "-xf", "stored.tar"}));
  EXPECT_TRUE(mentions(stage({"check", "backup"}).err, "lacks .stage/snapshots/000003.zst.age"));
}

}  // namespace
}  // namespace stage::test
