#pragma once

#include <map>
#include <vector>

#include "base/cancel.hpp"
#include "base/files.hpp"

namespace stage {

struct FolderEvent {
  enum class What {
    finished,  ///< It was closed after writing, renamed, removed, or given a new mode or time.
    written,   ///< It was made or written to, and more may follow.
    overflow,  ///< Events were lost.
  };

  What what;
  std::string folder;
  std::string name;
  bool is_folder = false;
};

/// Hears of changes that this machine makes directly in some folders.
class FolderEvents {
public:
  FolderEvents();

  /// False if the system cannot watch it, or no more folders.
  bool watch(const std::string& folder);
  /// Returns once there are some, and otherwise at the deadline or when cancelled.
  std::vector<FolderEvent> wait(Steady::time_point deadline, const Cancel& cancel);

private:
  Fd events_;
  std::map<int, std::string> folders_;
};

}  // namespace stage
