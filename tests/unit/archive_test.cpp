#include "sync/packs/archive.hpp"

#include <gtest/gtest.h>

#include "sync/relayed_transport.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::test {
namespace {

/// Takes all the requests that it can get, and only then refuses them.
class GreedyPlace final : public RelayedTransport {
public:
  using RelayedTransport::RelayedTransport;

  Status get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) override {
    while (!files.drained()) {
      std::vector<JobId> held;
      std::uint64_t bytes = 0;
      while (const auto request = files.pop(cancel, Steady::now() + 300ms)) {
        held.push_back(request->job);
        bytes += request->length.value_or(0);
      }
      most_bytes_held = std::max(most_bytes_held, bytes);
      for (const JobId job : held) sink.on_end(job, Error{ErrorKind::denied, "refused"});
    }
    return {};
  }

  std::uint64_t most_bytes_held = 0;
};

struct EndCounter final : ReadSink {
  void on_open(JobId /*job*/, const Entry& /*opened*/, std::uint64_t /*offset*/) override {}
  bool on_data(JobId /*job*/, std::string /*data*/) override { return true; }
  void on_end(JobId /*job*/, Status /*outcome*/) override { ++ends; }

  std::size_t ends = 0;
};

TEST(Archive, DoesNotAskForAllOfManyTinyFilesAtOnce) {
  constexpr std::size_t files = 60'000;
  LocalTransport disk;
  GreedyPlace place(disk);
  backup::Archive archive(place, "backup");
  std::vector<ReadRequest> requests;
  for (JobId job = 0; job < files; ++job) {
    const backup::Item one_byte{"file", Kind::file, 0644, {1}};
    requests.push_back({job, archive.add_copy(one_byte, {"pack.tar.zst", job})});
  }
  Queue<ReadRequest> queue(std::move(requests));
  EndCounter sink;
  EXPECT_TRUE(archive.get(queue, sink, Cancel()));
  EXPECT_EQ(sink.ends, files);
  EXPECT_LT(place.most_bytes_held, files / 2);
}

}  // namespace
}  // namespace stage::test
