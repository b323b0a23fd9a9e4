#include "cli/gdrive/sync.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/gdrive/ignore_file.hpp"
#include "cli/gdrive/sync_root.hpp"
#include "cli/gdrive/transfer.hpp"
#include "sync/safety/deletion_guard.hpp"
#include "sync/store/layout.hpp"

namespace stage::cli::gdrive {
namespace {

std::size_t depth_of(const Step* step) {
  return std::count(step->path.begin(), step->path.end(), '/');
}

/// Holds the engine's plan to gdrive's rules, and words it.
class Sync {
public:
  Sync(bool upward, const Line& line, Client& client)
      : upward_(upward),
        from_(upward ? "local" : "remote"),
        to_(upward ? "remote" : "local"),
        line_(line),
        client_(client),
        root_(line.operands[upward ? 1 : 0], upward && line.has("--delete-extraneous"), client),
        transfer_(client, line, upward ? "upload file" : "download file") {}

  Status run() {
    const auto start = Steady::now();
    client_.say("Starting sync...");
    if (upward_) prepare_to_write();
    STAGE_ASSIGN(const Resolved remote, root_.open());
    // A sync would replace and delete what the snapshots count on.
    if (upward_ && client_.folders().find('/' + std::string(backup::kOwnFolder), client_.cancel))
      return failure(printable(root_.name()) +
                     " is now a backup, which a sync would damage; use stage backup");
    client_.say("Collecting {}file information...", upward_ ? "local and remote " : "");
    const std::string& typed = line_.operands[upward_ ? 0 : 1];
    STAGE_ASSIGN(const Resolved local, local_place(typed, true, client_));
    if (local.entry->kind != Kind::folder) return failure(printable(typed) + " is not a directory");
    destination_name_ = upward_ ? root_.name() : base_name(typed, local);

    SyncOptions& options = transfer_.options;
    STAGE_ASSIGN(options.filter.defaults,
                 attempting("read the ignore file", read_ignore_file(local.path)));
    options.filter.flags.exclude('/' + std::string(backup::kOwnFolder));
    if (line_.has("--dry-run")) options.mode = SyncOptions::Mode::preview;
    // So that all of both sides is listed. What may really go is settled in amend().
    options.rules.delete_unknown = true;
    options.force = true;
    options.amend = [this](Run& run) { return amend(run.plan, run.rules); };
    Transport& here = client_.context.local;
    if (upward_) {
      STAGE_TRY(transfer_.run(here, client_.transport, {{local, remote}}, client_.context.state()));
    } else {
      STAGE_TRY(transfer_.run(client_.transport, here, {{remote, local}}, client_.context.state()));
    }
    if (marking_.valid()) STAGE_TRY(marking_.get());
    client_.say("Sync finished in {}", duration_text(Steady::now() - start));
    return {};
  }

private:
  void prepare_to_write() {
    usage_ = std::async(std::launch::async, [this] {
      return drive::account_quota(client_.items().api(), client_.cancel);
    });
    stocking_ =
        std::async(std::launch::async, [this] { (void)client_.items().new_id(client_.cancel); });
  }

  Status amend(Plan& plan, const Rules& rules) {
    rules_ = rules;
    has_common_files_ = std::any_of(plan.steps.begin(), plan.steps.end(), [](const Step& step) {
      return step.source_is(Kind::file) && step.is(Verdict::in_step);
    });
    for (Step& step : plan.steps) {
      if (!step.is_dropped()) STAGE_TRY(classify(step));
    }
    client_.say("Found {} local files and {} remote files", upward_ ? sources_ : destinations_,
                upward_ ? destinations_ : sources_);
    for (Step* step : in_walk_order(plan)) {
      if (step->is(Verdict::create))
        (step->source_is(Kind::folder) ? folders_ : missing_).push_back(step);
      if (is_update(*step) || is_conflict(*step)) changed_.push_back(step);
      if (step->is(Verdict::remove)) extraneous_.push_back(step);
    }
    STAGE_TRY(refuse_conflicts());
    STAGE_TRY(refuse_mass_deletion());
    if (upward_) STAGE_TRY(refuse_overflow());
    announce();
    if (upward_ && !line_.has("--dry-run"))
      marking_ = std::async(std::launch::async, [this] { return root_.mark(has_common_files_); });
    return {};
  }

  Result<bool> may_delete(const Step& step) {
    if (!line_.has("--delete-extraneous") || step.findings.occupied) return false;
    if (upward_)
      return step.agreed() != nullptr ? true
                                      : root_.is_synced(destination_path(step), has_common_files_);
    // There is no trash on this side.
    if (step.agreed() == nullptr || !step.destination_is(Kind::file)) return true;
    const Stamp& then = step.agreed()->destination.stamp;
    if (then.size == step.destination->stamp.size && then.mtime == step.destination->stamp.mtime)
      return true;
    client_.context.console.note(printable(step.path) +
                                 " is gone from Drive, but was edited here, so it stays");
    return false;
  }

  void keep_folders_above(const Step& step) const {
    for (Step* above = step.parent; above != nullptr && above->is(Verdict::remove);
         above = above->parent)
      above->rule(Ruling::keep, rules_);
  }

  /// The two folders are a pair by the user's word, so as with gdrive an unknown older file is
  /// updated.
  static bool is_update(const Step& step) {
    return step.is(Verdict::replace) || step.is(Verdict::conflict_unknown) ||
           step.is(Verdict::conflict_elsewhere);
  }

  /// As with gdrive, an older file replaces a newer one on Drive only when told to.
  [[nodiscard]] bool is_conflict(const Step& step) const {
    return step.is(Verdict::conflict_changed) || step.is(Verdict::conflict_newer) ||
           step.is(Verdict::conflict_moved) || step.is(Verdict::conflict_spoiled) ||
           step.is(Verdict::leave_edited) ||
           (upward_ && is_update(step) &&
            step.source->stamp.mtime.seconds < step.destination->stamp.mtime.seconds);
  }

  Status classify(Step& step) {
    if (is_unseen(step)) {
      leave_out(step);
      keep_folders_above(step);
      return {};
    }
    if (step.parent == nullptr) return {};
    sources_ += step.source ? 1 : 0;
    destinations_ += step.destination ? 1 : 0;
    source_files_ += step.source_is(Kind::file) ? 1 : 0;
    if (step.is(Verdict::remove)) {
      STAGE_ASSIGN(const bool goes, may_delete(step));
      if (!goes) step.rule(Ruling::keep, rules_);
    }
    if (step.is(Verdict::leave_extra))
      keep_folders_above(step);
    else
      destination_files_ += step.destination_is(Kind::file) ? 1 : 0;
    return {};
  }

  Status refuse_conflicts() {
    if (line_.has("--keep-local") || line_.has("--keep-remote") || line_.has("--keep-largest"))
      return {};
    Rows rows{{"Path", "Size Local", "Size Remote", "Modified Local", "Modified Remote"}};
    for (const Step* step : changed_) {
      const Stamp& local = (upward_ ? step->source : step->destination)->stamp;
      const Stamp& remote = (upward_ ? step->destination : step->source)->stamp;
      if (is_conflict(*step))
        rows.push_back({shortened(step->path, 60), size_text(local.size), size_text(remote.size),
                        conflict_time_text(local.mtime), conflict_time_text(remote.mtime)});
    }
    if (rows.size() == 1) return {};
    return transfer_.refuse(
        fmt::format("Conflict detected!\nThe following files have changed and the {} file are "
                    "newer than it's {} counterpart:\n\n{}\n"
                    "No conflict resolution was given, aborting...",
                    to_, from_, table_text(std::move(rows), {})));
  }

  Status refuse_mass_deletion() {
    const auto removals =
        std::count_if(extraneous_.begin(), extraneous_.end(),
                      [](const Step* step) { return step->destination_is(Kind::file); });
    const Status allowed = removals == 0 || line_.has("--force")
                               ? Status{}
                               : guard_deletions(removals, source_files_, destination_files_);
    return allowed ? allowed
                   : transfer_.refuse("Refusing to delete: " + allowed.error().sentence());
  }

  Status refuse_overflow() {
    std::int64_t needed = 0;
    for (const auto* steps : {&missing_, &changed_}) {
      for (const Step* step : *steps) {
        needed += static_cast<std::int64_t>(step->source->stamp.size -
                                            (step->resume ? step->resume->first.length : 0));
        if (step->destination) needed -= static_cast<std::int64_t>(step->destination->stamp.size);
      }
    }
    const auto usage = usage_.get();
    // A shared drive has room of its own.
    if (!usage || !usage->limit || needed <= 0 || root_.is_in_a_shared_drive()) return {};
    const std::int64_t free = std::max<std::int64_t>(0, *usage->limit - usage->used.value_or(0));
    if (needed <= free) return {};
    return transfer_.refuse(
        fmt::format("Not enough free space, have {} need {}", size_text(free), size_text(needed)));
  }

  /// Why a conflict stays as it is, or nothing if the source wins.
  [[nodiscard]] std::string reason_to_keep(const Step& step) const {
    if (line_.has("--keep-" + to_)) return fmt::format("keeping {} file", to_);
    const auto order = step.source->stamp.size <=> step.destination->stamp.size;
    if (line_.has("--keep-" + from_) || std::is_gt(order)) return "";
    return std::is_eq(order) ? "file sizes are equal, keeping " + to_
                             : fmt::format("{0} file is largest, keeping {0}", to_);
  }

  void announce() {
    const auto there = [&](const Step& step) {
      return printable(join_path(destination_name_, step.path));
    };
    const auto copying = [&](const char* verb, const Step& step) {
      return fmt::format("{} {} -> {}", upward_ ? verb : "Downloading", printable(step.path),
                         there(step));
    };
    std::stable_sort(folders_.begin(), folders_.end(),
                     [](const Step* a, const Step* b) { return depth_of(a) < depth_of(b); });
    std::stable_sort(extraneous_.begin(), extraneous_.end(),
                     [](const Step* a, const Step* b) { return depth_of(a) > depth_of(b); });
    phase(folders_, to_ + " directories are missing",
          [&](const Step& step) { return "Creating directory " + there(step); });
    phase(missing_, to_ + " files are missing",
          [&](const Step& step) { return copying("Uploading", step); });
    phase(changed_, from_ + " files has changed", [&](Step& step) {
      const std::string reason = is_conflict(step) ? reason_to_keep(step) : "";
      if (reason.empty()) {
        step.rule(Ruling::replace, rules_);
        return copying("Updating", step);
      }
      leave_out(step);
      return fmt::format("Skipping {} (conflicting file, {})", printable(step.path), reason);
    });
    phase(extraneous_, to_ + " files are extraneous", [&](const Step& step) {
      return "Deleting " + (upward_ ? there(step) : printable(destination_path(step)));
    });
  }

  void phase(const std::vector<Step*>& steps, const std::string& heading,
             const std::function<std::string(Step&)>& words) {
    if (!steps.empty()) transfer_.announce(fmt::format("\n{} {}", steps.size(), heading));
    for (std::size_t i = 0; i < steps.size(); ++i) {
      std::string text = fmt::format("[{:04}/{:04}] {}", i + 1, steps.size(), words(*steps[i]));
      transfer_.announce(std::move(text), steps[i]->is_dropped() ? nullptr : steps[i]);
    }
  }

  const bool upward_;
  const std::string from_;
  const std::string to_;
  const Line& line_;
  Client& client_;
  SyncRoot root_;
  Transfer transfer_;
  Rules rules_;
  std::string destination_name_;
  bool has_common_files_ = false;
  std::uint64_t sources_ = 0;
  std::uint64_t destinations_ = 0;
  std::uint64_t source_files_ = 0;
  std::uint64_t destination_files_ = 0;
  std::vector<Step*> folders_;
  std::vector<Step*> missing_;
  std::vector<Step*> changed_;
  std::vector<Step*> extraneous_;
  std::future<Result<AccountQuota>> usage_;
  std::future<void> stocking_;
  std::future<Status> marking_;
};

Status run_sync(bool upward, const Line& line, Client& client) {
  if (line.has("--keep-local") + line.has("--keep-remote") + line.has("--keep-largest") > 1)
    return usage_error("Only one conflict resolution flag can be given");
  return Sync(upward, line, client).run();
}

}  // namespace

Status sync_upload(const Line& line, Client& client) { return run_sync(true, line, client); }

Status sync_download(const Line& line, Client& client) { return run_sync(false, line, client); }

}  // namespace stage::cli::gdrive
