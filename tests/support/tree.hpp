#pragma once

#include <string>
#include <vector>

#include "tests/support/files.hpp"

namespace stage::test {

using Names = std::vector<std::string>;

/// Writes each file with its own relative path as its content.
void make_files(const fs::path& root, const Names& paths);
/// Writes `count` files, each with different content.
void make_many_files(const fs::path& root, int count, std::size_t size);

/// Nested folders, an empty one, a symlink, and files of several sizes and modes.
void make_dataset(const fs::path& root);
constexpr int dataset_files = 6;  // counting the link, as `stage` does

/// The sorted relative paths of all but the folders. Empty if `root` is missing.
Names files_in(const fs::path& root);
/// Those of them that have the temporary names of `stage`.
Names temporaries_in(const fs::path& root);
/// The disk that those take up, which holes do not inflate.
std::int64_t temporary_bytes_in(const fs::path& root);

/// A line for each path below the roots that differs in type, content, mode, link text or a file's
/// mtime in seconds. Empty for equal trees.
std::string tree_differences(const fs::path& expected, const fs::path& actual);

}  // namespace stage::test
