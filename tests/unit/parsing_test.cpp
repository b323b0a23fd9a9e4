// What users type, and what servers send.
#include "base/text.hpp"
#include "cli/output/progress.hpp"
#include "cli/syntax/arguments.hpp"
#include "places/landing.hpp"
#include "sync/plan/modes.hpp"
#include "sync/scan/ignore.hpp"
#include "tests/unit/property.hpp"
#include "transports/sftp/wire.hpp"

namespace stage::test {
namespace {

TEST(Ignore, FollowsGitsRules) {
  struct Case {
    const char* rules;
    const char* path;
    bool excluded;
  };
  for (const auto& [rules, path, excluded] : std::vector<Case>{{"*.tmp", "a/b/c.tmp", true},
                                                               {"*.tmp", "c.tmpx", false},
                                                               {"/top", "top", true},
                                                               {"/top", "a/top", false},
                                                               {"a/b", "a/b", true},
                                                               {"a/b", "x/a/b", false},
                                                               {"a/*.c", "a/x/y.c", false},
                                                               {"**/b", "x/y/b", true},
                                                               {"**/b", "b", true},
                                                               {"a/**/b", "a/b", true},
                                                               {"a/**/b", "a/x/y/b", true},
                                                               {"a/**", "a/x/y", true},
                                                               {"a/**", "a", false},
                                                               {"logs/", "logs", false},
                                                               {"logs/", "x/logs/", true},
                                                               {"*.c\n!keep.c", "keep.c", false},
                                                               {"!keep.c\n*.c", "keep.c", true},
                                                               {"#x", "#x", false},
                                                               {"\\#x", "#x", true},
                                                               {"\\!x", "!x", true},
                                                               {"[a-c]?", "b1", true},
                                                               {"x\\ ", "x ", true},
                                                               {"x  \t\r\n", "x", true},
                                                               {"\xEF\xBB\xBFx\r\n\r\n", "x", true},
                                                               {"*", ".hidden", true},
                                                               {"# old Mac\rx\r", "x", true},
                                                               {"/", "a", false},
                                                               {"./data", "data", true}}) {
    std::string_view name = path;
    const bool is_folder = name.ends_with('/');
    if (is_folder) name.remove_suffix(1);
    EXPECT_EQ(IgnoreRules::parse(rules).excludes(name, is_folder).value_or(false), excluded)
        << rules << " on " << path;
  }
}

TEST(Modes, FollowChmod) {
  struct Case {
    const char* text;
    Kind kind;
    std::uint16_t from;
    std::uint16_t to;
  };
  for (const auto& [text, kind, from, to] :
       std::vector<Case>{{"D755,F644", Kind::file, 0700, 0644},
                         {"D755,F644", Kind::folder, 0700, 0755},
                         {"g+rX", Kind::file, 0600, 0640},
                         {"g+rX", Kind::file, 0700, 0750},
                         {"g+rX,o-rwx", Kind::folder, 0605, 0650},
                         {"u=rw,go=", Kind::file, 0777, 0600},
                         {"Dg+s", Kind::folder, 0755, 02755},
                         {"a-w+r", Kind::file, 0620, 0444},
                         {"o+r", Kind::file, 06750, 0754}}) {
    EXPECT_EQ(ModeRules::parse(text)->mode_for({.kind = kind, .mode = from}, true), to) << text;
  }
  for (const char* text : {"", "g", "g+q", "999", "77777", "D", "644,"})
    EXPECT_FALSE(ModeRules::parse(text)) << text;
  for (const auto& [from, to] : std::map<std::uint16_t, int>{
           {0600, 0600}, {0640, 0640}, {0444, 0444}, {0644, 0664}, {0755, 0775}, {0744, 0764}})
    EXPECT_EQ(ModeRules().mode_for({.mode = from}, true), to);
}

TEST(Units, ReadSizesAsPeopleTypeThem) {
  for (const char* text : {"1536", "1536K", "1.5M", "1.5m", "1.5 MiB", "1.5MB/s", " 1572864b "}) {
    EXPECT_EQ(*parse_size(text, kKiB), 1536 * kKiB) << text;
  }
  for (const char* text : {"", "M", "-1", "1,5M", "1.2.3", "5X", "10Mbit", "1e9", "99999999999T"}) {
    EXPECT_FALSE(parse_size(text, kKiB)) << text;
  }
  EXPECT_EQ(format_bytes(kMiB - 1), "1.0 MiB");
  EXPECT_EQ(counted(1'200'000, "file"), "1,200,000 files");
}

TEST(Text, NoNameCanDriveATerminal) {
  EXPECT_EQ(printable("données 数据.txt"), "données 数据.txt");
  check_property([](const std::string& bytes) {
    const std::string shown = printable(bytes + "\xc2\x9b" + bytes);
    RC_ASSERT(std::none_of(shown.begin(), shown.end(),
                           [](unsigned char c) { return c < ' ' || c == 127; }));
    RC_ASSERT(!contains(shown, "\xc2\x9b"));
  });
}

TEST(Places, LandWhereTheWordsSay) {
  const auto landing = [](const std::string& source, const std::string& destination) {
    const auto from = parse_place(source);
    const auto into = parse_place(destination);
    if (!from || !into) return std::string("refused");
    const auto landings = plan_landings({*from}, *into);
    return landings ? landings->front().destination.text() : "refused";
  };
  EXPECT_EQ(landing("data/", "host:work/"), "host:work/data");
  EXPECT_EQ(landing("data", "host:work"), "host:work");
  EXPECT_EQ(landing("data", "host:"), "host:data");
  EXPECT_EQ(landing("data", "host:~"), "host:~/data");
  EXPECT_EQ(landing("data", "host:/"), "host:/data");
  EXPECT_EQ(landing("data/.", "host:work/"), "host:work");
  EXPECT_EQ(landing("host:a/data//", "."), "./data");
  EXPECT_EQ(landing("./a:b", "me@[::1]:x/"), "me@[::1]:x/a:b");
  EXPECT_EQ(landing("data/", "host:data/"), "refused");
  EXPECT_EQ(parse_place("me@[::1]:x")->host, "me@::1");
  EXPECT_EQ(parse_place("host:~/a/./b/")->transport_path(), "a/b");
}

TEST(Arguments, StayAsTheyWereTyped) {
  std::vector<std::string> patterns;
  bool dry = false;
  const auto operands = cli::parse_arguments(
      {{"--exclude", "P", "", &patterns}, {"-n", "", "", &dry}},
      {"--exclude", "[a,b]", "[x]", "--exclude=a,b", "--exclude", "-x*", "-n", "--", "-n"});
  ASSERT_TRUE(operands) << operands.error().message;
  EXPECT_EQ(patterns, (std::vector<std::string>{"[a,b]", "a,b", "-x*"}));
  EXPECT_EQ(*operands, (std::vector<std::string>{"[x]", "-n"}));
  EXPECT_TRUE(dry);
}

TEST(Progress, ShowsFilesBytesRateAndTimeWithinTheWidth) {
  const cli::ProgressFigures figures{Phase::copying, 640'000,    1'280'000,
                                     70 * kGiB,      140 * kGiB, 100 * kMiB};
  EXPECT_EQ(cli::progress_line(figures, 80),
            "Copying 50%  640,000/1,280,000 files  70.0 GiB/140 GiB  100 MiB/s  11:57 left");
  for (std::size_t columns = 1; columns < 200; ++columns) {
    EXPECT_LT(cli::progress_line(figures, columns).size(), columns);
  }
}

TEST(SftpReplies, CutShortAreErrorsAndNeverGuesses) {
  std::string packet;
  sftp::append_packet(packet, sftp::Type::name, 1, std::uint32_t{1}, std::string_view("name"),
                      std::string_view("long"), std::uint32_t{0xD}, std::uint64_t{5} << 32,
                      std::uint32_t{0100640}, std::uint32_t{1}, std::uint32_t{4'000'000'000});
  const Entry entry = sftp::Reply(packet.substr(4)).entries()->front();
  EXPECT_EQ(std::tuple(entry.name, entry.mode, entry.stamp),
            std::tuple("name", 0640, Stamp{std::uint64_t{5} << 32, {4'000'000'000, 0}}));
  for (std::size_t length = 5; length < packet.size() - 4; ++length) {
    EXPECT_FALSE(sftp::Reply(packet.substr(4, length)).entries()) << length;
  }
  EXPECT_FALSE(sftp::Reply(packet.substr(4)).status());
}

}  // namespace
}  // namespace stage::test
