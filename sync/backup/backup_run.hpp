#pragma once

#include "sync/backup/backup_plan.hpp"
#include "sync/backup/store_writer.hpp"

// What the stages of one backup share.
namespace stage::backup {

struct BackupRun {
  Endpoints ends;
  const BackupRequest& request;
  BackupResult& result;
  FolderLock& lock;
  Store& store;
  StoreWriter& writer;
  /// Holds only the progress on large files, and the digests of their blocks.
  Ledger& ledger;
  Survey survey;
  BackupPlan plan;
  std::uint32_t number = 0;
  /// Succeeds once the backup is marked as unfinished, which must come before any new data.
  std::shared_future<Status> marked;

  /// By path: the progress of a stopped run, with its temporary file as listed.
  std::map<std::string, std::shared_ptr<const std::pair<Partial, Entry>>> resumable;

  /// Guards the store, the result and the uploads' `done` while data flows.
  std::mutex mutex;
  bool at_risk_only = false;  ///< True while the files that a purge threatens are being sent.
  bool out_of_space = false;
  /// In the destination's own words.
  std::string why_out_of_space;

  /// Notes an upload as safely there. The caller holds the mutex.
  void landed(Upload& upload, const Item& item, std::optional<std::int64_t> copy_time);
  void fail(Upload& upload, Problem::What what, const Error& cause);
  void fail_reading(Upload& upload, const Error& cause);
  void note_no_space(const Error& cause);
  [[nodiscard]] std::vector<Upload*> unsent(bool packed);
};

Effect effect_for(const Upload& upload, std::uint64_t size);

/// Records and reports what vanished, and what needs no data sent.
void note_all_but_uploads(BackupRun& run);
/// Pairs the names that vanished with new ones of the same content.
void note_moves(BackupRun& run);

}  // namespace stage::backup
