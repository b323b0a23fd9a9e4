#pragma once

#include <gtest/gtest.h>

#include <map>

#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"
#include "tests/support/fake_drive.hpp"
#include "tests/support/other_server.hpp"
#include "tests/support/s3_rig.hpp"
#include "tests/support/sshd.hpp"
#include "tests/support/tree.hpp"
#include "transports/ssh/ssh_host.hpp"

namespace stage::test {

struct Backend {
  enum class Drive { no, stand_in, real };

  std::string name;
  std::optional<SshdOptions> server;
  ssh::Client client = ssh::Client::libssh;
  Drive drive = Drive::no;
  Arguments drive_settings;
  std::optional<OtherServer::Make> other;
  bool installed = false;
  std::string s3_server;
};

std::vector<Backend> file_systems();
std::vector<Backend> other_servers();
std::vector<Backend> drives();
std::vector<Backend> buckets();
inline std::string backend_name(const testing::TestParamInfo<Backend>& info) {
  return info.param.name;
}

struct Lists final : ListSink {
  void on_bad_name(const std::string&, const std::string& name) override { ADD_FAILURE() << name; }
  void on_hidden(const std::string& path, const Error&) override {
    ADD_FAILURE() << "twice: " << path;
  }
  void on_part(JobId, Listing) override { ADD_FAILURE() << "no parts were asked for"; }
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
  /// The window grows with the round trip, which a busy machine makes long.
  [[nodiscard]] std::uint64_t read_ahead() const override {
    return on_first_data ? 8 * kMiB : ReadSink::read_ahead();
  }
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

/// Calls a transport one item at a time, in a folder of its own.
class TransportTest : public testing::TestWithParam<Backend> {
protected:
  void SetUp() override;

  std::string at(const std::string& name) const { return name.empty() ? folder_ : folder_ / name; }
  bool on_drive() const { return GetParam().drive != Backend::Drive::no; }

  bool in_a_bucket() const { return !GetParam().s3_server.empty(); }
  /// It has no modes or links, and cannot reopen a file.
  bool on_a_gateway() const { return GetParam().other == OtherServer::Make::rclone; }

  // What another program does to the folder, and sees there.
  void write(const std::string& name, const std::string& content);
  std::string read(const std::string& name);
  Names names();

  Entry entry(const std::string& name) { return apply(Change::inspect(at(name)))->entry; }
  Evidence evidence(const std::string& name) {
    return Checks::named_by_user(at(name), entry(name));
  }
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
  fs::path folder_ = fs::canonical(root_.path());
  Cancel cancel_;
  std::optional<Sshd> server_;
  std::optional<OtherServer> other_server_;
  std::optional<FakeDrive> stand_in_;
  std::optional<S3Rig> rig_;
  std::unique_ptr<Transport> place_;

private:
  void open_drive();
  void open_bucket();

  std::unique_ptr<Transport> other_client_;
};

}  // namespace stage::test
