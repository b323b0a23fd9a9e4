// What every transport must do, whatever lies behind it.
#include <future>

#include "sync/scan/walk.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/transport_calls.hpp"

namespace stage::test {
namespace {

using Contract = TransportTest;

TEST_P(Contract, ResolvesPastWhatExists) {
  write("real/file", "four");
  EXPECT_EQ(resolve("real/file")->entry->stamp.size, 4U);
  const auto missing = resolve("real/new/deeper");
  EXPECT_EQ(std::pair(missing->path, missing->ancestor),
            std::pair(at("real/new/deeper"), at("real")));
  EXPECT_FALSE(missing->entry);
  EXPECT_FALSE(resolve("real/file/below"));
}

TEST_P(Contract, ListsFilesFoldersAndLinksByTheirExactNames) {
  const Names sorted{"A'\\", "a'\\", "b\n\xff", "folder", "link"};
  for (int i = 0; i < 3; ++i) write(sorted[i], "x");
  for (int twice = 0; twice < 2; ++twice) EXPECT_TRUE(apply(Change::make_folder(at("folder"))));
  const Change link = Change::make_link(at("link"), "a", at("tmp"));
  if (on_a_gateway()) {
    EXPECT_FALSE(apply(link));
    EXPECT_EQ(list("")->size(), 4U);
    return;
  }
  EXPECT_TRUE(apply(link));
  EXPECT_TRUE(apply(Change::make_link(at("link"), "/else \xff", at("tmp"))).is(ErrorKind::changed));
  EXPECT_TRUE(apply(Change::make_link(at("link"), "/else \xff", at("tmp"), evidence("link"))));

  const Listing listing = *list("");
  ASSERT_EQ(listing.size(), sorted.size());
  for (std::size_t i = 0; i < sorted.size(); ++i) EXPECT_EQ(listing[i].name, sorted[i]);
  EXPECT_EQ(listing[2].stamp, entry(sorted[2]).stamp);
  EXPECT_EQ(listing[3].kind, Kind::folder);
  EXPECT_EQ(std::pair(listing[4].kind, listing[4].target),
            std::pair(Kind::link, std::string("/else \xff")));
  EXPECT_TRUE(list("missing").is(ErrorKind::not_found));
}

TEST_P(Contract, SetsMetadataOnlyOnWhatWasSeen) {
  write("file", "x");
  const Entry before = entry("file");
  EXPECT_TRUE(apply(Change::set_metadata(at("file"), before, 0640, Time{4'000'000'000, 0})));
  EXPECT_EQ(entry("file").mode, on_a_gateway() ? before.mode : 0640U);
  EXPECT_EQ(entry("file").stamp.mtime.seconds, 4'000'000'000);
  // There a stamp stands for the content alone, as a listing shows no other change.
  if (in_a_bucket()) write("file", "y");
  EXPECT_TRUE(apply(Change::set_metadata(at("file"), before, 0600)).is(ErrorKind::changed));
}

TEST_P(Contract, FilesOfEverySizeRoundTrip) {
  for (const std::uint64_t size : {std::uint64_t{0}, std::uint64_t{1}, 128 * kKiB, 128 * kKiB + 1,
                                   kBlockSize, 2 * kBlockSize + 7}) {
    const std::string name = std::to_string(size);
    const std::string data = random_bytes(size, size);
    WriteTarget where = target(name);
    where.mode = 0460;
    const auto written = write_whole(*place_, where, data, cancel_);
    ASSERT_TRUE(written) << written.error().message;
    EXPECT_TRUE(read(name) == data) << size;
    EXPECT_EQ(entry(name).mode, on_a_gateway() ? written->entry.mode : 0460U);
    EXPECT_EQ(entry(name).stamp.mtime.seconds, 1'500'000'000);
    EXPECT_EQ(written->entry.stamp, entry(name).stamp);
    const auto back = get({0, at(name), entry(name)});
    EXPECT_TRUE(*back.outcome && back.data == data) << size;
  }
  EXPECT_EQ(names().size(), 6U);
}

TEST_P(Contract, ReplacesOnlyWhatWasSeen) {
  write("file", "old");
  WriteTarget where = target("file");
  EXPECT_TRUE(write_whole(*place_, where, "new", cancel_).is(ErrorKind::changed));
  where.replaces = evidence("file");
  write("file", "edit");
  EXPECT_TRUE(write_whole(*place_, where, "new", cancel_).is(ErrorKind::changed));
  EXPECT_EQ(read("file"), "edit");
  where.replaces = evidence("file");
  EXPECT_TRUE(write_whole(*place_, where, "new", cancel_));
  EXPECT_EQ(read("file"), "new");
  EXPECT_EQ(names(), Names{"file"});
}

TEST_P(Contract, AnUnfinishedFileNeverGetsItsName) {
  write("file", "old");
  for (const Piece::Then last : {Piece::Then::discard, Piece::Then::more}) {
    WriteTarget where = target("file");
    where.replaces = evidence("file");
    Writes sink;
    put(sink, where, random_bytes(500'000), last);
    EXPECT_EQ(read("file"), "old");
    EXPECT_EQ(names(), Names{"file"});
  }
}

TEST_P(Contract, ResumesFromItsSafeBlocksAndNeverFromNothing) {
  const std::uint64_t block = in_a_bucket() ? 2 * kBlockSize : kBlockSize;
  const std::string data = random_bytes(3 * block);
  WriteTarget where = target("large");
  where.size = data.size();
  where.resumable = true;
  if (on_a_gateway()) {
    Writes stopped;
    put(stopped, where, data, Piece::Then::more);
    EXPECT_EQ(stopped.safe, 0U);
    EXPECT_EQ(names(), Names{});
    return;
  }
  {
    Queue<Piece> pieces;
    Writes sink;
    auto putting =
        std::async(std::launch::async, [&] { return place_->put(pieces, sink, cancel_); });
    pieces.push({0, std::make_unique<WriteTarget>(where), data.substr(0, block)});
    pieces.push({0, nullptr, data.substr(block, on_drive() ? kMiB : 1000)});
    // A service is sent whole chunks, and the end of what has come is held back.
    while (on_drive() || in_a_bucket() ? sink.safe == 0 : sink.written < block + 1000)
      std::this_thread::sleep_for(1ms);
    pieces.close();
    EXPECT_TRUE(putting.get());
    ASSERT_EQ(sink.safe, block);
  }
  where.resume_at = block;
  where.checksum_so_far = place_->start_checksum();
  if (where.checksum_so_far) where.checksum_so_far->add(std::string_view(data).substr(0, block));
  Writes resumed;
  put(resumed, where, std::string_view(data).substr(block), Piece::Then::publish);
  EXPECT_TRUE(resumed.results.at(0));
  EXPECT_TRUE(read("large") == data);

  ASSERT_TRUE(apply(Change::remove(evidence("large"))));
  Writes without_start;
  put(without_start, where, std::string_view(data).substr(block), Piece::Then::publish);
  EXPECT_FALSE(without_start.results.at(0));
  EXPECT_EQ(names(), Names{});
}

TEST_P(Contract, OneFailureDoesNotStopTheStream) {
  std::vector<Piece> pieces;
  // With its cache off, rclone lists the whole folder for each request.
  const JobId count = on_a_gateway() ? 100 : 600;
  for (JobId job = 0; job < count; ++job) {
    // A key needs no folder, but has a longest length.
    const std::string impossible = in_a_bucket() ? std::string(1024, 'x') : "missing/";
    const std::string name = (job == 7 ? impossible : "") + std::to_string(job);
    pieces.push_back(
        {job, std::make_unique<WriteTarget>(target(name)), name, Piece::Then::publish});
  }
  Queue<Piece> queue(std::move(pieces));
  Writes sink;
  EXPECT_TRUE(place_->put(queue, sink, cancel_));
  ASSERT_EQ(sink.results.size(), count);
  EXPECT_TRUE(sink.results.at(7).is(in_a_bucket() ? ErrorKind::failed : ErrorKind::not_found));
  EXPECT_EQ(names().size(), count - 1);
  EXPECT_EQ(read(std::to_string(count - 1)), std::to_string(count - 1));
}

TEST_P(Contract, ResumesAReadOnlyOfTheVersionThatWasSeen) {
  write("file", "0123456789");
  const Entry seen = entry("file");
  EXPECT_EQ(get({0, at("file"), seen, 4}).data, "456789");
  write("file", "abcdefghij");
  EXPECT_EQ(get({0, at("file"), seen, 4}).data, "abcdefghij");
  EXPECT_EQ(get({0, at("file"), seen}).data, "abcdefghij");
  EXPECT_TRUE(get({0, at("gone"), seen}).outcome->is(ErrorKind::not_found));
}

TEST_P(Contract, RemovesOnlyWhatWasSeenAndConfirmsAbsence) {
  write("d/file", "file");
  const Entry stale = entry("d/file");
  write("d/file", "edited since");
  EXPECT_TRUE(
      apply(Change::remove(Checks::named_by_user(at("d/file"), stale))).is(ErrorKind::changed));
  EXPECT_FALSE(apply(Change::remove_folder(at("d"))));
  EXPECT_TRUE(apply(Change::remove(evidence("d/file"))));
  EXPECT_TRUE(apply(Change::remove_folder(at("d"))));
  EXPECT_TRUE(apply(Change::inspect(at("d"))).is(ErrorKind::not_found));
}

TEST_P(Contract, ReadsARangeAndSaysIfItIsCutShort) {
  write("file", "0123456789");
  EXPECT_EQ(get({.path = at("file"), .resume_at = 3, .length = 4}).data, "3456");
  EXPECT_TRUE(
      get({.path = at("file"), .resume_at = 8, .length = 4}).outcome->is(ErrorKind::changed));
}

TEST_P(Contract, NewNamesNeverReplaceOtherFiles) {
  for (const char* name : {"a", "b"}) write(name, name);
  EXPECT_FALSE(apply(Change::rename(at("a"), at("b"))));
  EXPECT_FALSE(apply(Change::hard_link(at("a"), at("b"))));
  EXPECT_EQ(read("b"), "b");
  EXPECT_TRUE(apply(Change::rename(at("a"), at("c"))));
  const bool linked = static_cast<bool>(apply(Change::hard_link(at("c"), at("d"))));
  EXPECT_EQ(names(), (linked ? Names{"b", "c", "d"} : Names{"b", "c"}));
}

TEST_P(Contract, AChecksumIsRightOrNotGiven) {
  const Names odd_names{"plain", "new\nline", "back\\slash", "-dash $(x) *"};
  for (const std::string& name : odd_names) write(name, name);
  std::vector<std::string> paths{at("missing")};
  for (const std::string& name : odd_names) paths.push_back(at(name));
  std::size_t answers = 0;
  const auto check = [&](std::size_t index, const std::string& sum) {
    Sha256 expected;
    expected.add(odd_names.at(index - 1));
    EXPECT_EQ(sum, expected.finish_hex());
    ++answers;
  };
  EXPECT_TRUE(place_->checksum(paths, Algorithm::sha256, check, cancel_));
  EXPECT_EQ(answers, place_->can_checksum(cancel_) ? odd_names.size() : 0);
}

TEST_P(Contract, OfSeveralExclusiveWritersAtMostOneSucceeds) {
  if (on_a_gateway()) GTEST_SKIP() << "it has no exclusive create";
  std::vector<std::future<Result<stage::Outcome>>> writers;
  for (const std::string writer : {"a", "b", "c", "d"}) {
    writers.push_back(std::async(std::launch::async, [this, writer] {
      WriteTarget where = target("lock");
      where.temporary += writer;
      where.exclusive = true;
      return write_whole(*place_, where, writer, cancel_);
    }));
  }
  std::string winners;
  for (std::size_t i = 0; i < writers.size(); ++i) {
    const auto outcome = writers[i].get();
    EXPECT_TRUE(outcome || outcome.is(ErrorKind::changed)) << outcome.error().message;
    if (outcome) winners += "abcd"[i];
  }
  EXPECT_EQ(read("lock"), winners);
}

TEST_P(Contract, AStoppedWalkIsNotTakenForAFolderThatCannotBeListed) {
  const auto missing = list_folder(*place_, at("missing"), cancel_);
  ASSERT_TRUE(missing);
  EXPECT_TRUE(missing->is(ErrorKind::not_found));
  Cancel cancelled;
  cancelled.request();
  EXPECT_TRUE(list_folder(*place_, at("missing"), cancelled).is(ErrorKind::cancelled));
}

TEST_P(Contract, ACancelledCallReturnsAndThePlaceStaysUsable) {
  Cancel cancelled;
  Queue<ListRequest> never_closed;
  Lists sink;
  auto listing =
      std::async(std::launch::async, [&] { return place_->list(never_closed, sink, cancelled); });
  EXPECT_TRUE(write_whole(*place_, target("meanwhile"), "x", cancel_));
  cancelled.request();
  EXPECT_TRUE(listing.get().is(ErrorKind::cancelled));
  EXPECT_EQ(list("")->size(), 1U);
}

TEST_P(Contract, AQuickViewChangesNothingAndHidesNothingFromThePlace) {
  write("early", "content");
  const auto view = place_->quick_view(at(""), cancel_);
  ASSERT_TRUE(view);
  ASSERT_EQ(*view != nullptr, on_drive());
  if (!*view) return;
  write("late", "x");
  EXPECT_EQ(list("")->size(), 2U);
  EXPECT_EQ(*read_whole(**view, at("early"), kKiB, cancel_), "content");
  EXPECT_FALSE(write_whole(**view, target("new"), "x", cancel_));
  EXPECT_FALSE(apply_one(**view, Change::make_folder(at("folder")), cancel_));
  EXPECT_EQ(names(), (Names{"early", "late"}));
}

TEST(Address, KeepsTheSeparatorsThatAUserOrAHostMayHold) {
  const TempDir folder;
  write_file(folder / "config", "Host site\n  User ada@example.org\n  HostName 2001:db8::1\n");
  const auto host = ssh::open_host({.destination = "site", .config_file = folder / "config"});
  ASSERT_TRUE(host);
  EXPECT_EQ((*host)->address().user, "ada@example.org");
  EXPECT_EQ((*host)->address().host, "2001:db8::1");
}

INSTANTIATE_TEST_SUITE_P(On, Contract, testing::ValuesIn(file_systems()), backend_name);
INSTANTIATE_TEST_SUITE_P(OnOthers, Contract, testing::ValuesIn(other_servers()), backend_name);
INSTANTIATE_TEST_SUITE_P(OnDrive, Contract, testing::ValuesIn(drives()), backend_name);
INSTANTIATE_TEST_SUITE_P(OnS3, Contract, testing::ValuesIn(buckets()), backend_name);

}  // namespace
}  // namespace stage::test
