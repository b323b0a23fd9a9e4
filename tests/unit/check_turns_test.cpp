#include "sync/upkeep/check_turns.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/digest.hpp"
#include "base/records.hpp"
#include "base/text.hpp"
#include "tests/support/files.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/temp_dir.hpp"

namespace stage::test {
namespace {

TEST(CheckTurns, AlwaysGoFromTheLongestUncheckedToTheLatest) {
  const TempDir state;
  std::mt19937 random(1);
  std::map<std::string, int> read_at;
  int clock = 0;
  for (int run = 0; run < 60; ++run) {
    for (auto added = random() % 6; added > 0; --added)
      read_at[to_hex(number_key(run, random()))] = 0;
    backup::CheckTurns turns(state.path(), "backup");
    std::vector<std::string> keys;
    keys.reserve(read_at.size());
    for (const auto& [key, time] : read_at) keys.push_back(key);
    std::ranges::stable_sort(keys, {}, [&](const std::string& key) { return turns.turn_of(key); });
    ASSERT_TRUE(std::ranges::is_sorted(keys, {}, [&](const std::string& key) {
      return read_at[key];
    })) << run;
    keys.resize(random() % (keys.size() + 1));
    for (const std::string& key : keys) {
      turns.note_read(key);
      read_at[key] = ++clock;
    }
    ASSERT_TRUE(turns.save());
  }
}

TEST(CheckTurns, OfVersion1AreRead) {
  const TempDir state;
  write_file(state / (Digest::of("backup").hex() + ".checked"), fixture("checked-1.txt"));
  const backup::CheckTurns turns(state.path(), "backup");
  EXPECT_EQ(turns.turn_of(to_hex(number_key(3, 0, 0))), 0U);
  EXPECT_EQ(turns.turn_of(to_hex(number_key(2, 0, 0))), 1U);
  EXPECT_EQ(turns.turn_of(to_hex(number_key(1, 0, 0))), 2U);
}

}  // namespace
}  // namespace stage::test
