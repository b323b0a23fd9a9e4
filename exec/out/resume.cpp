#include "exec/out/resume.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "exec/findings.hpp"
#include "exec/out/last_save.hpp"
#include "exec/out/weeder.hpp"
#include "sync/restore/restore.hpp"
#include "sync/scan/walk.hpp"

namespace stage::exec {
namespace {

/// Fewer than in a plain restore, as the memory is the job's.
constexpr std::size_t kItemsAtOnce = 8'000;

class Resumer {
public:
  Resumer(const Output& output, const backup::BackupFolder& backup, const Admission& admit,
          const Log& log, const Cancel& cancel)
      : output_(output),
        backup_(backup),
        admit_(admit),
        log_(log),
        cancel_(cancel),
        weeder_(output, log, cancel) {}

  Result<bool> resume() {
    // First, so that the backup's whole version can come back under the same name.
    STAGE_TRY(weeder_.weed());
    STAGE_ASSIGN(saved_, read_last_save(output_, backup_, cancel_));
    STAGE_ASSIGN(const std::string start, saved_.exists ? fill() : begin_afresh());
    STAGE_TRY(weeder_.weed(saved_.perhaps_half_saved));
    STAGE_ASSIGN(const std::set<std::string> emptied, weeder_.emptied_series());
    for (const std::string& series : emptied) STAGE_TRY(fall_back(series));
    STAGE_TRY(weeder_.mend_links());
    STAGE_ASSIGN(const std::string newest, weeder_.newest_checkpoint());
    log_.note("out: " + start +
              (newest.empty() ? "" : "; the newest checkpoint is " + printable(newest)));
    return saved_.exists;
  }

private:
  Status restore(backup::Choice choice, backup::RestoreResult& result, Findings& findings) const {
    STAGE_ASSIGN(const Resolved to, output_.look_at_folder(cancel_));
    return backup::restore(
        {.backup = backup_,
         .destination = output_.local(),
         .to = to,
         .choice = std::move(choice),
         .options = {.rules = {.time_of_copies = output_.request().time_of_copies},
                     .admit = admit_,
                     .admits_first = true},
         .state = output_.state(),
         .slice_size = kItemsAtOnce,
         .fates = output_.request().options.fates},
        result, findings, cancel_);
  }

  [[nodiscard]] Result<std::string> begin_afresh() const {
    STAGE_ASSIGN(const auto listing, list_folder(backup_.place, backup_.root.path, cancel_));
    if (listing && listing->size() > 1)
      log_.warning(backup_.shown +
                   " has files, but no backup of them, so the command does not get them; to go on "
                   "from such a folder, give it as --dir");
    return "there is nothing to resume from in " + backup_.shown;
  }

  Result<std::string> fill() {
    backup::RestoreResult result;
    Findings findings(log_);
    const Status restored = restore({}, result, findings);
    if (restored) STAGE_TRY(do_without_damaged_checkpoints(findings));
    if (const Status outcome = findings.verdict(restored); !outcome) return explained(outcome);
    for (const auto& [path, target] : saved_.moved_links) {
      std::error_code absent;
      const std::string link = join_path(output_.folder(), path);
      if (std::filesystem::is_symlink(link, absent)) STAGE_TRY(replace_link(link, target));
    }
    if (saved_.outdated)
      log_.warning(
          fmt::format("{} has a newer {} than --dir, which is left as it is; to go on from the "
                      "newer, stop this "
                      "job and run stage restore --overwrite",
                      backup_.shown, printable(*saved_.outdated)));
    return fmt::format("resumed from snapshot {} of {}", result.snapshot.value_or(0),
                       backup_.shown);
  }

  Status do_without_damaged_checkpoints(Findings& findings) {
    for (Problem& problem : std::exchange(findings.problems, {})) {
      const auto checkpoint = saved_state_around(problem.path, output_.request().options.fates);
      if (checkpoint && problem.cause.kind == ErrorKind::damaged) {
        STAGE_TRY(weeder_.take_out(*checkpoint, "is damaged or missing in the backup"));
      } else {
        findings.problems.push_back(std::move(problem));
      }
    }
    return {};
  }

  /// The job would go on without that file, and the next save would call it removed.
  [[nodiscard]] Error explained(const Status& outcome) const {
    if (outcome.is(ErrorKind::guard) || ends_the_run(outcome)) return outcome.error();
    Error failure = outcome.error().within("cannot resume from " + backup_.shown);
    if (failure.kind != ErrorKind::damaged) return failure;
    return failure.with_hint(
        "stage snapshots BACKUP PATH lists its earlier versions; restore one into a folder, and "
        "give that as --dir");
  }

  /// Brings the newest whole checkpoint that the backup still keeps, even one that was rotated.
  Status fall_back(const std::string& series) {
    for (const auto& [snapshot, path] : saved_.checkpoints[series]) {
      weeder_.expect_from_backup(path);
      backup::RestoreResult result;
      Findings findings(log_);
      Status outcome = findings.verdict(restore(
          {{'/' + literal_pattern(path)}, backup::SnapshotNumber{snapshot}}, result, findings));
      if (ends_the_run(outcome) || outcome.is(ErrorKind::guard)) return outcome;
      if (!outcome) remove_tree(join_path(output_.folder(), path));
      STAGE_TRY(weeder_.weed());
      STAGE_ASSIGN(const std::set<std::string> emptied, weeder_.emptied_series());
      if (emptied.contains(series)) continue;
      log_.warning(fmt::format("went back to {} of snapshot {}", printable(path), snapshot));
      break;
    }
    return {};
  }

  const Output& output_;
  const backup::BackupFolder& backup_;
  const Admission& admit_;
  const Log& log_;
  const Cancel& cancel_;
  Weeder weeder_;
  LastSave saved_;
};

}  // namespace

Result<bool> resume(const Output& output, const Admission& admit, const Log& log,
                    const Cancel& cancel) {
  STAGE_ASSIGN(const backup::BackupFolder backup, output.look_at_backup(cancel));
  return Resumer(output, backup, admit, log, cancel).resume();
}

}  // namespace stage::exec
