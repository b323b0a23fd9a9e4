// What every transport must do, whatever lies behind it.
#include <gtest/gtest.h>

#include <future>
#include <map>

#include "base/digest.hpp"
#include "sync/whole_files.hpp"
#include "tests/support/sshd.hpp"
#include "tests/support/tree.hpp"
#include "transports/local/local_transport.hpp"
#include "transports/sftp/sftp_transport.hpp"
#include "transports/ssh/ssh_host.hpp"

namespace stage::test {
namespace {

struct Backend {
  std::string name;
  std::optional<SshdOptions> server;
  ssh::Client client = ssh::Client::libssh;
};

struct Lists final : ListSink {
  void on_bad_name(const std::string&, const std::string& name) override { ADD_FAILURE() << name; }
  void on_listed(JobId job, Result<Listing> listing) override {
    const std::lock_guard lock(mutex);
    results.emplace(job, std::move(listing));
  }
  std::mutex mutex;
  std::map<JobId, Result<Listing>> results;
};

struct Reads final : ReadSink {
  struct File {
    std::uint64_t offset = 0;
    std::string data;
    std::optional<Status> outcome;
  };
  void on_open(JobId job, const Entry&, std::uint64_t offset) override {
    file(job).offset = offset;
  }
  bool on_data(JobId job, std::string data) override {
    if (file(job).data.empty() && on_first_data) on_first_data();
    file(job).data += data;
    return true;
  }
  void on_end(JobId job, Status outcome) override { file(job).outcome = outcome; }
  File& file(JobId job) {
    const std::lock_guard lock(mutex);
    return files[job];
  }
  std::function<void()> on_first_data;
  std::mutex mutex;
  std::map<JobId, File> files;
};

struct Writes final : WriteSink {
  void on_written(std::uint64_t bytes) override { written += bytes; }
  void on_safe(JobId, std::uint64_t length) override { safe = length; }
  void on_done(JobId job, Result<stage::Outcome> outcome) override {
    const std::lock_guard lock(mutex);
    EXPECT_TRUE(results.emplace(job, std::move(outcome)).second) << "answered twice: " << job;
  }
  std::atomic<std::uint64_t> written = 0;
  std::atomic<std::uint64_t> safe = 0;
  std::mutex mutex;
  std::map<JobId, Result<stage::Outcome>> results;
};

class Contract : public testing::TestWithParam<Backend> {
protected:
  void SetUp() override {
    if (!GetParam().server) {
      place_ = std::make_unique<LocalTransport>();
      return;
    }
    server_.emplace(*GetParam().server);
    auto host = ssh::open_host({server_->alias(), server_->config(), GetParam().client});
    ASSERT_TRUE(host) << host.error().message;
    auto transport = std::make_unique<sftp::SftpTransport>(std::move(*host), sftp::Tuning{});
    const Status connected = transport->connect(cancel_);
    ASSERT_TRUE(connected) << connected.error().message;
    transport->expect_work(1000, 0);
    place_ = std::move(transport);
    ASSERT_TRUE(place_->resolve({at("")}, cancel_));
  }

  std::string at(const std::string& name) const { return fs::canonical(root_.path()) / name; }
  Entry entry(const std::string& name) { return apply({Change::Op::inspect, at(name)})->entry; }
  Result<stage::Outcome> apply(Change change) {
    return apply_one(*place_, std::move(change), cancel_);
  }
  Result<Resolved> resolve(const std::string& name) {
    return (*place_->resolve({at(name)}, cancel_))[0];
  }

  Result<Listing> list(const std::string& name, bool follow_links = false) {
    Queue<ListRequest> requests(std::vector<ListRequest>{{0, at(name), follow_links}});
    Lists sink;
    EXPECT_TRUE(place_->list(requests, sink, cancel_));
    return sink.results.at(0);
  }

  Reads::File get(ReadRequest request, std::function<void()> on_first_data = {}) {
    Queue<ReadRequest> requests(std::vector{std::move(request)});
    Reads sink;
    sink.on_first_data = std::move(on_first_data);
    EXPECT_TRUE(place_->get(requests, sink, cancel_));
    return sink.files.at(0);
  }

  WriteTarget target(const std::string& name) const {
    return {.path = at(name), .temporary = at(name + ".part"), .mtime = {1'500'000'000, 0}};
  }

  /// Sends `data` and then `last`, in pieces.
  void put(Writes& sink, WriteTarget where, std::string_view data, Piece::Then last) {
    std::vector<Piece> pieces;
    for (; !data.empty(); data.remove_prefix(pieces.back().data.size())) {
      pieces.push_back({.data = std::string(data.substr(0, 100'000))});
    }
    pieces.front().target = std::make_unique<WriteTarget>(std::move(where));
    pieces.back().then = last;
    Queue<Piece> queue(std::move(pieces));
    EXPECT_TRUE(place_->put(queue, sink, cancel_));
  }

  TempDir root_;
  Cancel cancel_;
  std::optional<Sshd> server_;
  std::unique_ptr<Transport> place_;
};

TEST_P(Contract, ResolvesThroughLinksAndPastWhatExists) {
  make_files(at("real"), {"file"});
  fs::create_symlink("real", at("alias"));
  const auto existing = resolve("alias/file");
  EXPECT_EQ(existing->path, at("real/file"));
  EXPECT_EQ(existing->entry->stamp.size, 4U);
  const auto missing = resolve("alias/new/deeper");
  EXPECT_EQ(missing->path, at("real/new/deeper"));
  EXPECT_EQ(missing->ancestor, at("real"));
  EXPECT_FALSE(missing->entry);
  EXPECT_FALSE(resolve("real/file/below"));
  EXPECT_FALSE(resolve("new/../real"));
}

TEST_P(Contract, ListsEveryNameSortedWithItsKind) {
  make_many_files(at("many"), 1234, 3);
  make_files(at("d"), {"b\n\xff", "sub/x"});
  fs::create_symlink("sub", at("d/a"));
  const Listing listing = *list("d");
  ASSERT_EQ(listing.size(), 3U);
  EXPECT_EQ(std::tuple(listing[0].name, listing[0].kind, listing[0].target),
            std::tuple("a", Kind::link, "sub"));
  EXPECT_EQ(std::tuple(listing[1].name, listing[1].kind), std::tuple("b\n\xff", Kind::file));
  EXPECT_EQ(listing[1].stamp, entry("d/b\n\xff").stamp);
  EXPECT_EQ(listing[2].kind, Kind::folder);
  EXPECT_EQ(list("d", true)->front().target, at("d/sub"));

  for (int i = 0; i < 1234; ++i) write_file(at("flat/" + std::to_string(i)), "");
  EXPECT_EQ(list("flat")->size(), 1234U);
}

TEST_P(Contract, AFolderThatCannotBeReadWholeIsAnError) {
  EXPECT_TRUE(list("missing").is(ErrorKind::not_found));
  make_files(at("d"), {"file"});
  for (const unsigned mode : {0000U, 0444U}) {
    set_mode(at("d"), mode);
    EXPECT_TRUE(list("d").is(ErrorKind::denied)) << mode;
  }
  fs::create_directory(at("empty"));
  EXPECT_TRUE(list("empty")->empty());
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
    EXPECT_TRUE(read_file(at(name)) == data) << size;
    EXPECT_EQ(mode_of(at(name)), 0460U);
    EXPECT_EQ(mtime_of(at(name)), 1'500'000'000);
    EXPECT_EQ(written->entry.stamp, entry(name).stamp);
    const auto read = get({0, at(name), entry(name)});
    EXPECT_TRUE(*read.outcome && read.data == data) << size;
  }
  EXPECT_EQ(files_in(root_.path()).size(), 6U);
}

TEST_P(Contract, ReplacesOnlyWhatWasSeen) {
  write_file(at("file"), "old");
  WriteTarget where = target("file");
  EXPECT_TRUE(write_whole(*place_, where, "new", cancel_).is(ErrorKind::changed));
  where.replaces = entry("file").stamp;
  write_file(at("file"), "edit");
  EXPECT_TRUE(write_whole(*place_, where, "new", cancel_).is(ErrorKind::changed));
  EXPECT_EQ(read_file(at("file")), "edit");
  where.replaces = entry("file").stamp;
  EXPECT_TRUE(write_whole(*place_, where, "new", cancel_));
  EXPECT_EQ(read_file(at("file")), "new");
  EXPECT_EQ(files_in(root_.path()), Names{"file"});
}

TEST_P(Contract, AnUnfinishedFileNeverGetsItsName) {
  write_file(at("file"), "old");
  for (const Piece::Then last : {Piece::Then::discard, Piece::Then::more}) {
    WriteTarget where = target("file");
    where.replaces = entry("file").stamp;
    Writes sink;
    put(sink, where, random_bytes(500'000), last);
    EXPECT_EQ(read_file(at("file")), "old");
    EXPECT_EQ(files_in(root_.path()), Names{"file"});
  }
}

TEST_P(Contract, NeverWritesThroughALinkInTheTemporaryName) {
  write_file(at("victim"), "untouched");
  fs::create_symlink("victim", at("file.part"));
  EXPECT_FALSE(write_whole(*place_, target("file"), "new", cancel_));
  EXPECT_EQ(read_file(at("victim")), "untouched");
}

TEST_P(Contract, ResumesFromItsSafeBlocksAndNeverFromNothing) {
  const std::string data = random_bytes(3 * kBlockSize);
  WriteTarget where = target("large");
  where.size = data.size();
  where.resumable = true;
  {
    Queue<Piece> pieces;
    Writes sink;
    auto putting =
        std::async(std::launch::async, [&] { return place_->put(pieces, sink, cancel_); });
    pieces.push({0, std::make_unique<WriteTarget>(where), data.substr(0, kBlockSize)});
    pieces.push({0, nullptr, data.substr(kBlockSize, 1000)});
    while (sink.written < kBlockSize + 1000) std::this_thread::sleep_for(1ms);
    pieces.close();
    EXPECT_TRUE(putting.get());
    ASSERT_EQ(sink.safe, kBlockSize);
  }
  where.resume_at = kBlockSize;
  Writes resumed;
  put(resumed, where, std::string_view(data).substr(kBlockSize), Piece::Then::publish);
  EXPECT_TRUE(resumed.results.at(0));
  EXPECT_TRUE(read_file(at("large")) == data);

  fs::remove(at("large"));
  Writes without_start;
  put(without_start, where, std::string_view(data).substr(kBlockSize), Piece::Then::publish);
  EXPECT_FALSE(without_start.results.at(0));
  EXPECT_EQ(files_in(root_.path()), Names{});
}

TEST_P(Contract, OneFailureDoesNotStopTheStream) {
  std::vector<Piece> pieces;
  for (JobId job = 0; job < 600; ++job) {
    const std::string name = (job == 7 ? "missing/" : "") + std::to_string(job);
    pieces.push_back(
        {job, std::make_unique<WriteTarget>(target(name)), name, Piece::Then::publish});
  }
  Queue<Piece> queue(std::move(pieces));
  Writes sink;
  EXPECT_TRUE(place_->put(queue, sink, cancel_));
  ASSERT_EQ(sink.results.size(), 600U);
  EXPECT_TRUE(sink.results.at(7).is(ErrorKind::not_found));
  EXPECT_EQ(files_in(root_.path()).size(), 599U);
  EXPECT_EQ(read_file(at("599")), "599");
}

TEST_P(Contract, ResumesAReadOnlyOfTheVersionThatWasSeen) {
  write_file(at("file"), "0123456789");
  const Entry seen = entry("file");
  EXPECT_EQ(get({0, at("file"), seen, 4}).data, "456789");
  write_file(at("file"), "abcdefghij");
  EXPECT_EQ(get({0, at("file"), seen, 4}).data, "abcdefghij");
  EXPECT_EQ(get({0, at("file"), seen}).data, "abcdefghij");
  EXPECT_TRUE(get({0, at("gone"), seen}).outcome->is(ErrorKind::not_found));
}

TEST_P(Contract, JudgesAFileInUseByItsOpenHandle) {
  // More than any window, so that the change comes before the last read.
  const std::string data = random_bytes(20 * kMiB);
  const auto read_while = [&](const std::function<void()>& meddle) {
    write_file(at("file"), data);
    return get({0, at("file"), entry("file")}, meddle);
  };
  const auto grown = read_while([&] { append_file(at("file"), "more"); });
  EXPECT_TRUE(*grown.outcome && grown.data == data);
  const auto replaced = read_while([&] {
    write_file(at("next"), "newer");
    fs::rename(at("next"), at("file"));
  });
  EXPECT_TRUE(*replaced.outcome && replaced.data == data);
  EXPECT_TRUE(read_while([&] { write_at(at("file"), 0, "edit"); }).outcome->is(ErrorKind::changed));
  EXPECT_TRUE(read_while([&] { fs::resize_file(at("file"), 10); }).outcome->is(ErrorKind::changed));
  const auto edited_and_grown = read_while([&] {
    write_at(at("file"), 0, "edit");
    append_file(at("file"), "more");
  });
  EXPECT_TRUE(edited_and_grown.outcome->is(ErrorKind::changed));
}

TEST_P(Contract, MakesFoldersAndLinksAndSetsMetadata) {
  EXPECT_EQ(apply({Change::Op::make_folder, at("d")})->entry.kind, Kind::folder);
  EXPECT_TRUE(apply({Change::Op::make_folder, at("d")}));
  Change link{
      .op = Change::Op::make_link, .path = at("link"), .target = "d", .temporary = at("tmp")};
  EXPECT_EQ(apply(link)->entry.kind, Kind::link);
  EXPECT_FALSE(apply({Change::Op::make_folder, at("link")}));
  link.target = "/else where";
  EXPECT_TRUE(apply(link).is(ErrorKind::changed));
  link.expected = entry("link");
  EXPECT_TRUE(apply(link));
  EXPECT_EQ(fs::read_symlink(at("link")), "/else where");

  write_file(at("file"), "x");
  const Entry before = entry("file");
  const auto set =
      apply({Change::Op::set_metadata, at("file"), before, 0640, Time{4'000'000'000, 0}});
  EXPECT_EQ(std::pair(mode_of(at("file")), mtime_of(at("file"))),
            std::pair(0640U, std::int64_t{4'000'000'000}));
  EXPECT_EQ(set->entry.stamp, entry("file").stamp);
  EXPECT_EQ(entry("file").atime, before.atime);
  EXPECT_TRUE(apply({Change::Op::set_metadata, at("file"), before, 0600}).is(ErrorKind::changed));
}

TEST_P(Contract, RemovesOnlyWhatWasSeenAndConfirmsAbsence) {
  make_files(at("d"), {"file"});
  const Entry stale = entry("d/file");
  write_file(at("d/file"), "edited since");
  EXPECT_TRUE(apply({Change::Op::remove, at("d/file"), stale}).is(ErrorKind::changed));
  EXPECT_FALSE(apply({Change::Op::remove_folder, at("d")}));
  set_mode(at("d"), 0600);
  EXPECT_TRUE(apply({Change::Op::inspect, at("d/other")}).is(ErrorKind::denied));
  set_mode(at("d"), 0700);
  EXPECT_TRUE(apply({Change::Op::remove, at("d/file"), entry("d/file")}));
  EXPECT_TRUE(apply({Change::Op::remove_folder, at("d")}));
  EXPECT_TRUE(apply({Change::Op::inspect, at("d")}).is(ErrorKind::not_found));
}

TEST_P(Contract, ReadsARangeAndSaysIfItIsCutShort) {
  write_file(at("file"), "0123456789");
  EXPECT_EQ(get({.path = at("file"), .resume_at = 3, .length = 4}).data, "3456");
  EXPECT_TRUE(
      get({.path = at("file"), .resume_at = 8, .length = 4}).outcome->is(ErrorKind::changed));
}

TEST_P(Contract, NewNamesNeverReplaceOtherFiles) {
  make_files(root_.path(), {"a", "b"});
  EXPECT_FALSE(apply({.op = Change::Op::rename, .path = at("a"), .target = at("b")}));
  EXPECT_FALSE(apply({.op = Change::Op::hard_link, .path = at("a"), .target = at("b")}));
  EXPECT_EQ(read_file(at("b")), "b");
  EXPECT_TRUE(apply({.op = Change::Op::rename, .path = at("a"), .target = at("c")}));
  const bool linked =
      static_cast<bool>(apply({.op = Change::Op::hard_link, .path = at("c"), .target = at("d")}));
  EXPECT_EQ(files_in(root_.path()), (linked ? Names{"b", "c", "d"} : Names{"b", "c"}));
}

TEST_P(Contract, AChecksumIsRightOrNotGiven) {
  const Names names{"plain", "new\nline", "back\\slash", "-dash $(x) *"};
  make_files(root_.path(), names);
  std::vector<std::string> paths{at("missing")};
  for (const std::string& name : names) paths.push_back(at(name));
  std::size_t answers = 0;
  const auto check = [&](std::size_t index, const std::string& sum) {
    Sha256 expected;
    expected.add(names.at(index - 1));
    EXPECT_EQ(sum, expected.finish_hex());
    ++answers;
  };
  EXPECT_TRUE(place_->checksum(paths, check, cancel_));
  EXPECT_EQ(answers, place_->can_checksum(cancel_) ? names.size() : 0);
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

INSTANTIATE_TEST_SUITE_P(
    On, Contract,
    testing::Values(Backend{"local"}, Backend{"libssh", SshdOptions{}},
                    Backend{"openssh", SshdOptions{}, ssh::Client::openssh},
                    Backend{"bare_server",
                            SshdOptions{.sftp_only = true,
                                        .max_sessions = 1,
                                        .faults = SftpFaults{.no_extensions = true,
                                                             .longest_read = 20'000}}}),
    [](const auto& instance) { return instance.param.name; });

}  // namespace
}  // namespace stage::test
