#include "base/machine.hpp"
#include "base/text.hpp"
#include "cluster/sites.hpp"
#include "places/config.hpp"
#include "sync/copy/content_hasher.hpp"
#include "sync/relayed_transport.hpp"
#include "sync/state/ledger.hpp"
#include "sync/state/locks.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/tree.hpp"
#include "tests/support/wait.hpp"
#include "tests/unit/property.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::test {
namespace {

constexpr const char* kLaptop = "local:/data";
constexpr const char* kCluster = "me@cluster:22:/project/data";
/// The name that version 1 gives to the state of that pair.
const std::string kStem = "c1d831be50c6b880797d76f3bb1eac7d";

Record sample_record() {
  return {Kind::file,
          Digest::of("content"),
          {{7, {-5, 250}, 0xabc}, 0644},
          {{7, {0, 0}, 0}, 0664, false},
          {Digest::of("a"), Digest::of("b")}};
}

class Ledgers : public testing::Test {
protected:
  std::unique_ptr<Ledger> open(bool pull = false) {
    auto ledger = std::make_unique<Ledger>(folder_.path(), pull ? kCluster : kLaptop,
                                           pull ? kLaptop : kCluster);
    loaded_ = ledger->load();
    ledger->start_writing();
    return ledger;
  }

  TempDir folder_;
  Status loaded_;
};

TEST_F(Ledgers, ALargeOneKeepsEveryRecordThroughChanges) {
  const auto path_of = [](int i) {
    return "d" + std::to_string(i / 100) + "/f" + std::to_string(i);
  };
  auto ledger = open();
  for (int i = 0; i < 30'000; ++i) ledger->agree(path_of(i), sample_record());
  ASSERT_TRUE(ledger->store());

  ledger = open();
  EXPECT_EQ(ledger->glance("d99")->agreed.size(), 100U);
  ledger->agree(path_of(9900), Record::of_moved({}));
  ledger->agree(path_of(9800), {.kind = Kind::folder});
  ledger->forget(path_of(9700));
  ledger->forget("d96");
  for (const bool finished : {false, true}) {
    ASSERT_TRUE(ledger->save(finished));
    ledger = open();
    int unchanged = 0;
    ledger->for_each_file([&](std::string_view, std::string_view, const Record& record) {
      unchanged += record == sample_record() ? 1 : 0;
    });
    EXPECT_EQ(unchanged, 30'000 - 103);
    EXPECT_TRUE(ledger->glance("d99")->agreed.at("f9900").moved);
    EXPECT_EQ(ledger->find(path_of(9800))->kind, Kind::folder);
    EXPECT_EQ(ledger->find(path_of(9700)), nullptr);
    EXPECT_EQ(*ledger->find(path_of(9500)), sample_record());
  }
}

TEST_F(Ledgers, Version1Opens) {
  test::write_file(folder_ / (kStem + ".ledger"), fixture("ledger-1.zst"));
  test::write_file(folder_ / (kStem + ".journal"), fixture("journal-1.txt"));
  const auto ledger = open();
  ASSERT_TRUE(loaded_) << loaded_.error().message;
  EXPECT_EQ(ledger->folder("train").agreed.at("tab\there.pt"), sample_record());
  EXPECT_EQ(ledger->folder("").agreed.at("train").kind, Kind::folder);
  EXPECT_EQ(ledger->folder("").agreed.at("latest").digest, Digest::of("train"));
  EXPECT_FALSE(ledger->folder("").agreed.contains("forgotten"));
  EXPECT_EQ(ledger->folder("").intended.at("notes").destination.stamp.size, 9U);
  EXPECT_EQ(ledger->folder("").partials.at("big").length, kBlockSize);
  EXPECT_FALSE(ledger->folder("").partials.contains("finished"));
  EXPECT_TRUE(ledger->writers().contains("0badcafe"));
  EXPECT_FALSE(ledger->last_run_finished());
}

TEST_F(Ledgers, PushAndPullShareRecordsButNotProgress) {
  const Partial partial{".stage-0badcafe-0123456789ab.tmp", {3 * kBlockSize}, kBlockSize};
  auto ledger = open();
  ledger->agree("a", sample_record());
  ledger->set_partial("big", partial);
  ASSERT_TRUE(ledger->save(true));

  ledger = open(true);
  EXPECT_EQ(ledger->folder("").agreed.at("a").source, sample_record().destination);
  EXPECT_TRUE(ledger->folder("").partials.empty());
  ledger->forget("a");
  ASSERT_TRUE(ledger->save(true));
  EXPECT_EQ(open()->folder("").partials.at("big"), partial);
  EXPECT_EQ(files_in(folder_.path()), Names{kStem + ".ledger"});
}

TEST_F(Ledgers, ForgettingAFolderSparesItsNamesakes) {
  const auto ledger = open();
  for (const char* path : {"a/x", "a/b/x", "a.b/x", "a0/x"}) ledger->agree(path, sample_record());
  ledger->forget("a");
  EXPECT_TRUE(ledger->folder("a").agreed.empty() && ledger->folder("a/b").agreed.empty());
  EXPECT_EQ(ledger->folder("a.b").agreed.size() + ledger->folder("a0").agreed.size(), 2U);
}

TEST_F(Ledgers, AnyDamageIsNoticedAndNothingOfItBelieved) {
  const std::string sound = fixture("ledger-1.zst");
  for (std::size_t at = 0; at < sound.size(); ++at) {
    std::string flipped = sound;
    flipped[at] ^= 0x41;
    for (const std::string& damaged : {flipped, sound.substr(0, at)}) {
      test::write_file(folder_ / (kStem + ".ledger"), damaged);
      const auto ledger = open();
      // A few bits of a zstd header change nothing in the content.
      if (loaded_) {
        EXPECT_EQ(ledger->folder("train").agreed.at("tab\there.pt"), sample_record()) << at;
      } else {
        EXPECT_TRUE(loaded_.is(ErrorKind::damaged)) << at;
        EXPECT_TRUE(ledger->folder("train").agreed.empty()) << at;
      }
    }
  }
}

TEST_F(Ledgers, AJournalCutAnywhereKeepsItsWholeRowsAndCanBeContinued) {
  auto ledger = open();
  ledger->agree("first", sample_record());
  ledger->flush();
  const std::size_t first_end = fs::file_size(folder_ / (kStem + ".journal"));
  ledger->agree("second", sample_record());
  ledger->flush();
  const std::string journal = test::read_file(folder_ / (kStem + ".journal"));
  for (std::size_t length = first_end; length + 1 < journal.size(); ++length) {
    test::write_file(folder_ / (kStem + ".journal"), journal.substr(0, length));
    ledger = open();
    ledger->agree("third", sample_record());
    ledger->flush();
    ledger = open();
    const auto& agreed = ledger->folder("").agreed;
    EXPECT_TRUE(agreed.contains("first") && !agreed.contains("second") && agreed.contains("third"))
        << length;
  }
}

TEST_F(Ledgers, ALaterVersionIsRefused) {
  std::string stored;
  TableWriter table("stage-ledger", 2, [&](std::string_view bytes) {
    stored += bytes;
    return Status{};
  });
  ASSERT_TRUE(table.finish());
  test::write_file(folder_ / (kStem + ".ledger"), stored);
  open();
  EXPECT_TRUE(loaded_.is(ErrorKind::usage));
}

TEST(Tables, AnyBytesAndStampsRoundTrip) {
  check_property([](const std::string& bytes, std::uint64_t size, std::int64_t seconds) {
    const std::string field = escape_field(bytes);
    RC_ASSERT(field.find_first_of("\t\r\n") == std::string::npos);
    RC_ASSERT(unescape_field(field) == bytes);
    const Stamp stamp{size, {seconds, pick(1'000'000'000)}, ~size};
    RC_ASSERT(parse_stamp(format_stamp(stamp)) == stamp);
  });
}

TEST(Digests, AreThoseOfXxh128sumHoweverTheDataIsCut) {
  EXPECT_EQ(Digest::of("").hex(), "99aa06d3014798d86001c324468d497f");
  const std::string data = random_bytes(2 * kBlockSize + 5);
  ContentHasher hasher;
  for (std::size_t at = 0; at < data.size(); at += 1'000'003)
    hasher.add(data.substr(at, 1'000'003));
  EXPECT_EQ(hasher.digest(), Digest::of(data));
  EXPECT_EQ(hasher.digest_of_start(2 * kBlockSize), Digest::of(data.substr(0, 2 * kBlockSize)));
  EXPECT_EQ(hasher.blocks(), (std::vector{Digest::of(data.substr(0, kBlockSize)),
                                          Digest::of(data.substr(kBlockSize, kBlockSize)),
                                          Digest::of(data.substr(2 * kBlockSize))}));
}

TEST(Configuration, Version1Opens) {
  const TempDir folder;
  test::write_file(folder / "config.toml", fixture("config-1.toml"));
  auto config = load_config(folder / "config.toml");
  ASSERT_TRUE(config) << config.error().message;
  EXPECT_EQ(config->exclude, (Names{"__pycache__/", "*.tmp"}));
  const HostConfig& host = config->hosts.at("narval");
  EXPECT_EQ(std::tuple(host.client, host.tuning.connections, host.tuning.channels,
                       host.tuning.shell, host.timeout),
            std::tuple(ssh::Client::openssh, 1, 4, false, 60'000ms));
}

TEST(Sites, EveryBuiltInProfileParses) {
  const TempDir empty;
  const auto sites = cluster::Sites::load(empty / "sites");
  ASSERT_TRUE(sites);
  EXPECT_TRUE(sites->names().contains("narval"));
  for (const std::string& name : sites->names()) {
    const auto site = cluster::built_in_site(name);
    EXPECT_TRUE(site) << name << ": " << site.error().message;
  }
}

class Locking : public testing::Test {
protected:
  Status acquire(Locks& locks) { return locks.acquire(folder_ / "lock", cancel_); }

  static constexpr std::size_t kBirthField = 4;

  /// Leaves the lock that this process would write, with one field changed.
  void leave_our_lock_with(std::size_t field, const std::string& value) {
    std::string lock;
    {
      Locks ours(files_, {});
      ASSERT_TRUE(acquire(ours));
      lock = test::read_file(folder_ / "lock");
    }
    const std::string_view old = split(lock, '\t').at(field);
    test::write_file(folder_ / "lock", lock.replace(old.data() - lock.data(), old.size(), value));
  }

  TempDir folder_;
  LocalTransport files_;
  Cancel cancel_;
  std::string told_;
  std::atomic<bool> lost_ = false;
  Locks locks_{files_,
               {20ms, 1000ms},
               [this] { lost_ = true; },
               [this](const std::string& text) { told_ = text; }};
};

TEST_F(Locking, ALiveProcessHereKeepsItAndLeavesNothingBehind) {
  {
    Locks first(files_, {});
    ASSERT_TRUE(acquire(first));
    EXPECT_TRUE(acquire(locks_).is(ErrorKind::guard));
    EXPECT_EQ(told_, "");
  }
  EXPECT_EQ(files_in(folder_.path()), Names{});
}

TEST_F(Locking, AReusedPidDoesNotKeepIt) {
  leave_our_lock_with(kBirthField, "another birth");
  EXPECT_TRUE(acquire(locks_));
  EXPECT_EQ(told_, "");
}

TEST_F(Locking, AnotherMachineOfOurNameIsNotJudgedByOurPids) {
  leave_our_lock_with(kBirthField, "another birth");
  std::string lock = test::read_file(folder_ / "lock");
  lock.replace(lock.find("pid:["), 5, "pid:[9");
  test::write_file(folder_ / "lock", lock);
  EXPECT_TRUE(acquire(locks_));
  EXPECT_NE(told_, "");
}

TEST_F(Locking, Version2NamesItsHolder) {
  test::write_file(folder_ / "lock", fixture("lock-2.txt"));
  EXPECT_TRUE(acquire(locks_));
  EXPECT_TRUE(contains(told_, "process 4242 on login2"));
}

/// A place with no room for another byte.
struct FullPlace final : RelayedTransport {
  using RelayedTransport::RelayedTransport;

  Status put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) override {
    return full ? error_from_errno(ENOSPC) : next_.put(pieces, sink, cancel);
  }

  std::atomic<bool> full = false;
};

TEST_F(Locking, AHolderOnAFullDiskStillShowsThatItLives) {
  LocalTransport files;
  FullPlace place(files);
  Locks holder(place, {20ms, 1000ms});
  ASSERT_TRUE(acquire(holder));
  place.full = true;
  const auto time_of_lock = [this] { return fs::last_write_time(folder_ / "lock"); };
  // After two changes, a heartbeat that began before the disk filled is over.
  for (int beats = 0; beats < 4; ++beats) {
    const std::string content = test::read_file(folder_ / "lock");
    ASSERT_TRUE(eventually([&, before = time_of_lock()] { return time_of_lock() != before; }));
    if (beats >= 2) {
      EXPECT_EQ(test::read_file(folder_ / "lock"), content);
    }
  }
}

TEST_F(Locking, ANameThatCouldNotBeReleasedIsRefused) {
  EXPECT_FALSE(locks_.acquire(folder_ / "editing", cancel_));
  EXPECT_EQ(files_in(folder_.path()), Names{});
}

TEST_F(Locking, Version1OfAnotherMachineIsTakenOnceItStandsStill) {
  test::write_file(folder_ / "lock", fixture("lock-1.txt"));
  EXPECT_TRUE(acquire(locks_));
  EXPECT_NE(told_, "");
  EXPECT_TRUE(locks_.confirm(folder_ / "lock", cancel_));
}

TEST_F(Locking, AnotherMachinesHeartbeatKeepsIt) {
  test::write_file(folder_ / "lock", fixture("lock-1.txt"));
  int beats = 0;
  const Ticker other(10ms, [&] {
    test::write_file(folder_ / "next",
                     "stage-lock\t1\tlogin2\t4242\t1\tid\t" + std::to_string(++beats));
    fs::rename(folder_ / "next", folder_ / "lock");
  });
  const Status refused = acquire(locks_);
  ASSERT_TRUE(refused.is(ErrorKind::guard));
  EXPECT_TRUE(contains(refused.error().message, "login2"));
}

TEST_F(Locking, ATakeoverIsNoticedAndRespected) {
  ASSERT_TRUE(acquire(locks_));
  // Written again and again, since one of our heartbeats may be past its check.
  EXPECT_TRUE(eventually([&] {
    test::write_file(folder_ / "lock", fixture("lock-1.txt"));
    return lost_.load();
  }));
  EXPECT_TRUE(locks_.confirm(folder_ / "lock", cancel_).is(ErrorKind::guard));
}

}  // namespace
}  // namespace stage::test
