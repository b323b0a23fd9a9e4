#pragma once

#include <deque>

#include "sync/events.hpp"
#include "sync/packs/item.hpp"

namespace stage::backup {

constexpr std::string_view kTarSuffix = ".tar";
constexpr std::string_view kIndexSuffix = ".index.zst";

/// A tar and its index: one of a backup's packs, or a shard.
struct Pack {
  std::string name;  ///< Without a suffix.
  std::uint64_t size = 0;
  std::vector<Member> members;
  /// Why its index could not be read.
  std::optional<Error> bad_index;

  bool altered = false;

  /// False for a member beyond the end of a tar that was cut short, or of one that was altered.
  [[nodiscard]] bool reaches(const Member& member) const {
    return !altered && member.offset <= size && member.stamp.size <= size - member.offset;
  }
};

/// Reads the index of every tar in `listing`, which is that of `folder`.
Result<std::deque<Pack>> read_packs(Transport& place, const std::string& folder,
                                    const Listing& listing, const Cancel& cancel);

/// Fills in the members by reading the tar itself, which is held in memory meanwhile.
Status index_from_tar(Transport& place, const std::string& folder, Pack& pack,
                      const Cancel& cancel);

/// The names of indexes whose tar was never published.
std::vector<std::string> orphaned_indexes(const Listing& listing);

/// `stem` is the pack's path without a suffix.
Status write_index(Transport& place, const std::string& stem, const std::vector<Member>& members,
                   const WriteTarget& like, const Cancel& cancel);

}  // namespace stage::backup
