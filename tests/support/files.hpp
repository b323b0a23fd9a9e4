#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace stage::test {

namespace fs = std::filesystem;

constexpr std::int64_t kib = 1024;
constexpr std::int64_t mib = 1024 * kib;
constexpr std::int64_t gib = 1024 * mib;

/// Makes the parents too. The file is dated years ago, since `stage` waits for one that changed
/// just now, but later than every file written before it.
void write_file(const fs::path& path, std::string_view content);
void write_script(const fs::path& path, const std::string& body);
void append_file(const fs::path& path, std::string_view content);
/// Overwrites in place, and makes the file if needed.
void write_at(const fs::path& path, std::int64_t offset, std::string_view content);

/// Empty if the file cannot be read.
std::string read_file(const fs::path& path);
std::string read_at(const fs::path& path, std::int64_t offset, std::size_t size);

/// The same seed gives the same bytes.
std::string random_bytes(std::size_t size, std::uint64_t seed = 1);

// None of these four follows a symlink, apart from set_mode.
unsigned mode_of(const fs::path& path);
void set_mode(const fs::path& path, unsigned mode);
std::int64_t mtime_of(const fs::path& path);
void set_mtime(const fs::path& path, std::int64_t seconds);

std::uint64_t inode_of(const fs::path& path);
unsigned group_of(const fs::path& path);

/// Also removes what is unreadable or read-only.
void remove_tree(const fs::path& path);

}  // namespace stage::test
