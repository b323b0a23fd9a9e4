#pragma once

#include "sync/backup/backup.hpp"
#include "sync/store/store.hpp"
#include "sync/store/update.hpp"

// What a backup does about one path. These are pure functions, so a dry run says what the run does.
namespace stage::backup {

/// Files below this size can go into packs.
constexpr std::uint64_t kSmallFile = kMiB;

/// What a survey has seen of one path.
struct PathFacts {
  std::string path;
  std::optional<Entry> source;
  /// Not merely unreadable or left out.
  bool is_absent = false;
  bool is_an_unread_folder = false;
  /// What lies under its name in the backup.
  std::optional<Entry> copy;
  History history;
  /// The source's, without the rights that the folders above it keep anyone from using.
  std::uint16_t usable_mode = 0;
  /// Only the owner can list the folders on the way to it.
  bool name_is_private = false;
  /// The source has a file or link in place of a folder above it.
  bool is_below_a_file = false;
  /// It cannot have its own name in the backup, so its content goes into a pack.
  bool is_hidden = false;
  /// When the nearest folder above it in the source last changed.
  std::int64_t folder_time = 0;

  std::optional<Digest> source_digest;
  Wholeness source_wholeness = Wholeness::unknown;
  std::optional<Digest> copy_digest;
  /// Where a pack has the source's content, under any name.
  std::optional<Stored> packed;

  auto fields() {
    return std::tie(path, source, is_absent, is_an_unread_folder, copy, history, usable_mode,
                    name_is_private, is_below_a_file, is_hidden, folder_time, source_digest,
                    source_wholeness, copy_digest, packed);
  }
  [[nodiscard]] bool source_is(Kind kind) const { return source && source->kind == kind; }
  [[nodiscard]] bool copy_is(Kind kind) const { return copy && copy->kind == kind; }
  /// In the source, or else when it was last seen there.
  [[nodiscard]] std::optional<Kind> last_kind() const {
    if (source) return source->kind;
    return history.empty() ? std::nullopt : std::optional(history.back().kind);
  }
  /// Whether the live version is no longer in the source.
  [[nodiscard]] bool vanishes() const;
};

struct PlanRules {
  const Store& store;
  const BackupOptions& options;
  Capabilities source;
  Moment moment;
  bool in_a_project = false;
  std::uint32_t last_finished = 0;  ///< The newest snapshot of a run that finished.
  /// Every file that may have its saved content is read, whatever that costs.
  bool must_know_changes = false;
};

struct PathPlan {
  enum class Send : std::uint8_t { nothing, plain, packable };
  /// What becomes of the thing under its name in the backup.
  enum class Copy : std::uint8_t { stays, to_versions, aside, remove_folder };

  std::optional<Version> gone;
  /// Where no content has to be sent.
  Update update;
  Send send = Send::nothing;
  Copy copy = Copy::stays;

  [[nodiscard]] bool is_idle() const {
    return !gone && update.rows.empty() && send == Send::nothing && copy == Copy::stays;
  }
};

PathPlan plan_path(const PathFacts& facts, const PlanRules& rules);

/// Whether this content, which lies under the path's own name, must keep it from a cut version.
bool outranks_cut(const History& history, std::optional<Digest> content);

/// Whether the source's file is the newest version, by its stamp alone.
bool is_known_by_stamp(const PathFacts& facts, const PlanRules& rules);

/// The most that the copy under its own name may allow, and the most for a pack that holds it.
std::uint16_t mode_of_copy(const PathFacts& facts, const PlanRules& rules);
std::uint16_t mode_of_pack(const PathFacts& facts, const PlanRules& rules);

}  // namespace stage::backup
