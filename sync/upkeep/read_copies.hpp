#pragma once

#include "sync/store/locate.hpp"
#include "sync/upkeep/check_turns.hpp"

namespace stage::backup {

struct CopyToRead {
  std::string key;  ///< For CheckTurns.
  Version version;
  Location location;
  std::string note;  ///< See StoredCopy::damage_note().
  bool is_doubted = false;
  /// It is known to be damaged, and has been replaced by a sound one.
  bool may_be_wrong = false;

  static CopyToRead of(const Store& store, const Version& version, const StoredCopy& copy);
  auto fields() { return std::tie(key, version, location, note, is_doubted, may_be_wrong); }
};

/// What to say of a version that has no sound copy.
Error about_damaged(const Version& version, const std::string& what);

/// Reads them in order, reports the wrong ones, and brings the backup's notes of damage up to date.
/// `turns` may be null. `bytes_read` is right however this ends.
Status read_copies(const Store& store, const Spool<CopyToRead>& copies, CheckTurns* turns,
                   std::uint64_t& bytes_read, const Endpoints& ends);

/// Leaves notes, so that the next backup sends that content again. A backup that cannot be written
/// to is checked all the same.
Status note_damage(const Store& store, const std::vector<std::string>& notes, Observer& observer,
                   const Cancel& cancel);

}  // namespace stage::backup
