// Encrypted backups: what the store shows, what opens them, and what a changed store cannot do.
#include <algorithm>
#include <csignal>
#include <random>

#include "tests/support/backup_test.hpp"

namespace stage::test {
namespace {

class Encrypted : public BackupTest {
protected:
  Encrypted() {
    encrypt();
    make_files(data(), {"patients/telltale-name.csv", "notes", "a\ttab and a\nnewline"});
    write_file(data("scan.bin"), random_bytes(1100 * kib));
  }

  std::vector<fs::path> objects() const {
    std::vector<fs::path> all = files_ending(stored(), "");
    std::erase(all, stored(".stage/ENCRYPTED.txt"));
    std::erase(all, stored(".stage/snapshots/4000000000.zst"));
    return all;
  }

  Launch recipe_for(const std::string& path) const {
    return program({"sh", stored(".stage/ENCRYPTED.txt"), "key.txt", path});
  }
  std::string by_the_recipe(const std::string& path) const {
    return run_or_throw(recipe_for(path));
  }

  void keep_a_copy(const std::string& name) const {
    run_or_throw(program({"cp", "-a", stored(), name}));
  }
  void put_in_its_place(const std::string& name) const {
    remove_tree(stored());
    run_or_throw(program({"cp", "-a", name, stored()}));
  }

  /// It must fail with this code and word, and leave the store as it was.
  void expect_refusal(int code, const Arguments& arguments, const std::string& word) const {
    const Contents before = contents_of(stored());
    const Outcome outcome = stage(arguments);
    EXPECT_TRUE(exits(code, outcome));
    EXPECT_TRUE(mentions(outcome.err, word));
    EXPECT_EQ(lines_of(outcome.err).size(), 1U) << outcome;
    EXPECT_TRUE(contents_of(stored()) == before);
  }
};

TEST_F(Encrypted, ABackupOpensWithoutStage) {
  write_file(data("empty"), "");
  for (const int edge : {-1, 0, 1})
    write_file(data("edge" + std::to_string(edge)), random_bytes(17 * 64 * kib + edge, 2));
  write_file(data("in parts"), random_bytes(mib, 3) + std::string(64 * mib, 'x'));
  ASSERT_TRUE(exits(0, backup()));
  append_file(data("notes"), " and more");
  ASSERT_TRUE(exits(0, backup()));
  EXPECT_EQ(files_ending(stored(), ".part000002.zst.age").size(), 1U);
  for (const auto& [path, content] : contents_of(data()))
    EXPECT_TRUE(by_the_recipe(path) == content) << path;
  for (const fs::path& object : objects())
    EXPECT_TRUE(exits(0, run(program({"age", "-d", "-i", "key.txt", "-o", "/dev/null", object}))))
        << object;
  run_or_throw(
      program({"sh", "-ec", "mkdir untarred; age -d -i key.txt $0 | tar --zstd -xC untarred",
               files_ending(stored(), ".tar.zst.age").at(0)}));
  EXPECT_TRUE(same_tree(data("patients"), local("untarred/patients")));
  EXPECT_TRUE(restored() == contents_of(data()));
}

TEST_F(Encrypted, TheStoreShowsNothingOfTheSource) {
  keep_backup_on_server({.faults = SftpFaults{}});
  set_mtime(data("notes"), 1'234'567'890);
  ASSERT_TRUE(exits(0, backup()));
  const std::string digest =
      json({"snapshots", "cluster:backup", "notes"}).text("versions/0/digest");
  corrupt(files_ending(stored(), ".tar.zst.age").at(0), 300);
  ASSERT_TRUE(exits(1, check_backup({"--read-data"})));
  write_file(data("notes"), "more");
  ASSERT_TRUE(killed_after(12, backup_command()));
  ASSERT_TRUE(fs::exists(stored(".stage/lock")));
  ASSERT_EQ(files_in(stored(".stage/damaged")).size(), 1U);

  const std::string host = lines_of(run_or_throw(program({"uname", "-n"}))).at(0);
  for (const fs::path& file : files_ending(stored(), "")) {
    const std::string shown = file.lexically_relative(stored()).string() + '\n' + read_file(file);
    for (const std::string& secret :
         {std::string("telltale"), digest, '\t' + host + '\t', data().string()})
      EXPECT_EQ(shown.find(secret), std::string::npos) << file << " shows " << secret;
    EXPECT_GT(mtime_of(file), std::time(nullptr) - 3600) << file;
  }
  for (const fs::path& object : objects())
    EXPECT_TRUE(fs::is_empty(object) || read_file(object).starts_with("age-encryption.org/v1\n"))
        << object;
}

TEST_F(Encrypted, TheJobKeyAddsListsChecksAndPrunesButReadsNothing) {
  ASSERT_TRUE(exits(0, backup()));
  write_file(local("job.txt"), stage({"key", "job", "backup"}).out);
  const std::string secret = lines_of(read_file(local("key.txt"))).back();
  for (const fs::path& kept : files_ending(home().parent_path() / "config", "")) {
    EXPECT_FALSE(mentions(read_file(kept), secret));
    EXPECT_EQ(mode_of(kept), 0600U);
  }

  remove_tree(kept_keys());
  expect_refusal(2, {"backup", "data", "backup"}, "no key for it");
  ASSERT_TRUE(exits(0, stage({"backup", "--key", "job.txt", "data", "backup"})));
  remove_tree(state());
  write_file(data("scan.bin"), random_bytes(1100 * kib, 2));
  EXPECT_EQ(backup().number("files_copied"), 1);
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
  EXPECT_TRUE(mentions(stage({"ls", "--at", "1", "-R", "backup"}).out, "telltale-name.csv"));
  EXPECT_TRUE(mentions(stage({"find", "backup", "*.csv"}).out, "telltale-name.csv"));
  EXPECT_GT(prune({"--keep-last", "1"}).number("bytes_freed"), mib);
  for (const Arguments& reading :
       std::vector<Arguments>{{"restore", "backup", "out"},
                              {"restore", "--key", "job.txt", "backup", "out"},
                              {"cat", "backup", "notes"},
                              {"verify", "data", "backup"},
                              {"sums", "backup"},
                              {"prune", "--forget", "notes", "backup"},
                              {"rm", "-f", "--saved-in", "backup", "data/notes"},
                              {"exec", "--in", "backup", "--", "touch", "out"},
                              {"exec", "--out", "backup", "--", "touch", "out"}})
    expect_refusal(2, reading, "backup key");
  EXPECT_FALSE(fs::exists(out()));

  EXPECT_EQ(stage({"cat", "--key", "key.txt", "backup", "notes"}).out, "notes");
  EXPECT_TRUE(exits(0, stage({"verify", "--key", "key.txt", "data", "backup"})));
  EXPECT_EQ(prune({"--forget", "notes", "--key", "key.txt"}).number("packs_rewritten"), 1);
  fs::remove(data("notes"));
  EXPECT_TRUE(restored() == contents_of(data()));
}

TEST_F(Encrypted, ABadKeyGetsOneSentenceBeforeAnythingIsWritten) {
  expect_refusal(2, {"backup", "--encrypt", "data", "backup"}, "age-keygen");
  expect_refusal(2, {"backup", "--key", "key.txt", "data", "backup"}, "--encrypt");
  expect_refusal(2, {"backup", "--encrypt", "--key", "key.txt", "--plain", "*", "data", "backup"},
                 "own name");
  EXPECT_FALSE(fs::exists(stored()));
  ASSERT_TRUE(exits(0, backup()));
  write_file(data("notes"), "changed");
  run_or_throw(program({"age-keygen", "-o", "other.txt"}));
  run_or_throw(program({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "ssh"}));
  write_file(local("public"), run_or_throw(program({"age-keygen", "-y", "key.txt"})));
  for (const auto& [file, word] : std::map<std::string, std::string>{
           {"other.txt", "is not a key of"},
           {"ssh", "SSH key"},
           {"public", "public key"},
           {"missing", "no such file"},
           {lines_of(read_file(local("key.txt"))).back(), "never the key itself"}}) {
    expect_refusal(2, {"backup", "--key", file, "data", "backup"}, word);
    expect_refusal(2, {"restore", "--key", file, "backup", "out"}, word);
  }
  ASSERT_TRUE(exits(0, stage({"backup", "data", "plain"})));
  expect_refusal(4, {"backup", "--encrypt", "--key", "key.txt", "data", "plain"}, "not encrypted");
  EXPECT_FALSE(fs::exists(local("plain/.stage/keys")));
}

TEST_F(Encrypted, NoRunWritesInTheClearToAStoreThatWasEmptiedOrSwapped) {
  ASSERT_TRUE(exits(0, stage({"backup", "data", "plain"})));
  ASSERT_TRUE(exits(0, backup()));
  ASSERT_TRUE(exits(0, stage({"backup", "--encrypt", "--key", "key.txt", "data", "another"})));
  remove_tree(state());
  const auto expect_all_refuse = [this](const std::string& word) {
    expect_refusal(4, {"backup", "data", "backup"}, word);
    expect_refusal(4, {"exec", "--out", "backup", "--", "true"}, word);
  };
  for (const auto& [name, word] :
       {std::pair{"plain", "was replaced"}, {"another", "another encrypted"}}) {
    put_in_its_place(name);
    expect_all_refuse(word);
    expect_refusal(4, {"restore", "--key", "key.txt", "backup", "out"}, word);
  }
  remove_tree(stored());
  expect_all_refuse("has gone");
  EXPECT_FALSE(fs::exists(stored()));
  fs::create_directory(stored());
  expect_all_refuse("has gone");
  EXPECT_EQ(backup({"--encrypt", "--key", "key.txt"}).raw("encrypted"), "true");
  EXPECT_TRUE(restored() == contents_of(data()));
}

TEST_F(Encrypted, ARollbackIsNamedByAMachineThatSawMore) {
  ASSERT_TRUE(exits(0, backup()));
  const Contents first = contents_of(data());
  keep_a_copy("earlier");
  write_file(data("notes"), "later");
  ASSERT_TRUE(exits(0, backup()));
  // One that only read it knows as much.
  remove_tree(kept_keys());
  EXPECT_TRUE(restored() == contents_of(data()));
  put_in_its_place("earlier");
  for (const Arguments& command : std::vector<Arguments>{{"restore", "backup", "back"},
                                                         {"backup", "data", "backup"},
                                                         {"check", "backup"},
                                                         {"prune", "backup"}}) {
    Arguments with_key = command;
    with_key.insert(with_key.end(), {"--key", "key.txt"});
    expect_refusal(4, with_key, "rolled back");
  }
  EXPECT_FALSE(fs::exists(local("back")));
  ASSERT_TRUE(exits(0, stage({"key", "forget", "backup"})));
  EXPECT_TRUE(restored() == first);
}

TEST_F(Encrypted, AChangedSwappedOrCutObjectIsNamedAndNeverRestored) {
  write_file(data("twin.bin"), random_bytes(1100 * kib, 2));
  ASSERT_TRUE(exits(0, backup()));
  keep_a_copy("sound");
  const Contents sound = contents_of(data());
  const std::vector<fs::path> all = objects();
  for (unsigned seed = 0; seed < 3 * all.size(); ++seed) {
    std::mt19937 dice(seed);
    const fs::path& object = all[seed / 3];
    const std::string bytes = read_file(object);
    const auto at = static_cast<std::int64_t>(dice() % (seed % 2 == 0 ? 200 : bytes.size()));
    if (seed % 3 == 0) corrupt(object, at);
    if (seed % 3 == 1) write_file(object, bytes.substr(0, at));
    if (seed % 3 == 2) write_file(object, read_file(all[(seed / 3 + 2) % all.size()]));
    SCOPED_TRACE(object.string() + ", seed " + std::to_string(seed));

    const Report report = restore();
    const Contents back = contents_of(out());
    for (const auto& [path, content] : back) EXPECT_TRUE(content == sound.at(path)) << path;
    const bool holds_content = object.string().ends_with(".tar.zst.age");
    EXPECT_EQ(back.size() < sound.size(), holds_content);
    EXPECT_EQ(static_cast<bool>(mentions(report.out, object.filename())),
              holds_content || object.parent_path().filename() == "snapshots");
    const Report checked = check_backup({"--read-data"});
    EXPECT_TRUE(exits(1, checked));
    EXPECT_TRUE(mentions(checked.out, object.filename()));
    EXPECT_TRUE(exits(0, backup()));
    EXPECT_TRUE(restored() == sound);
    put_in_its_place("sound");
    ASSERT_TRUE(exits(0, stage({"key", "forget", "backup"})));
  }
}

// Anyone who knows the public key can make files that it opens.
TEST_F(Encrypted, AForgedManifestOrPackIsNotBelieved) {
  ASSERT_TRUE(exits(0, backup()));
  const Contents sound = contents_of(data());
  make_files(local("forged"), {"notes", "planted"});
  ASSERT_TRUE(exits(0, stage({"backup", "--pack", "always", "--tag", "a", "forged", "plain"})));
  ASSERT_TRUE(exits(0, stage({"backup", "--tag", "b", "forged", "plain"})));
  run_or_throw(program({"sh", "-ec", R"(cd plain/.stage; for file in snapshots/*2.zst packs/*; do
      age -e -i ../../key.txt -o ../../backup/.stage/$file.age $file
      cp $file ../../backup/.stage/$file; done)"}));
  const Report report = restore();
  EXPECT_TRUE(exits(1, report));
  EXPECT_TRUE(mentions(report.out, "000002.zst.age"));
  EXPECT_TRUE(contents_of(out()) == sound);
}

TEST_F(Encrypted, ALargeFileResumesAfterItsLastPartAndNoPartIsWrittenTwice) {
  write_file(data("large"), random_bytes(70 * mib, 2));
  Process slowly(command(backup_command({"--bwlimit", "30M"})));
  ASSERT_TRUE(eventually([&] { return !files_ending(state(), ".progress").empty(); }));
  slowly.signal(SIGKILL);
  ASSERT_EQ(slowly.wait().exit_code, -SIGKILL);
  const fs::path part = files_ending(stored(), ".part000001.zst.age").at(0);
  const std::string landed = read_file(part);
  const Report report = backup();
  EXPECT_TRUE(exits(0, report));
  EXPECT_LE(report.number("bytes_sent"), 38 * mib);
  EXPECT_TRUE(holds(part, landed));
  EXPECT_EQ(files_ending(state(), ".progress").size(), 0U);
  EXPECT_TRUE(restored() == contents_of(data()));

  write_file(data("large"), random_bytes(70 * mib, 3));
  Process again(command(backup_command({"--bwlimit", "30M"})));
  ASSERT_TRUE(eventually([&] { return !files_ending(state(), ".progress").empty(); }));
  again.signal(SIGKILL);
  again.wait();
  write_file(data("large"), random_bytes(70 * mib, 4));
  EXPECT_EQ(backup().number("bytes_sent"), 70 * mib);
  EXPECT_EQ(files_ending(stored(), ".part000001.zst.age").size(), 2U);
  EXPECT_TRUE(restored() == contents_of(data()));
}

TEST_F(Encrypted, OneFileOutOfAPackCostsLittleTraffic) {
  Relay& relay = keep_backup_on_server({.relayed = true}).relay();
  make_many_files(data(), 60, 64 * kib);
  ASSERT_TRUE(exits(0, backup()));
  const std::int64_t before = relay.bytes_down();
  EXPECT_TRUE(stage({"cat", "--key", "key.txt", "cluster:backup", "file-33"}).out ==
              read_file(data("file-33")));
  EXPECT_LT(relay.bytes_down() - before, 256 * kib);
}

TEST_F(Encrypted, ASecondCopyOpensWithTheSameKeys) {
  ASSERT_TRUE(exits(0, backup()));
  for (const char* text : {"second", "third"}) {
    write_file(data("notes"), text);
    ASSERT_TRUE(exits(0, backup()));
    ASSERT_TRUE(exits(0, stage({"push", "backup/", "copy"})));
    EXPECT_EQ(stage({"cat", "--key", "key.txt", "copy", "notes"}).out, text);
  }
  EXPECT_TRUE(exits(0, stage({"check", "--read-data", "copy"})));
  remove_tree(local("copy"));
  EXPECT_TRUE(exits(4, stage({"backup", "data", "copy"})));
  EXPECT_TRUE(exits(0, stage({"push", "backup/", "copy"})));
}

TEST_F(Encrypted, TheRecipeReadsASpareAndFailsRatherThanGiveLess) {
  for (const char* content : {"old", "newer"}) {
    write_file(data("note"), content);
    ASSERT_TRUE(exits(0, backup()));
  }
  const fs::path newest = files_ending(stored(".stage/snapshots"), ".age").back();
  write_file(newest, read_file(newest) + 'x');
  EXPECT_EQ(by_the_recipe("note"), "newer");
  fs::remove(newest);
  EXPECT_EQ(by_the_recipe("note"), "newer");
  run_or_throw(program({"sh", "-c", R"({ sh "$0" key.txt note; echo END; } > joined)",
                        stored(".stage/ENCRYPTED.txt")}));
  EXPECT_EQ(read_file(local("joined")), "newerEND\n");
  EXPECT_TRUE(exits(1, run(recipe_for("absent"))));

  for (const fs::path& pack : files_ending(stored(), ".tar.zst.age"))
    fs::resize_file(pack, fs::file_size(pack) - 10);
  EXPECT_TRUE(exits(1, run(recipe_for("note"))));
  write_file(stored(".stage/spare") / newest.filename(), "");
  const Outcome blind = run(recipe_for("note"));
  EXPECT_NE(blind.exit_code, 0);
  EXPECT_TRUE(mentions(blind.err, "neither file"));
}

TEST_F(Encrypted, LsShowsWhatItHolds) {
  write_file(data("telltale"), "x");
  ASSERT_TRUE(exits(0, backup()));
  EXPECT_TRUE(mentions(stage({"ls", "backup"}).out, "telltale\n"));
}

TEST_F(Encrypted, ExecNeedsTheBackupKeyOnlyToResume) {
  fs::create_directory(local("empty"));
  ASSERT_TRUE(exits(0, stage({"backup", "--encrypt", "--key", "key.txt", "empty", "out"})));
  const Arguments job{"exec", "--out", "out", "--", "sh", "-c", "echo ran | tee $STAGE_OUT/log"};
  EXPECT_TRUE(exits(0, stage(job)));
  const Outcome second = stage(job);
  EXPECT_TRUE(exits(2, second));
  EXPECT_EQ(second.out, "");
  remove_tree(local("out"));
  EXPECT_FALSE(mentions(stage(job).err, "is begun anew"));
}

TEST_F(Encrypted, ExecSavesToItAndResumesFromIt) {
  for (const char* seen : {"", "step\n"}) {
    const Outcome job = stage({"exec", "--encrypt", "--key", "key.txt", "--out", "backup", "--",
                               "sh", "-c", "cd $STAGE_OUT; touch log; cat log; echo step >> log"});
    EXPECT_TRUE(exits(0, job));
    EXPECT_EQ(job.out, seen);
  }
  EXPECT_EQ(by_the_recipe("log"), "step\nstep\n");
  EXPECT_EQ(stage({"exec", "--key", "key.txt", "--in", "backup", "--", "sh", "-c",
                   "cat $STAGE_IN/backup/log"})
                .out,
            "step\nstep\n");
}

}  // namespace
}  // namespace stage::test
