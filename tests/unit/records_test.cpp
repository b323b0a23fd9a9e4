// Sequences that outgrow memory.
#include "base/records.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "base/paths.hpp"

namespace stage {
namespace {

struct Parcel {
  std::uint32_t number = 0;
  std::string text;
  std::optional<std::vector<std::string>> extras;

  auto fields() { return std::tie(number, text, extras); }
  bool operator==(const Parcel&) const = default;
};

void expect_sorts_stably(std::size_t count) {
  std::mt19937 random(count);
  std::vector<Parcel> parcels;
  Sorter<Parcel> sorter;
  for (std::size_t i = 0; i < count; ++i) {
    Parcel& parcel = parcels.emplace_back(Parcel{static_cast<std::uint32_t>(random() % 500),
                                                 std::to_string(i).append(random() % 9000, 'x')});
    if (i % 3 == 0) parcel.extras = {"", std::string("\0", 1)};
    sorter.add(number_key(parcel.number), parcel);
  }
  std::ranges::stable_sort(parcels, {}, &Parcel::number);
  const Spool<Parcel> sorted = sorter.finish();
  EXPECT_EQ(sorted.size(), count);
  for (int reading = 0; reading < 2; ++reading)
    EXPECT_TRUE(sorted.read().take(count + 1) == parcels) << count;
}

TEST(Sorter, GivesWhatAStableSortInMemoryDoes) {
  for (const std::size_t count : {0, 1, 100, 5000}) expect_sorts_stably(count);
}

TEST(Sorter, NeedsNoTemporaryFolder) {
  ::setenv("TMPDIR", "/dev/null/none", 1);
  expect_sorts_stably(3000);
  ::unsetenv("TMPDIR");
}

TEST(TreeOrder, PutsAFoldersContentsStraightAfterIt) {
  const std::vector<std::string> paths{"", "a", "a/b", "a/b/c", "a/b-", "a\x01", "a-", "b", "\xff"};
  for (std::size_t i = 0; i < paths.size(); ++i) {
    for (std::size_t j = 0; j < paths.size(); ++j) {
      EXPECT_EQ(compare_paths(paths[i], paths[j]), i <=> j) << paths[i] << ' ' << paths[j];
      EXPECT_EQ(tree_order_key(paths[i]) <=> tree_order_key(paths[j]), i <=> j);
    }
  }
}

}  // namespace
}  // namespace stage
