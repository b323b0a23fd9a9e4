#pragma once

#include <filesystem>
#include <vector>

namespace stage {

/// The paths in a folder of this machine, as far as it can be read.
inline std::vector<std::filesystem::path> items_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code unreadable;
  for (std::filesystem::directory_iterator item(folder, unreadable), end;
       !unreadable && item != end; item.increment(unreadable))
    paths.push_back(item->path());
  return paths;
}

/// False if it has gone.
inline bool is_older_than(const std::filesystem::path& file, std::chrono::seconds age) {
  std::error_code gone;
  const auto written = std::filesystem::last_write_time(file, gone);
  return !gone && written < std::filesystem::file_time_type::clock::now() - age;
}

}  // namespace stage
