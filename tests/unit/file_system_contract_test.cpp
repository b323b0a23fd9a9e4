// What a transport must do besides when a file system lies behind it.
#include "tests/unit/transport_calls.hpp"

namespace stage::test {
namespace {

using FileSystem = TransportTest;

TEST_P(FileSystem, ResolvesThroughLinksAndPastWhatExists) {
  make_files(at("real"), {"file"});
  fs::create_symlink("real", at("alias"));
  const auto existing = resolve("alias/file");
  EXPECT_EQ(existing->path, at("real/file"));
  EXPECT_EQ(existing->entry->stamp.size, 4U);
  const auto missing = resolve("alias/new/deeper");
  EXPECT_EQ(missing->path, at("real/new/deeper"));
  EXPECT_EQ(missing->ancestor, at("real"));
  EXPECT_FALSE(missing->entry);
  EXPECT_FALSE(resolve("real/file/below"));
  EXPECT_FALSE(resolve("new/../real"));
}

TEST_P(FileSystem, ListsEveryNameSortedWithItsKind) {
  make_many_files(at("many"), 1234, 3);
  make_files(at("d"), {"b\n\xff", "sub/x"});
  fs::create_symlink("sub", at("d/a"));
  const Listing listing = *list("d");
  ASSERT_EQ(listing.size(), 3U);
  EXPECT_EQ(std::tuple(listing[0].name, listing[0].kind, listing[0].target),
            std::tuple("a", Kind::link, "sub"));
  EXPECT_EQ(std::tuple(listing[1].name, listing[1].kind), std::tuple("b\n\xff", Kind::file));
  EXPECT_EQ(listing[1].stamp, entry("d/b\n\xff").stamp);
  EXPECT_EQ(listing[2].kind, Kind::folder);
  EXPECT_EQ(list("d", true)->front().target, at("d/sub"));

  for (int i = 0; i < 1234; ++i) write_file(at("flat/" + std::to_string(i)), "");
  EXPECT_EQ(list("flat")->size(), 1234U);
}

TEST_P(FileSystem, AFolderThatCannotBeReadWholeIsAnError) {
  EXPECT_TRUE(list("missing").is(ErrorKind::not_found));
  make_files(at("d"), {"file"});
  for (const unsigned mode : {0000U, 0444U}) {
    set_mode(at("d"), mode);
    EXPECT_TRUE(list("d").is(ErrorKind::denied)) << mode;
  }
  fs::create_directory(at("empty"));
  EXPECT_TRUE(list("empty")->empty());
}

TEST_P(FileSystem, NeverWritesThroughALinkInTheTemporaryName) {
  write_file(at("victim"), "untouched");
  fs::create_symlink("victim", at("file.part"));
  EXPECT_FALSE(write_whole(*place_, target("file"), "new", cancel_));
  EXPECT_EQ(read_file(at("victim")), "untouched");
}

TEST_P(FileSystem, JudgesAFileInUseByItsOpenHandle) {
  // More than any window, so that the change comes before the last read.
  const std::string data = random_bytes(20 * kMiB);
  // It has grown since it was listed, as a log in use has.
  const auto read_while = [&](const std::function<void()>& meddle) {
    write_file(at("file"), data.substr(0, 100));
    const Entry listed = entry("file");
    write_file(at("file"), data);
    return get({0, at("file"), listed}, meddle);
  };
  const auto grown = read_while([&] { append_file(at("file"), "more"); });
  EXPECT_TRUE(*grown.outcome && grown.data == data);
  const auto replaced = read_while([&] {
    write_file(at("next"), "newer");
    fs::rename(at("next"), at("file"));
  });
  EXPECT_TRUE(*replaced.outcome && replaced.data == data);
  EXPECT_TRUE(read_while([&] { write_at(at("file"), 0, "edit"); }).outcome->is(ErrorKind::changed));
  EXPECT_TRUE(read_while([&] { fs::resize_file(at("file"), 10); }).outcome->is(ErrorKind::changed));

  // An edit behind the reader leaves it with the file as it was opened. One ahead of it does not.
  const auto edit_and_grow = [&](std::int64_t offset) {
    write_at(at("file"), offset, "edit");
    append_file(at("file"), "more");
  };
  const auto edited_behind = read_while([&] { edit_and_grow(0); });
  EXPECT_TRUE(*edited_behind.outcome && edited_behind.data == data);
  const auto edited_ahead = read_while([&] { edit_and_grow(20 * mib - 4); });
  EXPECT_TRUE(edited_ahead.outcome->is(ErrorKind::changed));
}

TEST_P(FileSystem, DoesNotAssumeThatAFileOnlyGrew) {
  write_file(at("file"), random_bytes(20 * kMiB));
  const auto read = get({0, at("file"), entry("file")}, [&] {
    write_at(at("file"), 20 * mib - 4, "edit");
    append_file(at("file"), "more");
  });
  EXPECT_TRUE(read.outcome->is(ErrorKind::changed));
}

TEST_P(FileSystem, MakesFoldersAndLinksAndSetsMetadata) {
  EXPECT_EQ(apply(Change::make_folder(at("d")))->entry.kind, Kind::folder);
  EXPECT_TRUE(apply(Change::make_folder(at("d"))));
  const Change link = Change::make_link(at("link"), "d", at("tmp"));
  EXPECT_EQ(apply(link)->entry.kind, Kind::link);
  EXPECT_FALSE(apply(Change::make_folder(at("link"))));
  EXPECT_TRUE(
      apply(Change::make_link(at("link"), "/else where", at("tmp"))).is(ErrorKind::changed));
  EXPECT_TRUE(apply(Change::make_link(at("link"), "/else where", at("tmp"), evidence("link"))));
  EXPECT_EQ(fs::read_symlink(at("link")), "/else where");

  write_file(at("file"), "x");
  const Entry before = entry("file");
  const auto set = apply(Change::set_metadata(at("file"), before, 0640, Time{4'000'000'000, 0}));
  EXPECT_EQ(std::pair(mode_of(at("file")), mtime_of(at("file"))),
            std::pair(0640U, std::int64_t{4'000'000'000}));
  EXPECT_EQ(set->entry.stamp, entry("file").stamp);
  EXPECT_EQ(entry("file").atime, before.atime);
  EXPECT_TRUE(apply(Change::set_metadata(at("file"), before, 0600)).is(ErrorKind::changed));
}

TEST_P(FileSystem, WhatCannotBeSearchedIsNotTakenForAbsent) {
  make_files(at("d"), {"file"});
  set_mode(at("d"), 0600);
  EXPECT_TRUE(apply(Change::inspect(at("d/other"))).is(ErrorKind::denied));
}

TEST_P(FileSystem, AFileGetsItsModeAndTime) {
  for (const std::uint64_t size : {std::uint64_t{0}, std::uint64_t{1}, 2 * kBlockSize + 7}) {
    WriteTarget where = target(std::to_string(size));
    where.mode = 0460;
    ASSERT_TRUE(write_whole(*place_, where, random_bytes(size), cancel_));
    EXPECT_EQ(mode_of(where.path), 0460U);
    EXPECT_EQ(mtime_of(where.path), 1'500'000'000);
  }
}

INSTANTIATE_TEST_SUITE_P(On, FileSystem, testing::ValuesIn(file_systems()), backend_name);

}  // namespace
}  // namespace stage::test
