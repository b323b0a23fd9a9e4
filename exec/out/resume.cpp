#include "exec/out/resume.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "exec/findings.hpp"
#include "exec/out/checkpoints.hpp"
#include "sync/restore/restore.hpp"
#include "sync/state/related_ledgers.hpp"
#include "sync/store/strays.hpp"

namespace stage::exec {
namespace {

/// Fewer than in a plain restore, as the memory is the job's.
constexpr std::size_t kItemsAtOnce = 8'000;

bool is_called_a_checkpoint(std::string_view path) {
  const std::string name = lowercase(name_of(path));
  return contains(name, "checkpoint") || contains(name, "kpt");
}

class Resumer {
public:
  Resumer(const Output& output, const Log& log, const Cancel& cancel)
      : output_(output),
        request_(output.request()),
        log_(log),
        cancel_(cancel),
        findings_(log),
        watch_(output.local(), output.folder(), request_.options.fates) {}

  Result<bool> resume(const Admission& admit) {
    // First, so that the backup's whole version can come back under the same name.
    STAGE_TRY(clear_broken_checkpoints());
    STAGE_ASSIGN(const backup::BackupFolder backup, output_.look_at_backup(cancel_));
    STAGE_ASSIGN(const bool exists, read_what_was_saved(backup));
    if (exists) STAGE_TRY(restore(backup, admit));
    STAGE_TRY(repoint_links());
    STAGE_TRY(clear_broken_checkpoints());
    STAGE_TRY(say_where_it_starts(exists));
    return exists;
  }

private:
  [[nodiscard]] std::string at(std::string_view path) const {
    return join_path(output_.folder(), path);
  }

  [[nodiscard]] bool is_missing(std::string_view path) const {
    std::error_code failure;
    return !std::filesystem::exists(std::filesystem::symlink_status(at(path), failure));
  }

  Result<bool> read_what_was_saved(const backup::BackupFolder& backup) {
    backup::Store store{backup.place, backup.root};
    STAGE_TRY(store.load(backup::Depth::newest_snapshot, cancel_));
    if (!store.exists()) return false;
    Throttle unlimited(0);
    STAGE_TRY(take_up_strays(store, backup::Purpose::reading, nullptr,
                             {backup.place, backup.place, findings_, unlimited, cancel_}));
    std::set<std::string> earlier_folders;
    for (const auto& [number, snapshot] : store.snapshots()) {
      if (snapshot.is_of_exec()) earlier_folders.emplace(path_of_end(snapshot.source));
    }
    const std::uint32_t last_finished = last_finished_in(store.snapshots());
    for (const backup::History& history : store.catalog.histories()) {
      const backup::Version& last = history.back();
      if (last.kind == Kind::folder && last.first > last_finished && is_missing(last.path))
        perhaps_half_saved_.insert(last.path);
      if (last.kind != Kind::link || last.is_retired() || !is_missing(last.path)) continue;
      for (const std::string& folder : earlier_folders) {
        if (is_within(last.target, folder)) links_[last.path] = at(path_below(folder, last.target));
      }
    }
    return store.newest_snapshot() > 0;
  }

  Status restore(const backup::BackupFolder& backup, const Admission& admit) {
    STAGE_ASSIGN(const Resolved to, output_.look_at_folder(cancel_));
    SyncOptions options{
        .rules = {.time_of_copies = request_.time_of_copies}, .admit = admit, .admits_first = true};
    Status outcome = findings_.verdict(backup::restore({.backup = backup,
                                                        .destination = output_.local(),
                                                        .to = to,
                                                        .options = std::move(options),
                                                        .state = output_.state(),
                                                        .slice_size = kItemsAtOnce,
                                                        .fates = request_.options.fates},
                                                       restored_, findings_, cancel_));
    if (outcome || outcome.is(ErrorKind::guard) || ends_the_run(outcome)) return outcome;
    // The job would go on without that file, and the next save would call it removed.
    Error failure = outcome.error().within("cannot resume from " + backup.shown);
    if (failure.kind == ErrorKind::damaged)
      failure.hint = "to go on without that file, give it to stage prune --forget";
    return failure;
  }

  /// A link such as "latest" may spell out the folder that an earlier allocation had.
  [[nodiscard]] Status repoint_links() const {
    for (const auto& [path, target] : links_) {
      std::error_code failure;
      if (!std::filesystem::is_symlink(at(path), failure)) continue;
      std::filesystem::remove(at(path), failure);
      std::filesystem::create_symlink(target, at(path), failure);
      if (failure) return error_from_errno(failure.value()).within(printable(at(path)));
    }
    return {};
  }

  Status clear_broken_checkpoints() {
    STAGE_ASSIGN(const auto found, watch_.look(CheckpointWatch::Writers::none, cancel_));
    for (const auto& [name, series] : in_series(*found)) {
      const Checkpoint* last_whole = nullptr;
      for (const std::string& path : series) {
        const Checkpoint& checkpoint = found->at(path);
        // "step_1" may just as well be a folder that a script has made for its results.
        if (checkpoint.kind == Kind::folder && checkpoint.contents.empty() &&
            last_whole == nullptr && !is_called_a_checkpoint(path))
          continue;
        // A save that was killed may have begun on several at once.
        const bool is_half_saved =
            perhaps_half_saved_.contains(path) &&
            (last_whole == nullptr || !checkpoint.contents.is_whole_after(&last_whole->contents));
        if (checkpoint.is_broken() || is_half_saved) {
          STAGE_TRY(clear_away(path));
        } else {
          last_whole = &checkpoint;
        }
      }
    }
    return {};
  }

  Status clear_away(const std::string& path) {
    // What has come back since is the backup's, and stays there.
    const bool is_first_time = cleared_.insert(path).second;
    if (!output_.is_shared() || !is_first_time) {
      remove_tree(at(path));
      if (is_first_time) log_.note("left out " + printable(path) + ", which is not whole");
      return {};
    }
    // Its new ending keeps it from a trainer that looks in every folder.
    const std::string aside = fmt::format("{}/{}/{}.cut", at(kAsideFolder), shelf_, path);
    std::error_code failure;
    std::filesystem::create_directories(parent_of(aside), failure);
    std::filesystem::rename(at(path), aside, failure);
    if (failure)
      return error_from_errno(failure.value())
          .within("cannot move " + printable(at(path)) + " aside");
    log_.note(printable(path) + " is not whole, and was moved to " + printable(aside));
    return {};
  }

  Status say_where_it_starts(bool has_resumed) {
    STAGE_ASSIGN(const auto found, watch_.look(CheckpointWatch::Writers::none, cancel_));
    const auto newest = std::ranges::max_element(
        *found, {}, [](const auto& checkpoint) { return checkpoint.second.recency; });
    const std::string& shown = request_.backup.shown;
    log_.note(
        (has_resumed ? fmt::format("out: $STAGE_OUT has {} ({}) from snapshot {} of {}",
                                   counted(findings_.written.files, "file"),
                                   format_bytes(findings_.written.bytes),
                                   restored_.snapshot.value_or(0), shown)
                     : "out: there is nothing to resume from in " + shown) +
        (newest == found->end() ? "" : "; the newest checkpoint is " + printable(newest->first)));
    return {};
  }

  const Output& output_;
  const OutputRequest& request_;
  const Log& log_;
  const Cancel& cancel_;
  Findings findings_;
  CheckpointWatch watch_;
  backup::RestoreResult restored_;
  /// The folders that are to come back, and that no finished save has had.
  std::set<std::string> perhaps_half_saved_;
  /// The links that are to come back, with what they should lead to.
  ByName<std::string> links_;
  std::set<std::string> cleared_;
  const std::string shelf_ = local_text(wall_clock().seconds, "%Y%m%d-%H%M%S");
};

}  // namespace

Result<bool> resume(const Output& output, const Admission& admit, const Log& log,
                    const Cancel& cancel) {
  return Resumer(output, log, cancel).resume(admit);
}

}  // namespace stage::exec
