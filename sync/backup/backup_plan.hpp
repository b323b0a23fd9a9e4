#pragma once

#include "sync/backup/backup.hpp"
#include "sync/backup/store.hpp"

namespace stage::backup {

/// Files below this size can go into packs.
constexpr std::uint64_t kSmallFile = kMiB;

struct Displacement;

/// A source file whose content the backup lacks.
struct Upload {
  std::string path;
  const Entry* entry = nullptr;
  bool packed = false;
  bool replaces_a_version = false;
  /// The plain file that it is renamed over, once that has been kept.
  std::optional<Evidence> over;
  /// The plain file that could not be kept while it has its name, for want of hard links. The
  /// upload lands under a temporary name, and then the two are swapped.
  const Displacement* predecessor = nullptr;
  /// For a file that cannot have its own name, and goes to versions.
  std::optional<Digest> hidden_as;
  bool at_risk = false;
  bool done = false;  ///< Sent, or reported.
};

/// Something under its own name that has to give way.
struct Displacement {
  std::string path;
  Entry entry;
  /// The version that it is. Without one it is set aside.
  std::optional<Digest> digest;
  /// The upload that will be renamed over it, so that it can stay until then.
  Upload* successor = nullptr;
};

/// What a backup is planned from.
struct Survey {
  Tree source;
  Tree plain;
  ByName<Digest> plain_digests;
  ByName<Digest> source_digests;
};

struct BackupPlan {
  /// Live items that need no content sent, with the mtime of their plain copies.
  std::vector<std::pair<Item, std::optional<std::int64_t>>> present;
  std::vector<std::string> vanished;
  std::deque<Upload> uploads;
  std::vector<Displacement> displacements;
  std::set<std::string> folders_to_remove;
  std::vector<std::string> special;

  [[nodiscard]] Demand demand() const;
  [[nodiscard]] bool has_work() const {
    return !uploads.empty() || !displacements.empty() || !folders_to_remove.empty();
  }
};

/// The rest stay as the last snapshot had them.
void keep_only_at_risk(Tree& source, const BackupOptions& options);

/// A source's own ".stage" must not be confused with ours.
bool is_hidden(std::string_view path);

/// The source files whose digests the plan needs first.
std::vector<std::string> files_to_hash(const Store& store, const Survey& survey,
                                       const Capabilities& source);

/// A pure function, like the planner of a push.
BackupPlan plan_backup(const Store& store, const Survey& survey, const Capabilities& source,
                       const BackupOptions& options);

/// Fails as `guard` if a folder that the source has too is a backup of its own here.
Status refuse_writing_into_another_backup(const Store& store, const Survey& survey);

}  // namespace stage::backup
