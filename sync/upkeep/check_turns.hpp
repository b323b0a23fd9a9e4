#pragma once

#include <deque>
#include <string>

#include "base/result.hpp"

namespace stage::backup {

/// In which order a backup's copies were last read. Each copy has a key, which is higher for later
/// data, so a few ranges of keys are the whole record. If that is lost, all count as never read.
class CheckTurns {
public:
  /// `backup` is its place's identity and its path.
  CheckTurns(const std::string& state_folder, const std::string& backup);

  /// 0 for a copy that was never read, then 1 for the longest unchecked, and so on.
  [[nodiscard]] std::size_t turn_of(const std::string& key) const;
  /// For each copy that has been read, going by turns and then by keys.
  void note_read(const std::string& key);
  Status save() const;

private:
  /// The keys above `after`, up to `last`.
  struct Range {
    std::string after;
    std::string last;
  };

  [[nodiscard]] std::string highest() const;

  std::string path_;
  std::deque<Range> ranges_;
  /// Of those read in this run: the last, and the highest.
  std::string reached_;
  std::string newest_;
};

}  // namespace stage::backup
