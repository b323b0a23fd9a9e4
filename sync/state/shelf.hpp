#pragma once

#include <future>

#include "base/spool.hpp"
#include "sync/state/record.hpp"

namespace stage {

/// A folder's records, of which some may lie on the shelf. One in memory outranks one there.
struct ShelvedFolder : FolderRecords {
  /// The first block of each of its runs there, and the one after the last.
  std::vector<std::pair<std::size_t, std::size_t>> shelved;
};

/// Keeps the records of files out of memory until their folder is needed.
class Shelf {
public:
  /// Nothing is read before finish().
  void add(ShelvedFolder& folder, std::string_view name, const Record& record);
  void finish();

  /// Brings the folder's records into memory for good.
  FolderRecords& take_down(ShelvedFolder& folder) const;
  /// A copy with all of its records, or the folder itself if it has them all.
  [[nodiscard]] std::shared_ptr<const FolderRecords> whole(const ShelvedFolder& folder) const;

private:
  /// Runs of encoded records, each with its folder.
  using Batch = std::vector<std::pair<ShelvedFolder*, std::string>>;

  void hand_over();
  void put_away(const Batch& batch);

  ByteSpool spool_;
  std::size_t next_block_ = 0;
  Batch batch_;
  std::size_t batch_bytes_ = 0;
  std::string encoded_;
  /// Compressing a batch takes about as long as reading the next.
  std::future<void> putting_away_;
};

}  // namespace stage
