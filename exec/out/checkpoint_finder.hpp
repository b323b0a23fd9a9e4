#pragma once

#include "sync/fates/shift.hpp"
#include "sync/state/record.hpp"

namespace stage::exec {

/// In a folder on shared storage, what was not written to its end goes here.
constexpr std::string_view kAsideFolder = ".stage-aside";

/// Whether a file or folder holds a job's saved state, going by its name.
bool is_saved_state(std::string_view path, Kind kind, const backup::FateRules& rules);

/// The outermost such folder around a file, or else the file if it is one.
std::optional<backup::Item> saved_state_around(std::string_view file,
                                               const backup::FateRules& rules);

/// Finds the checkpoints in a folder of this machine, again and again. It lists only the folders
/// that have changed, and looks at no other file.
class CheckpointFinder {
public:
  CheckpointFinder(std::string root, const backup::FateRules& rules)
      : root_(std::move(root)), rules_(rules) {}

  /// Files and folders, but none that lies in another.
  std::vector<std::pair<std::string, Kind>> find();

private:
  struct Folder {
    /// Empty while another change could leave it as it is.
    std::optional<Time> time;
    std::vector<std::string> folders;
    std::vector<std::pair<std::string, Kind>> checkpoints;
  };

  [[nodiscard]] Folder list(const std::string& path) const;

  std::string root_;
  const backup::FateRules& rules_;
  ByName<Folder> known_;
};

}  // namespace stage::exec
