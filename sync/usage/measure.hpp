#pragma once

#include "base/hash_set.hpp"
#include "sync/inside/container.hpp"
#include "sync/usage/usage.hpp"

namespace stage {

/// The files of a folder whose present versions are in some backup, by their sizes and times.
class SavedFiles {
public:
  /// Adds what that backup has of `root`, and gives the real path that it stands for. Empty if
  /// `must_be_its_source` and it is of another folder.
  Result<std::string> add(const Container& backup, const Transport& place, const std::string& root,
                          bool must_be_its_source, Observer& observer, const Cancel& cancel);
  bool has(std::string_view real_path, const Entry& file);
  [[nodiscard]] bool is_empty() const { return files_.empty(); }

private:
  HashSet files_;
};

struct FolderToMeasure {
  Transport& place;
  Resolved root;
  /// By its path below the root.
  std::function<bool(std::string_view path, const Entry& file)> is_expiring;
  SavedFiles& saved;
};

/// A file with several names counts for the first that is listed, where the place shows that.
Result<Usage> measure_folder(const FolderToMeasure& folder, Observer& observer,
                             const Cancel& cancel);

struct BackupUsage {
  /// Content that is stored once counts once, and as live if any path has it now.
  Usage usage;
  /// What no version needs, and any prune frees.
  std::uint64_t unneeded_bytes = 0;
};
Result<BackupUsage> measure_backup(const Container& backup, Observer& observer,
                                   const Cancel& cancel);

}  // namespace stage
