// What S3's transport works out without a server.
#include <gtest/gtest.h>

#include <fmt/format.h>

#include <random>

#include "base/ini.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "tests/support/fixtures.hpp"
#include "transports/s3/list.hpp"

namespace stage::test {
namespace {

TEST(S3Keys, AnyNameHasAKeyThatLeadsBackToIt) {
  const std::vector<std::string> bits{"\xe2", "\x80", "\x9b", "\u201b", "FF",
                                      "E2",   "C3",   "\xff", "a"};
  std::mt19937 dice(1);
  for (int round = 0; round < 5000; ++round) {
    std::string name;
    for (auto left = 1 + dice() % 6; left > 0; --left) name += bits[dice() % bits.size()];
    const std::string key = s3::Key::of("/lab/" + name)->name;
    ASSERT_TRUE(is_utf8(key)) << printable(name);
    ASSERT_EQ(s3::file_name_for(key), name);
  }
  EXPECT_EQ(s3::Key::of("/lab/caf\xe9 \xc3\xa9")->name, "caf\u201bE9 \xc3\xa9");
  for (const char* key : {"", ".", "..", "\xff", "\u201bC3\u201bA9"})
    EXPECT_EQ(s3::file_name_for(key), std::nullopt) << printable(key);
}

TEST(S3Objects, KeepAnyTimeAndMode) {
  for (const Time time :
       {Time{0, 0}, {1'500'000'000, 5}, {-1, 500'000'000}, {-86'400, 0}, {-3, 1}}) {
    http::Response answer{.headers = s3::metadata_for({.mode = 04750, .stamp = {0, time}})};
    answer.headers.insert({{"etag", "\"x\""}, {"content-length", "1"}});
    const Entry entry = s3::Object::described(answer)->entry;
    EXPECT_EQ(entry.stamp.mtime, time) << answer.header("x-amz-meta-mtime");
    EXPECT_EQ(entry.mode, 04750);
  }
}

TEST(S3Objects, AnEtagUnderAnotherKeyIsNotTakenForAnMd5) {
  http::Response answer{.headers = {{"etag", std::string(32, 'a')}, {"content-length", "1"}}};
  EXPECT_EQ(s3::Object::described(answer)->md5, std::string(32, 'a'));
  answer.headers["x-amz-server-side-encryption"] = "aws:kms";
  EXPECT_EQ(s3::Object::described(answer)->md5, "");
}

TEST(S3Objects, PartsFitTheLimitsUpToTheLargestObject) {
  for (const std::uint64_t size : {std::uint64_t{0}, kGiB, 80 * kGiB, 5 * 1024 * kGiB}) {
    const std::uint64_t part = s3::Multipart::part_size_for(size);
    EXPECT_TRUE(part >= 5 * kMiB && part <= 5 * kGiB && part % kBlockSize == 0) << size;
    EXPECT_LT(size / part, 10'000U);
  }
}

TEST(S3Listings, AreCutAfterThePageInOrder) {
  std::mt19937 dice(1);
  for (const char* pattern : {"sample{:07}.jpg", "{:08x}", "\xc3\xa9{}\xc3\xa9"}) {
    std::set<std::string> all;
    for (unsigned i = 0; i < 20'000; ++i)
      all.insert(fmt::format(fmt::runtime(pattern), pattern[0] == '{' ? dice() : i));
    const std::vector<std::string_view> page(all.begin(), std::next(all.begin(), 1000));
    const std::vector<std::string> cuts = s3::cuts_after(page);
    ASSERT_GE(cuts.size(), 4U) << pattern;
    EXPECT_GT(cuts[0], page.back());
    EXPECT_TRUE(std::ranges::is_sorted(cuts) && std::ranges::all_of(cuts, is_utf8));
  }
}

TEST(S3Uploads, ANoteOfVersion1IsRead) {
  const std::string note = fixture("s3-open-upload-1.json");
  const auto upload = s3::OpenUpload::parse(note, "s3 objects.example.org");
  ASSERT_TRUE(upload);
  EXPECT_EQ(std::tie(upload->path, upload->id, upload->size, upload->mode),
            std::tuple("/lab/run/model\xff.pt", "2~upload", kGiB, 0644));
  EXPECT_EQ(upload->entry().name, ".stage-0123abcd-0123456789ab.tmp");
  EXPECT_FALSE(s3::OpenUpload::parse(note, "s3 another.example.org"));
}

TEST(Ini, NestsOnlyWhatIsIndentedUnderAnEmptyKey) {
  const auto sections =
      parse_ini("[ a b ]\r\n  Empty =\n  next = 1\n# no = 2\ns3 =\n\n\turl = x=y\nlast=3\n");
  EXPECT_EQ(
      sections.at("a b"),
      (IniSection{{"empty", ""}, {"next", "1"}, {"s3", ""}, {"s3.url", "x=y"}, {"last", "3"}}));
}

}  // namespace
}  // namespace stage::test
