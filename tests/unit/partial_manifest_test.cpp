#include <gtest/gtest.h>

#include <future>

#include "base/text.hpp"
#include "sync/backup/backup.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/tree.hpp"
#include "tests/support/wait.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::test {
namespace {

TEST(PartialManifest, ALongRunWritesDownWhatItHasSentSoFar) {
  const TempDir folder;
  make_many_files(folder / "data", 100, 50 * kib);
  LocalTransport place;
  Observer silent;
  const auto at = [&](const char* name) { return *(*place.resolve({folder / name}, Cancel()))[0]; };
  const State state{place, folder / "state"};
  const backup::BackupOptions slowly{
      .packing = backup::Packing::never, .bytes_per_second = 200 * kib, .partial_interval = 100ms};
  Cancel stop;
  backup::BackupResult result;
  auto running = std::async(std::launch::async, [&] {
    return backup::back_up({place, at("data"), "data", place, at("backup"), slowly, state}, result,
                           silent, stop);
  });

  const auto names_a_file = [&] {
    const std::string text =
        run({{"sh", "-c", "zstdcat backup/.stage/snapshots/*.zst"}, {}, folder.path()}).out;
    return contains(text, "\tpartial\t") && contains(text, "\nf\tfile-");
  };
  EXPECT_TRUE(eventually(names_a_file));
  EXPECT_EQ(running.wait_for(0s), std::future_status::timeout);
  stop.request();
  EXPECT_TRUE(running.get().is(ErrorKind::cancelled));
}

}  // namespace
}  // namespace stage::test
