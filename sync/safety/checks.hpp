#pragma once

#include <span>

#include "transports/transport.hpp"

namespace stage {

struct Confirmation;
struct Rules;
struct Run;
struct Step;

struct Shard;

namespace backup {
struct Member;
struct Store;
class StoreWriter;
}  // namespace backup

/// Every reason for which stage removes or replaces a file. Nothing else can make Evidence, so a
/// new reason has to be added here. A check that does not hold gives none.
class Checks {
public:
  /// By its name, it is one of stage's own and holds no user's data: a temporary file, a lock, a
  /// mark, a note, or an index or list that can be rebuilt.
  static std::optional<Evidence> own_file(std::string path, std::optional<Entry> seen = {});
  /// This run made it, where there was nothing.
  static Evidence just_written(std::string path, const Outcome& written);
  /// The command line names this very file, or a folder above it, and says to remove or replace it.
  static Evidence named_by_user(std::string path, std::optional<Entry> seen = {});
  /// This run copied it whole, the command line says to remove the original, and that is as it was.
  static std::optional<Evidence> copied_away(std::string path, const Entry& copied, Entry now);

  /// The command line names it or a folder above it, and this run has read both it and its newest
  /// version in a backup, and found them the same.
  static std::optional<Evidence> saved(const Confirmation& reading);

  // For a copy.

  /// The step's destination has the source's content, or the table says to replace it.
  static std::optional<Evidence> replaceable(const Step& step, const Rules& rules);
  /// The table says to remove the step's destination, and the source confirms that it has no such
  /// name, or it lies in a folder that a file replaces. Each step gets an answer.
  static Status removable(const Run& run, const std::vector<Step*>& steps,
                          const std::function<void(Step&, Result<Evidence>)>& answer);
  /// For the step's source: it was compared with its copy, and the mark that guards the copy is
  /// on the disk.
  static std::optional<Evidence> moved(const Step& step, const Rules& rules);

  // For shards.

  /// For a shard's tar: `successor` has each of its members, as it was or else with evidence in
  /// `replaced`, unless that member has evidence in `removed`.
  static std::optional<Evidence> repacked(const Shard& old,
                                          std::span<const backup::Member> successor,
                                          std::span<const Evidence> replaced,
                                          std::span<const Evidence> removed);
  /// For a shard's tar: a later generation of it is there, and has its full length.
  static std::optional<Evidence> superseded(const Shard& old, const Shard& later);

  // For a backup.

  /// The file under its own name has this digest, and the backup's versions hold that content.
  static std::optional<Evidence> kept_as_version(const backup::Store& store, std::string_view path,
                                                 const Entry& seen, Digest digest);
  /// A later manifest has been written, which does not build on the one at `path`.
  static std::optional<Evidence> superseded_manifest(const backup::Store& store,
                                                     std::uint32_t serial, std::string_view path);
  /// A file of a compressed pack that the caller, which has the lock, wrote or found unfinished. No
  /// row can name it, as the store has not been told its shape.
  static std::optional<Evidence> unnamed_pack(const backup::Store& store, std::string path);
  /// Files that the catalog does not need, provided that no other run has written to the backup or
  /// taken its lock.
  static Result<std::vector<Evidence>> unneeded(const backup::StoreWriter& writer,
                                                std::span<const std::string> paths,
                                                const Cancel& cancel);
};

}  // namespace stage
