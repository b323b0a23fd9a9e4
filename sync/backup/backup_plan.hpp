#pragma once

#include "sync/backup/identify.hpp"
#include "sync/packs/lone_packs.hpp"
#include "sync/store/displace.hpp"

namespace stage::backup {

/// A source file whose content the backup lacks.
struct Upload {
  std::string path;
  Entry entry;
  History history;
  std::uint16_t mode = 0;  ///< Of its copy, or the widest for its pack.
  /// If the source has been read.
  std::optional<Digest> digest;
  Wholeness wholeness = Wholeness::unknown;
  bool is_hidden = false;  ///< See PathFacts.
  /// What was read starts with the live version.
  bool starts_as_before = false;
  auto fields() { return std::tie(path, entry, history, mode, digest, wholeness, is_hidden); }
  /// Of the live version, if there is one.
  [[nodiscard]] std::uint64_t size_before() const {
    return live_version(history) == nullptr ? 0 : history.back().stamp.size;
  }
  /// Takes the digest of that many of the bytes that were read.
  void note_start(std::optional<Digest> start) {
    starts_as_before = size_before() > 0 && start == history.back().digest;
  }
  [[nodiscard]] Effect effect(std::uint64_t size) const {
    return {live_version(history) != nullptr ? Effect::What::replace : Effect::What::create, path,
            size};
  }
};

/// One that goes under its own name or, if it is hidden, into a pack of its own.
struct PlainUpload : Upload {
  /// The version that has its name until it has landed.
  std::optional<Displacement> predecessor;

  std::string database;  ///< The one that it is or belongs to, if that is a PlannedDatabase.
  auto fields() { return std::tuple_cat(Upload::fields(), std::tie(predecessor, database)); }
};

/// An upload that has landed under a temporary name, or in a pack that no row names yet.
struct Arrival {
  PlainUpload upload;
  Item item;
  std::string temporary;  ///< Below the backup's root.
  Entry entry;
  std::optional<LonePack> pack;
};

/// The changes to a database and its side files, which are recorded all together or not at all.
struct PlannedDatabase {
  Entry listed;
  std::uint16_t mode = 0;  ///< Of its copies.
  bool is_hidden = false;
  /// By path. Each is empty until it has landed.
  ByName<std::optional<Arrival>> uploads;
  ByName<Update> updates;
  std::vector<Version> gone;
  /// The copies of those, which must not stay beside the database.
  std::vector<Displacement> old_parts;

  /// Takes in what a path's plan says, but for its upload.
  void add(const PathFacts& facts, const PathPlan& step);
};

/// Packs go first.
struct Uploads {
  Spool<Upload> packed;
  Spool<PlainUpload> plain;  ///< The smallest first.
};

/// What a run changes in the catalog, counted.
struct Changes {
  Sorter<Version> rows;
  std::uint64_t added = 0;
  std::uint64_t changed = 0;
  std::uint64_t vanished = 0;
  /// Rows that only note new stamps need none.
  bool need_a_snapshot = false;

  void add(const Update& update, Kind kind);
  void add_gone(const Version& version);
  /// All but its uploads.
  void add(const PlannedDatabase& database);
};

struct BackupPlan {
  Changes changes;
  /// Rows for folders that have only a new time. They are written if a snapshot is.
  Spool<Version> folder_times;
  /// What to say of the changes that need no content sent.
  Spool<Effect> effects;
  std::uint64_t unchanged = 0;
  std::vector<Problem> remarks;  ///< On what is skipped or cut.

  bool gone_names_reused = false;

  /// What has to give way before anything is sent.
  Spool<Displacement> displacements;
  std::vector<std::string> folders_to_remove;
  std::vector<std::string> obsolete_notes;
  Spool<NewFolder> folders_to_make;
  /// For the run's mark: see kIntentsFormat.
  Spool<Item> intents;
  /// The files that a purge threatens go first. A repository's refs go last, so that a run which
  /// stops has saved none without its objects.
  enum Turn { at_risk, usual, refs };
  std::array<Uploads, refs + 1> uploads;
  ByName<PlannedDatabase> databases;
  std::uint64_t upload_count = 0;
  Demand demand;

  [[nodiscard]] bool has_work() const {
    return upload_count > 0 || !databases.empty() || !displacements.empty() ||
           !folders_to_remove.empty();
  }
};

Problem cut_file(const std::string& path);

/// Gathers what plan_path() says of each path.
BackupPlan plan_backup(const Survey& survey, Identities& identities, const PlanRules& rules);

}  // namespace stage::backup
