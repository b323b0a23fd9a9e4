// The backup commands and their flags, when nothing goes wrong.
#include <ctime>

#include "tests/support/backup_test.hpp"

namespace stage::test {
namespace {

using Ids = std::vector<std::int64_t>;

class BackupStory : public RouteTest {
protected:
  BackupStory() : RouteTest{{.sftp_only = true}} {}
};

INSTANTIATE_TEST_SUITE_P(By, BackupStory, testing::Values(Route::push, Route::pull), route_name);

TEST_P(BackupStory, RestoreBringsBackExactlyWhatThePurgeTook) {
  make_dataset(source());
  make_files(source(), {"ckpt/1.pt", "ckpt/2.pt"});
  ASSERT_TRUE(exits(0, json(between("backup"))));
  make_files(source(), {"ckpt/3.pt"});
  write_file(source("notes.txt"), "the second night");
  ASSERT_TRUE(exits(0, json(between("backup"))));
  run_or_throw(program({"cp", "-a", source(), "before"}));

  for (const char* name : {"ckpt/1.pt", "ckpt/2.pt", "train/deep"}) remove_tree(source(name));
  for (int night = 0; night < 2; ++night) ASSERT_TRUE(exits(0, json(between("backup"))));
  const auto survivor = inode_of(source("ckpt/3.pt"));
  Arguments back = between("restore");
  std::swap(back[1], back[2]);
  const Report report = json(back);
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("files_copied"), 3);
  EXPECT_TRUE(same_tree(local("before"), source()));
  EXPECT_EQ(inode_of(source("ckpt/3.pt")), survivor);
  EXPECT_EQ(json(between("backup")).number("bytes_sent"), 0);
}

class Backups : public BackupTest {
protected:
  /// One snapshot for each, in which "model" has that content.
  void nights(const Names& versions, const Arguments& flags = {}) const {
    for (const std::string& version : versions) {
      write_file(data("model"), version);
      ASSERT_TRUE(exits(0, backup(flags)));
    }
  }

  void edit_manifests(const std::string& awk) const {
    for (const fs::path& path : files_ending(stored(".stage/snapshots"), ".zst")) {
      run_or_throw(
          program({"bash", "-eo", "pipefail", "-c",
                   R"(zstdcat "$0" | awk -F'\t' -v OFS='\t' "$1 1" | zstd >new; mv -f new "$0")",
                   path, awk}));
    }
  }

  /// As if the machine that wrote the snapshot had had this time.
  void set_time(int id, std::int64_t seconds) const {
    edit_manifests(R"($1 == "run" && $2 == )" + std::to_string(id) + R"( { $3 = ")" +
                   std::to_string(seconds) + "\" }");
  }

  static constexpr std::int64_t hour = 3600;
  static constexpr std::int64_t day = 24 * hour;
  static constexpr std::int64_t noon = 1'606'824'000;  // Tuesday 2020-12-01 12:00 UTC
};

TEST_F(Backups, APurgeNeverReachesTheBackup) {
  make_files(data(), {"ckpt/1.pt", "ckpt/2.pt"});
  nights({"a"}, {"--pack", "always", "--plain", "1.pt"});
  remove_tree(data("ckpt"));
  nights({"b", "c"}, {"--keep-versions", "1"});
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
  EXPECT_EQ(restored(),
            (Contents{{"ckpt/1.pt", "ckpt/1.pt"}, {"ckpt/2.pt", "ckpt/2.pt"}, {"model", "c"}}));

  ASSERT_TRUE(exits(0, prune({"--forget", "ckpt"})));
  EXPECT_EQ(restored(), (Contents{{"model", "c"}}));
  EXPECT_FALSE(fs::exists(stored("ckpt/1.pt")));
}

TEST_F(Backups, AnEmptiedSourceLosesNothingAndIsToldHowToRestore) {
  make_files(data(), {"a.pt", "b.pt"});
  const Contents all = contents_of(data());
  ASSERT_TRUE(exits(0, backup()));
  fs::remove(data("a.pt"));
  const Report first = backup();
  EXPECT_EQ(first.number(first.find("gone", "a.pt") + "size"), 4);
  fs::remove(data("b.pt"));
  const Outcome second = stage(backup_command());
  EXPECT_TRUE(exits(0, second));
  for (const char* word : {"vanished", "b.pt", "stage restore"}) {
    EXPECT_TRUE(mentions(second.out + second.err, word));
  }
  EXPECT_FALSE(backup().has("gone/0/path"));
  EXPECT_EQ(restored(), all);
}

TEST_F(Backups, AMissingSourceWritesNoSnapshot) {
  nights({"a"});
  remove_tree(local("data"));
  EXPECT_TRUE(exits(2, backup()));
  fs::create_symlink("unmounted/data", local("data"));
  EXPECT_TRUE(exits(2, backup()));
  EXPECT_EQ(snapshots(), Ids{1});
}

TEST_F(Backups, ASourceThatIsItselfABackupRoundTrips) {
  make_dataset(local("inner"));
  ASSERT_TRUE(exits(0, stage({"backup", "inner", "data"})));
  write_file(local("inner/notes.txt"), "changed");
  ASSERT_TRUE(exits(0, stage({"backup", "inner", "data"})));
  ASSERT_TRUE(exits(0, backup()));
  EXPECT_EQ(snapshots(), Ids{1});
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
  EXPECT_TRUE(exits(0, restore()));
  EXPECT_TRUE(same_tree(data(), out()));
  EXPECT_TRUE(exits(0, stage({"restore", "out", "innermost"})));
  EXPECT_TRUE(same_tree(local("inner"), local("innermost")));
}

TEST_F(Backups, OddNamesRoundTripPlainAndPacked) {
  make_files(data(), {"a b", "$(x)'\"", "back\\slash", "new\nline", "t\tab", "-dash", "\xff\xfe",
                      std::string(200, 'n') + "/" + std::string(200, 'm')});
  for (const char* pack : {"never", "always"}) {
    remove_tree(stored());
    ASSERT_TRUE(exits(0, backup({"--pack", pack})));
    EXPECT_TRUE(exits(0, restore()));
    EXPECT_TRUE(same_tree(data(), out())) << pack;
  }
}

TEST_F(Backups, OnlyARunThatChangesSomethingWritesASnapshot) {
  write_file(data("model"), "a");
  EXPECT_EQ(backup({"-n"}).changes("create"), Names{"model"});
  EXPECT_FALSE(fs::exists(stored()));
  EXPECT_EQ(backup().number("snapshot"), 1);
  const Report again = json({"backup", "data/", "backup/"});
  EXPECT_EQ(again.raw("snapshot"), "null");
  EXPECT_EQ(again.number("bytes_sent"), 0);
  set_mode(data("model"), 0600);
  EXPECT_EQ(backup().number("snapshot"), 2);
  EXPECT_EQ(restore().number("snapshot"), 2);
  EXPECT_TRUE(same_tree(data(), out()));
}

TEST_F(Backups, WhatIsExcludedOrUnreadableStaysAsItWas) {
  make_files(data(), {"closed/a", "b.log", "c.log"});
  ASSERT_TRUE(exits(0, backup()));
  write_file(data("b.log"), "excluded");
  write_file(data("c.log"), "included");
  set_mode(data("closed"), 0);
  const Report report = backup({"--exclude", "*.log", "--include", "c.log"});
  EXPECT_TRUE(exits(1, report));
  EXPECT_EQ(report.problems("failed"), Names{"closed"});
  EXPECT_FALSE(report.has("gone/0/path"));
  EXPECT_EQ(restored({"--at", "2"}),
            (Contents{{"b.log", "b.log"}, {"c.log", "included"}, {"closed/a", "closed/a"}}));
}

TEST_F(Backups, TakesAListOfFilesAndFollowsLinks) {
  make_files(data(), {"a", "b"});
  fs::create_symlink("b", data("link"));
  write_file(local("list"), std::string_view{"a\0link\0", 7});
  ASSERT_TRUE(exits(0, backup({"--files-from", "list", "-0", "-L"})));
  EXPECT_EQ(restored({"--bwlimit", "10M"}), (Contents{{"a", "a"}, {"link", "b"}}));
}

TEST_F(Backups, AStrangersFileIsLeftAloneOrMovedAside) {
  nights({"a"});
  write_file(stored("theirs"), "left alone");
  write_file(stored("needed"), "in the way");
  write_file(data("needed"), "ours");
  ASSERT_TRUE(exits(0, backup()));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
  EXPECT_TRUE(holds(stored("theirs"), "left alone"));
  EXPECT_TRUE(holds(stored("needed"), "ours"));
  EXPECT_TRUE(holds(files_ending(stored(".stage/aside"), "needed").at(0), "in the way"));
  EXPECT_EQ(restored(), contents_of(data()));
}

TEST_F(Backups, TheFullestFoldersArePacked) {
  make_many_files(data("images"), 210, 100);
  make_files(data(), {"code/train.py", "images/labels.csv"});
  write_file(data("images/large"), random_bytes(1 * mib));
  const Report report = backup({"--plain", "*.csv"});
  EXPECT_EQ(report.number("packs_written"), 1);
  EXPECT_EQ(report.number(report.find("packed_folders", "images") + "files"), 210);
  EXPECT_EQ(files_in(stored("images")), (Names{"labels.csv", "large"}));
  EXPECT_TRUE(holds(stored("code/train.py"), "code/train.py"));
  EXPECT_TRUE(exits(0, restore()));
  EXPECT_TRUE(same_tree(data(), out()));

  EXPECT_EQ(json({"backup", "data", "loose", "--pack", "never"}).number("packs_written"), 0);
  EXPECT_TRUE(same_tree(data("images"), local("loose/images")));
}

TEST_F(Backups, AFileUnderItsOwnNameStaysThereAndPlainBringsOneOut) {
  nights({"plain"});
  make_files(data(), {"run[1].csv"});
  nights({"still plain"}, {"--pack", "always"});
  EXPECT_TRUE(holds(stored("model"), "still plain"));
  EXPECT_FALSE(fs::exists(stored("run[1].csv")));
  ASSERT_TRUE(exits(0, backup({"--plain", "run[1].csv"})));
  EXPECT_TRUE(holds(stored("run[1].csv"), "run[1].csv"));
  ASSERT_TRUE(exits(0, prune()));
  EXPECT_EQ(restored({"--at", "2"}), contents_of(data()));
}

TEST_F(Backups, ChecksumTrustsNoStampOnEitherSide) {
  start({.sftp_only = true});
  make_files(remote("data"), {"changed", "rotten"});
  const Arguments plain = {"backup", "cluster:data", "backup"};
  ASSERT_TRUE(exits(0, stage(plain)));
  corrupt(remote("data/changed"));
  corrupt(stored("rotten"));
  EXPECT_EQ(json(plain).number("files_copied"), 0);
  EXPECT_EQ(json({"backup", "--checksum", "cluster:data", "backup"}).number("files_copied"), 2);
  EXPECT_EQ(restored(), contents_of(remote("data")));
  EXPECT_EQ(restored({"--at", "1"}), (Contents{{"changed", "changed"}, {"rotten", "rotten"}}));
}

TEST_F(Backups, ADryRunSaysWhatTheRunDoes) {
  make_files(data(), {"moved", "purged", "touched"});
  nights({"a", "b"});
  fs::rename(data("moved"), data("renamed"));
  fs::remove(data("purged"));
  set_mtime(data("touched"), noon);
  write_file(data("model"), "c");
  const Report dry = backup({"-n", "--keep-versions", "1"});
  const Report real = backup({"--keep-versions", "1"});
  EXPECT_EQ(dry.text("gone/0/moved_to"), "renamed");
  for (const char* key : {"files_copied", "files_updated", "files_unchanged", "versions_dropped",
                          "gone/0/moved_to", "gone/1/path"})
    EXPECT_EQ(dry.raw(key), real.raw(key)) << key;
}

TEST_F(Backups, ATaggedSnapshotIsKeptUntilItIsUntagged) {
  make_files(data(), {"purged"});
  nights({"submitted"});
  const Contents then = contents_of(data());
  EXPECT_EQ(backup({"--tag", "paper v1"}).number("snapshot"), 2);
  fs::remove(data("purged"));
  nights({"b", "c"}, {"--keep-versions", "1"});
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1", "--forget-gone", "now"})));
  EXPECT_EQ(json({"snapshots", "backup"}).text("snapshots/0/tag"), "paper v1");
  EXPECT_EQ(restored({"--at", "paper v1"}), then);
  for (const char* tag : {"7", "3d", "yesterday", "", "a\nb"})
    EXPECT_TRUE(exits(2, backup({"--tag", tag}))) << tag;
  EXPECT_TRUE(exits(2, prune({"--untag", "paper"})));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "1", "--untag", "paper v1"})));
  EXPECT_EQ(snapshots(), Ids{4});
}

TEST_F(Backups, KeepVersionsBoundsTheSpace) {
  nights({"a", "b", "c"}, {"--keep-versions", "2"});
  write_file(data("model"), "d");
  EXPECT_EQ(backup({"--keep-versions", "2"}).number("versions_dropped"), 1);
  EXPECT_EQ(files_in(stored(".stage/versions")).size(), 1U);
  EXPECT_EQ(restored({"--at", "3"}), (Contents{{"model", "c"}}));
  EXPECT_TRUE(exits(0, check_backup()));
}

TEST_F(Backups, AMachineWithNoStateRestoresAndContinues) {
  keep_backup_on_server({.sftp_only = true});
  make_dataset(data());
  ASSERT_TRUE(exits(0, backup({"--pack", "always", "--plain", "*.pt"})));
  remove_tree(state());
  fs::rename(local("data"), local("original"));
  ASSERT_TRUE(exits(0, stage({"restore", "cluster:backup", "data"})));
  EXPECT_TRUE(same_tree(local("original"), data()));
  remove_tree(state());
  const Report report = backup();
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("bytes_sent"), 0);
}

TEST_F(Backups, OneFileOutOfAPackCostsLittleTraffic) {
  Relay& relay = keep_backup_on_server({.relayed = true}).relay();
  make_many_files(data(), 60, 64 * kib);
  ASSERT_EQ(backup({"--pack", "always"}).number("packs_written"), 1);
  const std::int64_t before = relay.bytes_down();
  ASSERT_TRUE(exits(0, stage({"restore", "cluster:backup", "out", "file-33"})));
  EXPECT_LT(relay.bytes_down() - before, 256 * kib);
  EXPECT_EQ(files_in(out()), Names{"file-33"});
  EXPECT_TRUE(holds(out("file-33"), read_file(data("file-33"))));
}

TEST_F(Backups, RestoreLeavesExistingFilesUnlessToldToOverwrite) {
  make_files(data(), {"edited", "same", "purged"});
  ASSERT_TRUE(exits(0, backup()));
  const Contents all = contents_of(data());
  write_file(data("edited"), "EDITED");
  fs::remove(data("purged"));
  EXPECT_EQ(json({"restore", "backup", "data", "-n"}).changes("create"), Names{"purged"});
  EXPECT_FALSE(fs::exists(data("purged")));
  EXPECT_TRUE(exits(0, stage({"restore", "backup/", "data/"})));
  EXPECT_TRUE(holds(data("edited"), "EDITED"));
  EXPECT_EQ(json({"restore", "backup", "data", "--overwrite"}).number("files_copied"), 1);
  EXPECT_EQ(contents_of(data()), all);
}

TEST_F(Backups, RestoreTakesGlobs) {
  make_files(data(), {"run1/9.pt", "run1/10.pt", "run1/log", "old/run1/2.pt", "old/run1/1.pt"});
  ASSERT_TRUE(exits(0, backup()));
  const auto taken = [&](Arguments flags) {
    EXPECT_TRUE(exits(0, restore(std::move(flags))));
    return files_in(out());
  };
  EXPECT_EQ(taken({"*.pt"}).size(), 4U);
  EXPECT_EQ(taken({"run1/*.pt"}), (Names{"run1/10.pt", "run1/9.pt"}));
  EXPECT_EQ(taken({"old"}), (Names{"old/run1/1.pt", "old/run1/2.pt"}));
  EXPECT_EQ(taken({"run1/*.pt", "old/**/*.pt", "--newest"}),
            (Names{"old/run1/1.pt", "run1/10.pt"}));
  EXPECT_EQ(taken({"--exclude", "*.pt", "--include", "9.pt"}), (Names{"run1/9.pt", "run1/log"}));
  const Outcome unmatched = stage({"restore", "backup", "out", "*.ckpt"});
  EXPECT_TRUE(exits(1, unmatched));
  EXPECT_TRUE(mentions(unmatched.err, "*.ckpt"));
}

TEST_F(Backups, ALiveNameWinsOverAVanishedOne) {
  fs::create_directory(local("elsewhere"));
  fs::create_symlink(local("elsewhere"), data("was-link"));
  make_files(data(), {"was-file", "was-folder/a"});
  const Contents first = contents_of(data());
  ASSERT_TRUE(exits(0, backup()));
  remove_tree(local("data"));
  make_files(data(), {"was-link/b", "was-file/c", "was-folder"});
  ASSERT_TRUE(exits(0, backup()));
  EXPECT_EQ(restored(), contents_of(data()));
  EXPECT_EQ(files_in(local("elsewhere")), Names{});
  EXPECT_EQ(restored({"--at", "1"}), first);
}

TEST_F(Backups, AtTakesNumbersAgesAndDates) {
  environment_["TZ"] = "America/Toronto";
  make_files(data(), {"purged"});
  nights({"a"});
  fs::remove(data("purged"));
  nights({"b", "c", "d"});
  set_time(1, noon - day);
  set_time(2, noon);  // 07:00 in Toronto
  set_time(3, noon + 8 * hour);
  for (const char* when :
       {"2", "2020-12-01 14:30:05", "2020/12/01 07:00", "December 1, 2020 2:30 pm",
        "2020-12-01 19:00Z", "2020-12-01 20:30+01:00"}) {
    EXPECT_EQ(restored({"--at", when}), (Contents{{"model", "b"}})) << when;
  }
  for (const char* when : {"2020-12-01", "20201201", "1 Dec 2020", "90m", "12h", "3d", "2w",
                           "3 days ago", "yesterday"}) {
    EXPECT_EQ(restored({"--at", when}), (Contents{{"model", "c"}})) << when;
  }
  for (const char* when : {"01/12/2020", "2020-13-01", "soon"}) {
    EXPECT_TRUE(exits(2, restore({"--at", when}))) << when;
  }
  EXPECT_NE(restore({"--at", "2019-01-01"}).exit_code, 0);
  EXPECT_EQ(files_in(out()), Names{});
}

TEST_F(Backups, ClocksThatDisagreeDoNotReorderSnapshots) {
  nights({"a", "b"});
  set_time(1, std::time(nullptr) + 9 * hour);
  set_time(2, std::time(nullptr) + 5 * hour);
  nights({"c"});
  EXPECT_EQ(snapshots(), (Ids{1, 2, 3}));
  EXPECT_EQ(restored({"--at", "now"}), (Contents{{"model", "c"}}));
  EXPECT_EQ(restored(), (Contents{{"model", "c"}}));
  ASSERT_TRUE(exits(0, prune({"--keep-last", "2"})));
  EXPECT_EQ(snapshots(), (Ids{2, 3}));
}

TEST_F(Backups, WhatVanishedIsChosenByWhenItDid) {
  environment_["TZ"] = "UTC";
  make_files(data(), {"long-gone", "just-gone", "live"});
  ASSERT_TRUE(exits(0, backup()));
  for (const char* name : {"long-gone", "just-gone"}) fs::remove(data(name));
  ASSERT_TRUE(exits(0, backup()));
  edit_manifests(R"($2 == "long-gone" && $11 != "-" { $11 = "gone=)" + std::to_string(noon) +
                 "\" }");
  EXPECT_EQ(restored({"--gone-since", "3d"}), (Contents{{"just-gone", "just-gone"}}));
  EXPECT_EQ(restored({"--gone-since", "2020-12-01"}).size(), 2U);
  EXPECT_EQ(prune({"--forget-gone", "2020-11-01"}).number("versions_removed"), 0);
  EXPECT_EQ(prune({"--forget-gone", "30d"}).number("versions_removed"), 1);
  EXPECT_EQ(restored(), (Contents{{"just-gone", "just-gone"}, {"live", "live"}}));
}

TEST_F(Backups, SnapshotsListsRunsAndVersions) {
  make_files(data(), {"purged"});
  nights({"a"});
  fs::remove(data("purged"));
  make_files(data(), {"new"});
  nights({"bb"});
  const Report runs = json({"snapshots", "backup"});
  for (const char* key : {"added", "changed", "vanished"}) {
    EXPECT_EQ(runs.number(std::string{"snapshots/1/"} + key), 1) << key;
  }
  EXPECT_EQ(runs.number("snapshots/1/files"), 2);
  EXPECT_EQ(runs.number("snapshots/1/bytes"), 5);
  EXPECT_EQ(runs.raw("snapshots/1/complete"), "true");
  EXPECT_GT(runs.number("snapshots/1/time"), noon);
  EXPECT_NE(runs.text("snapshots/1/host"), "");
  EXPECT_TRUE(mentions(runs.text("snapshots/1/source"), "data"));

  const Report model = json({"snapshots", "backup", "model"});
  EXPECT_EQ(model.text("versions/0/state"), "replaced");
  EXPECT_EQ(model.number("versions/0/last_snapshot"), 1);
  EXPECT_TRUE(holds(stored(".stage/versions") / model.text("versions/0/digest"), "a"));
  EXPECT_EQ(model.text("versions/1/state"), "live");
  EXPECT_EQ(model.number("versions/1/snapshot"), 2);
  EXPECT_EQ(model.number("versions/1/size"), 2);
  EXPECT_EQ(model.number("versions/1/mtime"), mtime_of(data("model")));
  EXPECT_EQ(json({"snapshots", "backup", "purged"}).text("versions/0/state"), "gone");
  EXPECT_TRUE(mentions(stage({"snapshots", "backup", "model"}).out, "replaced"));
}

TEST_F(Backups, PruneDropsOnlyWhatItIsAskedTo) {
  nights({random_bytes(10 * kib), "b", "c"});
  EXPECT_EQ(prune().number("versions_removed"), 0);
  const Contents before = contents_of(stored());
  const Report dry = prune({"--keep-last", "2", "-n"});
  EXPECT_EQ(dry.raw("dry_run"), "true");
  EXPECT_EQ(dry.number("versions_removed"), 1);
  EXPECT_TRUE(contents_of(stored()) == before);

  const Report report = prune({"--keep-last", "2"});
  EXPECT_TRUE(exits(0, report));
  EXPECT_EQ(report.number("snapshots_kept"), 2);
  EXPECT_EQ(report.number("snapshots_removed"), 1);
  EXPECT_GE(report.number("bytes_freed"), 10 * kib);
  EXPECT_EQ(files_in(stored(".stage/versions")).size(), 1U);
  EXPECT_EQ(restored({"--at", "2"}), (Contents{{"model", "b"}}));
}

TEST_F(Backups, PruneKeepsTheLastOfEachDayWeekOrMonth) {
  environment_["TZ"] = "UTC";
  nights({"a", "b", "c", "d", "e", "f"});
  int id = 0;
  for (const std::int64_t time :
       {-45 * day, -14 * day, 0 * day, 7 * day, 7 * day + hour, 8 * day}) {
    set_time(++id, noon + time);
  }
  ASSERT_TRUE(exits(0, prune({"--keep-daily", "2", "--keep-weekly", "2", "--keep-monthly", "2"})));
  EXPECT_EQ(snapshots(), (Ids{2, 3, 5, 6}));
  ASSERT_TRUE(exits(0, prune({"--keep-weekly", "3"})));
  EXPECT_EQ(snapshots(), (Ids{2, 3, 6}));
  ASSERT_TRUE(exits(0, prune({"--keep-monthly", "2"})));
  EXPECT_EQ(snapshots(), (Ids{2, 6}));
  EXPECT_EQ(restored({"--at", "2"}), (Contents{{"model", "b"}}));
}

TEST_F(Backups, PruneRewritesAMostlyDeadPack) {
  make_many_files(data("dead"), 10, 10 * kib);
  nights({"alive"}, {"--pack", "always"});
  const Report report = prune({"--forget", "dead", "--bwlimit", "10M"});
  EXPECT_EQ(report.number("packs_rewritten"), 1);
  EXPECT_GT(report.number("bytes_freed"), 80 * kib);
  EXPECT_EQ(restored({"--at", "1"}), (Contents{{"model", "alive"}}));
  EXPECT_TRUE(exits(0, check_backup({"--read-data"})));
}

TEST_F(Backups, APurgedVersionOutlivesAWorseOneAndAPrune) {
  for (const bool pruned_meanwhile : {false, true}) {
    remove_tree(stored());
    nights({"the best"});
    fs::remove(data("model"));
    ASSERT_TRUE(exits(0, backup()));
    if (pruned_meanwhile) {
      ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
    }
    nights({"worse", "worse still"}, {"--keep-versions", "1"});
    ASSERT_TRUE(exits(0, prune({"--keep-last", "1"})));
    EXPECT_EQ(restored(), (Contents{{"model", "worse still"}}));
    EXPECT_TRUE(restorable("model", "the best")) << "pruned meanwhile: " << pruned_meanwhile;
  }
}

TEST_F(Backups, BadUsageExitsTwo) {
  nights({"a"});
  for (const Arguments& arguments : std::vector<Arguments>{backup_command({"--pack", "sometimes"}),
                                                           backup_command({"--keep-versions", "0"}),
                                                           {"backup", "data", "data/inside"},
                                                           prune_command({"--forget-gone", "soon"}),
                                                           {"restore", "data", "out"},
                                                           {"snapshots", "data"},
                                                           {"check", "nowhere"},
                                                           {"prune", "data"}}) {
    EXPECT_TRUE(exits(2, json(arguments))) << testing::PrintToString(arguments);
  }
  EXPECT_EQ(files_in(data()), Names{"model"});
}

}  // namespace
}  // namespace stage::test
