#pragma once

#include <map>
#include <mutex>

#include "base/files.hpp"
#include "transports/drive/node.hpp"

namespace stage::drive {

/// What runs on this machine have lately done to one drive. A listing may lag behind a write, and
/// is held against this. If not even the spare folder takes it, only this run knows.
class RecentWrites {
public:
  RecentWrites(std::string state_folder, std::string drive);

  /// A request is about to change whether the item is in the folder. We may not live to its answer.
  void expect(const std::string& folder_id, const std::string& id);
  /// The item is now in its parent, or has left it.
  void note(const Node& node, bool is_there);
  /// The ids of the items that this listing of the folder does not show as we left them.
  [[nodiscard]] std::vector<std::string> doubts_about(const std::string& folder_id,
                                                      const std::vector<Node>& listed) const;

private:
  struct Write {
    std::int64_t time = 0;  ///< In nanoseconds, as runs can follow each other closely.
    std::string looks;      ///< Empty if the item has left the folder.
  };

  void read_records_in(const std::string& folder);
  void take_in(std::string_view line);
  void write_down(const std::string& folder_id, const std::string& id, const std::string& looks);
  Status append(const std::string& line, const std::string& folder);

  const std::string state_folder_;
  const std::string drive_;
  mutable std::mutex mutex_;
  /// By folder, and then by item.
  std::map<std::string, std::map<std::string, Write>> writes_;
  Fd file_;
};

}  // namespace stage::drive
