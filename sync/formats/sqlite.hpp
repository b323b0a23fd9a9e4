#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "sync/formats/format.hpp"

// What stage knows of SQLite's files: https://sqlite.org/fileformat.html
namespace stage::sqlite {

constexpr std::string_view kJournalSuffix = "-journal";
/// The index of a -wal, which SQLite can make again.
constexpr std::string_view kIndexSuffix = "-shm";
constexpr std::array<std::string_view, 3> kPartSuffixes{"-wal", "-shm", kJournalSuffix};

/// A database's size is a multiple of this.
constexpr std::uint64_t kSmallestPage = 512;
/// Enough of a file's start for the two questions below.
constexpr std::size_t kMagicSize = 16;

/// "a.db" for "a.db-wal", "a.db-shm" or "a.db-journal".
std::optional<std::string_view> database_of(std::string_view path);

/// Whether it is named as a part that holds data, which the index does not.
bool is_a_log(std::string_view path);
/// An empty file is an empty database.
bool is_database(std::string_view start);
/// Whether SQLite would play this log or journal into the database beside it.
bool would_be_replayed(std::string_view start);

extern const formats::Format kFormat;

}  // namespace stage::sqlite
