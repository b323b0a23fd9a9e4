#pragma once

#include <future>

#include "sync/backup/backup_plan.hpp"
#include "sync/backup/begun_packs.hpp"
#include "sync/backup/earlier_source.hpp"

// What the stages of one backup share.
namespace stage::backup {

struct BackupRun {
  Endpoints ends;
  const BackupRequest& request;
  BackupResult& result;
  Store& store;
  StoreWriter& writer;
  /// Holds only the progress on large files, and the digests of their blocks.
  Ledger& ledger;
  Sorter<PackedFolder>& packed_folders;
  const std::int64_t started = wall_clock().seconds;
  Tree source;
  std::optional<EarlierSource> earlier_source;
  std::optional<PlanRules> rules;
  git::Repositories repositories;
  Identities identities;
  BackupPlan plan;
  /// Succeeds once the backup is marked as unfinished, which must come before any new data.
  std::shared_future<Status> marked;

  /// By path: the progress of a stopped run, with its temporary file as listed.
  std::map<std::string, std::shared_ptr<const std::pair<Partial, Entry>>> resumable;
  ByName<BegunPack> begun_packs;  ///< Likewise, of hidden files.
  ByName<Error> unmade_folders;
  std::uint32_t packs_opened = 0;

  /// Guards the plan's changes and the result while data flows.
  std::mutex mutex;
  bool out_of_space = false;
  /// In the destination's own words.
  std::string why_out_of_space;
  Spool<std::string> unfitted;
  /// It has saved a cut file, or one that only grew. Either may make an earlier copy needless.
  bool may_leave_garbage = false;
  /// A file has got its own name, and is not recorded as the rest of its database did not.
  bool has_left_a_stray = false;
  /// Those that may have got objects since they were listed.
  git::Repositories stirred_repositories;
  /// Those of which a file has failed.
  git::Repositories lacking_repositories;

  /// Notes an upload as safely there.
  void landed(const Upload& upload, const Item& item, const Stored& stored);
  void fail(const Upload& upload, const Error& cause);
  void report_unreadable(const std::string& path, const Error& cause);
  /// For a file that changed while it was read. If it is a database, it is left to
  /// settle_databases().
  bool leave_to_databases(const Upload& upload);
  void note_no_space(const Error& cause);
  /// What has a folder's name may be a link, so nothing is written below one that was not made.
  [[nodiscard]] const Error* why_no_folder_for(std::string_view path) const;
  void report(const Problem& problem);
};

}  // namespace stage::backup
