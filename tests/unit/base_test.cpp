#include <gtest/gtest.h>

#include "base/backoff.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"
#include "cli/output/columns.hpp"

namespace stage::test {
namespace {

TEST(Errors, KeepTheirReasonWhenReworded) {
  const Error error{ErrorKind::login, "refused", "did you mean x?", Reason::host_key};
  const Status reworded = error.within("there").with_more_advice("Or y");
  EXPECT_TRUE(reworded.is(Reason::host_key));
  EXPECT_EQ(reworded.error().sentence(), "there: refused; did you mean x? Or y");
}

TEST(Backoff, GrowsToItsLimitAndStaysThere) {
  const Backoff backoff{.first = 2s, .longest = 60s, .factor = 5};
  EXPECT_EQ(backoff.delay(0), 2s);
  EXPECT_EQ(backoff.delay(2), 50s);
  EXPECT_EQ(backoff.delay(3), 60s);
  EXPECT_EQ(backoff.delay(1000), 60s);
}

TEST(Utf8, RefusesWhatIsCutShortOverlongOrNoCharacter) {
  for (const char* good : {"", "plain", "é", "数据", "\xF4\x8F\xBF\xBF"})
    EXPECT_TRUE(is_utf8(good));
  for (const char* bad : {"\xFF", "a\xC3", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80"})
    EXPECT_FALSE(is_utf8(bad));
}

TEST(Utf8, ColumnsLineUpOnATerminal) {
  EXPECT_EQ(cli::in_columns({{"数据", "x"}, {"e\u0301", "y"}, {"abc", "z"}}, 1),
            (std::vector<std::string>{"数据 x", "e\u0301    y", "abc  z"}));
}

TEST(RunProgram, FeedsAProgramThatAnswersBeforeItHasReadEverything) {
  const std::string input(900 * kKiB, 'x');
  const auto finished = run_program({{"cat"}}, input);
  ASSERT_TRUE(finished);
  EXPECT_EQ(finished->output.size(), input.size());
}

TEST(RunProgram, StopsAProgramThatPrintsWithoutEnd) {
  for (const char* script : {"exec yes", "exec yes >&2"})
    EXPECT_FALSE(run_program({{"sh", "-c", script}}));
}

TEST(Json, ReadsWhatItWroteByKeyOrByPointer) {
  Json written;
  written.text("z/y", "key").integer("/a/b", 7).name("name", "\xFF").append_text("list", "one");
  const Json read = Json::parse(written.pretty()).value_or(Json());
  EXPECT_EQ(read.text("z/y"), "key");
  EXPECT_EQ(read.integer("/a/b"), 7);
  EXPECT_EQ(read.text("name_hex"), "ff");
  EXPECT_EQ(read.text("/list/0"), "one");
  EXPECT_EQ(read.text("/a/b/missing"), "");
  EXPECT_TRUE(written.compact().starts_with(R"({"z/y":"key","a":{"b":7})"));
}

TEST(Json, RefusesEndlessNestingButNotBracketsInText) {
  const std::string nested = std::string(200'000, '[') + std::string(200'000, ']');
  EXPECT_FALSE(Json::parse(R"({"deep":)" + nested + R"(,"after":1})"));
  EXPECT_TRUE(Json::parse(Json().text("name", '"' + nested).compact()));
}

}  // namespace
}  // namespace stage::test
