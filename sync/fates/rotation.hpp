#pragma once

#include "sync/fates/series.hpp"
#include "sync/state/record.hpp"

namespace stage::backup {

/// Finds the checkpoints that a job removed as it wrote newer ones. Each step takes all of its
/// input, in the tree's order, before the next.
class Rotation {
public:
  explicit Rotation(const FateRules& rules) : rules_(rules) {}

  void note(const Version& gone);
  void see(const Shift& shift);
  void conclude();
  [[nodiscard]] bool explains(const Version& gone) const;

private:
  struct Folder {
    FolderContents before;
    FolderContents now;
    bool has_news = false;  ///< A file in it is new, and has not just returned.
  };
  struct Series {
    std::uint64_t went = 0;  ///< Those that were never whole do not count.
    std::uint64_t arrived = 0;
    /// Of those that arrived. A job that has begun again has not rotated what lies beyond.
    std::string furthest;
    std::map<std::string, Folder> folders;

    void add_arrival(const Item& checkpoint);
  };
  /// A young folder that has gone.
  struct GoneFolder {
    std::string series;
    bool counts = false;  ///< It had a young file that has not just moved.
  };

  void count_folders(Series& series) const;
  [[nodiscard]] bool is_superseded(const std::string& series, const Item& checkpoint) const;

  const FateRules& rules_;
  ByName<Series> series_;
  ByName<GoneFolder> gone_folders_;
  /// The members of a series that hold the present path.
  std::vector<std::pair<std::string_view, Folder*>> open_;
};

}  // namespace stage::backup
