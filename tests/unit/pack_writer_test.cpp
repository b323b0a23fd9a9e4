#include "sync/packs/pack_writer.hpp"

#include <gtest/gtest.h>

#include "sync/backup/begun_packs.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/temp_dir.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::backup {
namespace {

TEST(PackWriter, KeepsFewPacksUnderWayWhenTheyLandSlowly) {
  constexpr int kPacks = 60;
  const test::TempDir folder;
  LocalTransport place;
  Observer silent;
  Throttle unlimited(0);
  const Cancel cancel;
  const Endpoints ends{place, place, silent, unlimited, cancel};

  std::atomic<int> landed = 0;
  const auto opens_at = Steady::now() + 500ms;
  PackWriter writer(
      ends, {"0123abcd"}, [&](const Pack&, const Status& outcome) { landed += outcome ? 1 : 0; },
      [&] {
        std::this_thread::sleep_until(opens_at);
        return Status{};
      });
  int most_under_way = 0;
  for (int sealed = 1; sealed <= kPacks; ++sealed) {
    writer.open(folder / std::to_string(sealed), 0, 0600);
    ASSERT_TRUE(writer.begin_member({.path = "folder", .kind = Kind::folder}));
    writer.seal();
    most_under_way = std::max(most_under_way, sealed - landed);
  }
  EXPECT_TRUE(writer.finish());
  EXPECT_EQ(landed, kPacks);
  EXPECT_LE(most_under_way, 16);
}

TEST(BegunPack, ANoteOfVersion1IsReadAndACutOneIsNot) {
  const std::string note = test::fixture("progress-1.txt");
  const auto begun = parse_progress(note);
  ASSERT_TRUE(begun);
  EXPECT_EQ(begun->pack.member.path, "large");
  EXPECT_EQ(begun->partial.length, 32 * kMiB);
  EXPECT_EQ(begun->pack.shape.plain_size(), 32 * kMiB + 512);
  EXPECT_FALSE(parse_progress(note.substr(0, note.size() - 1)));
}

}  // namespace
}  // namespace stage::backup
