#include "tests/support/tree.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <set>

namespace stage::test {
namespace {

// Tolerates entries that come and go, since tests watch a running transfer.
void collect(const fs::path& folder, const std::string& prefix, bool folders, Names& names) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator{folder, ignored}) {
    const std::string name = prefix + entry.path().filename().string();
    const bool is_folder = fs::is_directory(entry.symlink_status(ignored));
    if (folders || !is_folder) names.push_back(name);
    if (is_folder) collect(entry.path(), name + "/", folders, names);
  }
}

std::string difference(const fs::path& expected, const fs::path& actual) {
  const auto type = fs::symlink_status(expected).type();
  const auto actual_type = fs::symlink_status(actual).type();
  if (type == fs::file_type::not_found) return "unexpected";
  if (actual_type == fs::file_type::not_found) return "missing";
  if (type != actual_type) return "type";
  if (type == fs::file_type::symlink) {
    return fs::read_symlink(expected).string() == fs::read_symlink(actual).string() ? "" : "target";
  }
  if (mode_of(expected) != mode_of(actual)) return "mode";
  if (type != fs::file_type::regular) return "";
  if (read_file(expected) != read_file(actual)) return "content";
  return mtime_of(expected) == mtime_of(actual) ? "" : "mtime";
}

}  // namespace

void make_files(const fs::path& root, const Names& paths) {
  for (const std::string& path : paths) write_file(root / path, path);
}

void make_many_files(const fs::path& root, int count, std::size_t size) {
  for (int i = 0; i < count; ++i) {
    write_file(root / ("file-" + std::to_string(i)), random_bytes(size, i));
  }
}

void make_dataset(const fs::path& root) {
  write_file(root / "notes.txt", "some notes\n");
  write_file(root / "empty", "");
  write_file(root / "train/cat.jpg", random_bytes(9 * kib, 1));
  write_file(root / "train/deep/weights.pt", random_bytes(700 * kib + 1, 2));
  write_script(root / "run.sh", "true");
  set_mode(root / "train/cat.jpg", 0600);
  set_mode(root / "train/deep", 0750);
  fs::create_directory(root / "hollow");
  fs::create_symlink("train/deep/weights.pt", root / "latest");
}

Names files_in(const fs::path& root) {
  Names names;
  collect(root, "", false, names);
  std::sort(names.begin(), names.end());
  return names;
}

Names temporaries_in(const fs::path& root) {
  Names names = files_in(root);
  std::erase_if(names, [](const std::string& name) {
    return !fs::path{name}.filename().string().starts_with(".stage-") || !name.ends_with(".tmp");
  });
  return names;
}

std::int64_t temporary_bytes_in(const fs::path& root) {
  std::int64_t bytes = 0;
  for (const std::string& name : temporaries_in(root)) {
    struct stat status {};
    if (lstat((root / name).c_str(), &status) == 0) bytes += status.st_blocks * 512;
  }
  return bytes;
}

std::string tree_differences(const fs::path& expected, const fs::path& actual) {
  Names names;
  for (const fs::path& root : {expected, actual}) {
    if (!fs::is_directory(root)) return root.string() + " is not a folder\n";
    collect(root, "", true, names);
  }
  std::string lines;
  for (const std::string& name : std::set<std::string>{names.begin(), names.end()}) {
    const std::string what = difference(expected / name, actual / name);
    if (!what.empty()) lines.append(name).append(": ").append(what).append("\n");
  }
  return lines;
}

}  // namespace stage::test
