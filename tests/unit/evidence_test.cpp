// What the compiler refuses, and what Checks does.
#include <gtest/gtest.h>

#include "sync/plan/plan.hpp"
#include "sync/safety/checks.hpp"

namespace stage {
namespace {

template <class Argument>
constexpr bool kRemovesBy = requires(Argument file) {
  Change::remove(file);
};

static_assert(kRemovesBy<Evidence> && !kRemovesBy<std::string> && !kRemovesBy<Entry>);
static_assert(!std::is_default_constructible_v<Evidence> && !std::is_aggregate_v<Evidence>);
static_assert(!std::is_constructible_v<Evidence, std::string, std::optional<Entry>>);
static_assert(!std::is_constructible_v<Change, Change::Op, std::string>);
static_assert(std::is_same_v<decltype(WriteTarget::replaces), std::optional<Evidence>>);
static_assert(!std::is_assignable_v<Decision&, Verdict>);

TEST(Checks, AUsersFileIsNotOneOfOurOwn) {
  for (const char* path : {"/a/model.pt", "/a/shard-000001.tar", "/a/.stage-notes.tmp"})
    EXPECT_FALSE(Checks::own_file(path)) << path;
  EXPECT_TRUE(Checks::own_file("/a/.stage-0badcafe-0123456789ab.tmp"));
}

TEST(Checks, AnOriginalThatChangedAfterItsCopyMayNotGo) {
  const Entry copied{.stamp = {5, {100, 0}}};
  EXPECT_TRUE(Checks::copied_away("/a", copied, copied));
  EXPECT_FALSE(Checks::copied_away("/a", copied, {.stamp = {5, {101, 0}}}));
}

}  // namespace
}  // namespace stage
