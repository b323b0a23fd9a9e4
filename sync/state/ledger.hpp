#pragma once

#include <mutex>
#include <set>

#include "sync/state/journal.hpp"
#include "sync/state/shelf.hpp"

namespace stage {

/// What one pair of folders last agreed on. It says what a file holds, never that it exists.
/// Changes may come from any thread. They reach the disk only after start_writing().
class Ledger {
public:
  static constexpr std::string_view kKind = "stage-ledger";
  static constexpr int kVersion = 1;

  /// Each end is a transport's identity and a real path. Swapping them gives the same ledger.
  /// Each `partition` of a pair has its own, so that they can run side by side.
  Ledger(const std::string& state_folder, const std::string& source_end,
         const std::string& destination_end, const std::string& partition = "");

  /// After any failure but `usage`, it is usable all the same, without what was stored.
  Status load();
  /// Whether the last run on this pair is known to have finished, and so left nothing behind.
  [[nodiscard]] bool last_run_finished() const { return last_run_finished_; }

  /// Whether an earlier run has copied between these two folders, by this ledger or another.
  [[nodiscard]] bool has_history() const { return has_history_; }
  void note_history() { has_history_ = true; }
  /// Whether a run since the last one on record has changed the folders, and could not write that
  /// down.
  [[nodiscard]] bool is_outdated() const { return outdated_; }

  /// False if it, or a ledger that may overlap it, is there but could not be read.
  [[nodiscard]] bool knows_all_moves() const { return readable_ && !overlaps_unreadable_; }
  [[nodiscard]] bool is_being_written() const { return writing_; }
  /// Whether all that it holds has reached the state folder's disk.
  [[nodiscard]] bool is_stored() const { return may_replace_ && !changed_; }

  /// Takes note, for this run only, of what another ledger knows of our destination's files.
  void hear_from(const Ledger& other);
  void note_unreadable_neighbour() { overlaps_unreadable_ = true; }

  [[nodiscard]] const std::string& source_end() const { return source_end_; }
  [[nodiscard]] const std::string& destination_end() const { return destination_end_; }
  [[nodiscard]] const std::string& partition() const { return partition_; }
  [[nodiscard]] std::string lock_path() const { return stem_ + ".lock"; }
  /// The id in this machine's temporary names, and those that earlier runs used.
  [[nodiscard]] const std::string& writer() const { return writer_; }
  [[nodiscard]] const std::set<std::string, std::less<>>& writers() const { return writers_; }

  /// Not while another thread makes changes in that folder.
  [[nodiscard]] const FolderRecords& folder(std::string_view path) const;
  /// The same, for a pass over a whole tree: what it reads from the shelf is not kept.
  [[nodiscard]] std::shared_ptr<const FolderRecords> glance(std::string_view path) const;
  /// Null if the path has no record. It holds until that record is replaced.
  [[nodiscard]] const Record* find(std::string_view path) const;
  /// The folders that have records, from the top down, until those come to `most_records`.
  [[nodiscard]] std::vector<std::string> first_folders(std::size_t most_records) const;
  /// Lends every record of a file, by its folder and name. Not while any changes are made.
  void for_each_file(
      const std::function<void(std::string_view, std::string_view, const Record&)>& visit) const;

  /// With the lock in the state folder.
  void start_writing();
  /// Without that lock: changes go to the spare folder alone.
  void start_writing_to_spare();
  /// Call before the first temporary file is made.
  void begin_changes();
  void agree(std::string_view path, Record record);
  /// With everything below it.
  void forget(std::string_view path);
  /// Forgets those of `other`'s paths that lie at our destination too.
  void forget_copies(const Ledger& other, const std::vector<std::string>& paths);
  /// Journalled at once, as the rename comes next.
  void intend(std::string_view path, Record record);
  void set_partial(std::string_view path, const std::optional<Partial>& partial);

  void flush();
  /// Replaces the stored ledger, if anything changed.
  Status store();
  /// At a run's end. Fails only if some changes have been written nowhere.
  Status save(bool run_finished);
  /// For a run that could record nothing. An empty file can often be made even on a full disk.
  void mark_outdated() const;

private:
  using Folders = ByName<ShelvedFolder>;

  /// Our path for the copy that `other` knows as `theirs`, if it lies at our destination.
  [[nodiscard]] std::optional<std::string> own_path(const Ledger& other,
                                                    std::string_view theirs) const;
  ShelvedFolder& folder_of(std::string_view path, bool ours = true);
  bool take_stored_row(const Row& row);
  bool take_row(const Row& row);
  bool take_directed_row(const Row& row);
  void drop(std::string_view path);
  void note(std::string_view row, bool at_once);
  [[nodiscard]] std::string directed(std::string_view kind, bool ours) const;
  Status read_stored();
  Result<bool> replay_spare();
  Status write_stored(const std::string& path) const;

  const std::string source_end_;
  const std::string destination_end_;
  const std::string partition_;
  const bool flipped_;
  const std::string ends_;
  const std::string stem_;
  const std::string writer_;
  mutable std::mutex mutex_;
  Shelf shelf_;
  std::size_t rows_read_ = 0;
  mutable Folders folders_;
  /// Intents and partials of the other direction, which are only carried along.
  Folders reverse_;
  std::set<std::string, std::less<>> writers_;
  Journal journal_;
  Status write_status_;
  bool writing_ = false;
  bool may_replace_ = false;
  bool changed_ = false;
  bool readable_ = true;
  bool overlaps_unreadable_ = false;
  bool last_run_finished_ = false;
  bool has_history_ = false;
  bool outdated_ = false;
  bool changes_begun_ = false;
};

}  // namespace stage
