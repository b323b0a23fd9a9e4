#pragma once

#include <deque>

#include "sync/events.hpp"
#include "sync/packs/item.hpp"
#include "sync/packs/shape.hpp"

namespace stage::backup {

/// An index of this version says that its folder has a list of shards. The rows are as in
/// version 1.
constexpr int kListedIndexVersion = 2;
/// A backup's. Each row also says whether its file is whole, as a killed run leaves no other
/// record.
constexpr int kMarkedIndexVersion = 3;

/// How a run's own files are written: whose temporary names they have, and their mode.
struct FileStyle {
  std::string writer;
  std::uint16_t mode = 0644;
  int index_version = 1;
  PackForm form;

  /// Flushed, and never over another file.
  [[nodiscard]] WriteTarget target(const std::string& path) const;
};

/// A tar and its index: one of a backup's packs, or a shard.
struct Pack {
  std::string name;  ///< Without a suffix.
  std::uint64_t size = 0;
  std::vector<Member> members;
  /// Why its index could not be read.
  std::optional<Error> bad_index;
  int index_version = 0;                   ///< 0 if its index was not read.
  std::uint16_t mode = 0600;               ///< Of its tar.
  bool altered = false;                    ///< As the place found by its own checksum.
  std::shared_ptr<const PackShape> shape;  ///< Null for a plain tar.
  /// It holds a file of a database, and a stopped run's counts for nothing without the others.
  bool is_tied = false;
  /// Neither its index nor its tar could tell what it holds.
  bool is_unread = false;
  std::string tar_name;
  std::optional<Entry> index;

  static Pack listed(const Entry& tar, std::optional<Entry> index);

  /// False for a member beyond the end of a tar that was cut short, or of one that was altered.
  [[nodiscard]] bool reaches(const Member& member) const {
    return !altered && member.offset <= size && member.stamp.size <= size - member.offset;
  }
};

/// Fills in the packs that were listed in `folder`.
Status read_indexes(Transport& place, const std::string& folder, std::deque<Pack>& packs,
                    const Cancel& cancel);
/// The same for every plain tar in `listing`.
Result<std::deque<Pack>> read_packs(Transport& place, const std::string& folder,
                                    const Listing& listing, const Cancel& cancel);

/// The names of indexes whose tar was never published.
std::vector<std::string> orphaned_indexes(const Listing& listing);

Result<std::string> index_bytes(const Pack& pack, int version);
/// `stem` is the pack's path without a suffix.
Status write_index(Transport& place, const std::string& stem, const Pack& pack,
                   const FileStyle& style, const Cancel& cancel);

}  // namespace stage::backup
