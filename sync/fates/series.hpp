#pragma once

#include <map>

#include "sync/fates/shift.hpp"

// Checkpoints come in series, whose names differ only in their numbers.

namespace stage::backup {

/// The same for "run1/epoch_9.pt" and "run1/epoch_10.pt", but not for "run2/epoch_9.pt".
std::string series_of(const Item& item);

/// By its numbered name.
bool is_a_checkpoint(const Item& item, const FateRules& rules);

/// Whether this name, or one on this path, says that it is yet to get another.
bool has_a_passing_name(std::string_view path);

/// Bytes that sort by the numbers in its name. Empty if one is a measure, such as a loss of 0.31.
std::string progress_of(const Item& checkpoint);

/// Bytes that sort by time, and then by the numbers in the path.
std::string recency_key(Time time, std::string_view path);

/// What a checkpoint that is a folder holds.
class FolderContents {
public:
  /// A file or link below `folder`.
  void add(std::string_view folder, const Version& file);

  [[nodiscard]] bool empty() const { return counts_.empty(); }
  /// Of its newest content.
  [[nodiscard]] Time time() const { return time_; }
  /// It has no cut file, and lacks none that its predecessor has, numbers in names aside.
  [[nodiscard]] bool is_whole_after(const FolderContents* predecessor) const;

  /// If it is a part of its predecessor, with no file of another kind, the name of one that it
  /// lacks.
  [[nodiscard]] std::optional<std::string> first_lacking_of(
      const FolderContents& predecessor) const;

private:
  struct Count {
    std::uint64_t all = 0;
    std::uint64_t with_content = 0;
    std::uint64_t known_whole = 0;
    std::string last_name;
  };

  [[nodiscard]] bool has_all_of(const std::pair<const Digest, Count>& theirs) const;

  std::map<Digest, Count> counts_;
  bool has_a_cut_file_ = false;
  Time time_;
};

}  // namespace stage::backup
