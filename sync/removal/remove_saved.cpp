#include "sync/removal/remove_saved.hpp"

#include "base/hash_set.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/reconnect.hpp"
#include "sync/removal/confirm.hpp"
#include "sync/safety/checks.hpp"
#include "sync/store/commit.hpp"
#include "sync/store/plain_files.hpp"
#include "sync/store/strays.hpp"
#include "sync/store/update.hpp"

namespace stage {
namespace {

/// A repository, or a database with its logs, is of use only whole.
Digest group_of(std::string_view path) {
  const std::size_t git = path.find("/.git/");
  if (git != std::string_view::npos) return Digest::of(path.substr(0, git + 5));
  return Digest::of(sqlite::database_of(path).value_or(path));
}

class SavedRemover {
public:
  SavedRemover(const SavedRemoval& request, SavedRemovalResult& result, Observer& observer,
               const Cancel& cancel)
      : request_(request), result_(result), observer_(observer), stop_(&cancel) {}

  Status run() {
    STAGE_TRY(lock_.explain(
        with_reconnects({&store_.place}, observer_, stop_, [this] { return open_backup(); })));
    for (const auto& [key, group] : groups())
      STAGE_TRY(lock_.explain(remove(group.second, group.first)));
    return {};
  }

private:
  Status open_backup() {
    observer_.on_phase(Phase::scanning, 0, 0);
    STAGE_ASSIGN(auto root, store_.place.resolve({request_.backup.root}, stop_));
    STAGE_ASSIGN(store_.root, std::move(root[0]));
    STAGE_TRY(store_.place.unlock(stop_));
    STAGE_TRY(store_.place.require_content("confirming that files are saved", stop_));
    writer_.emplace(store_, lock_, observer_);
    // So that no prune takes what has been confirmed.
    if (!request_.dry_run) STAGE_TRY(lock_.acquire(store_.root));
    STAGE_TRY(store_.load(backup::Depth::all_snapshots, stop_));
    STAGE_TRY(require_backup(store_, request_.backup.shown));
    STAGE_TRY(refuse_unfinished_copy(store_));
    if (!store_.losses.empty()) {
      const Problem& loss = store_.losses.begin()->second;
      return loss.cause.within(loss.path).with_hint("nothing was removed; run a backup first");
    }
    STAGE_TRY(take_up_strays(store_, backup::Purpose::writing, nullptr,
                             {store_.place, store_.place, observer_, throttle_, stop_}));
    if (request_.dry_run || !needs_commit(store_)) return {};
    STAGE_TRY(writer_->make_own_folders(stop_));
    return commit(*writer_, stop_);
  }

  /// The named paths that share one alignment, which most do.
  [[nodiscard]] std::map<std::string, std::pair<Alignment, std::vector<Doomed>>> groups() const {
    std::map<std::string, std::pair<Alignment, std::vector<Doomed>>> all;
    for (const Doomed& top : request_.named) {
      const Alignment alignment = align(store_, request_.backup.part, request_.place, top.path);
      all.try_emplace(alignment.real_path, alignment, std::vector<Doomed>())
          .first->second.second.push_back(top);
    }
    return all;
  }

  Status remove(const std::vector<Doomed>& named, const Alignment& alignment) {
    STAGE_ASSIGN(const Spool<Doomed> all,
                 list_doomed(request_.place, named, /*takes_backups=*/false, observer_, stop_));
    STAGE_TRY(settle(all));
    STAGE_ASSIGN(const Spool<Confirmation> answers, confirm_saved(all, store_, alignment, ends_));
    STAGE_ASSIGN(open_, request_.place.open_for_writing(stop_));
    for (const Confirmation& next : answers.read()) {
      if (!next.why_not.empty() || open_.contains(next.file.path))
        kept_groups_.insert(group_of(next.file.path));
    }
    Spool<Confirmation> going;
    for (const Confirmation& next : answers.read()) {
      const std::string reason = reason_to_keep(next);
      reason.empty() ? going.add(next)
                     : remover_.keep(next.file, {ErrorKind::guard, "kept, as " + reason});
    }
    // First, or what a stopped run has taken would count as lost. The next backup finds any that
    // stay.
    if (alignment.is_the_source) STAGE_TRY(retire(all, alignment));
    if (!alignment.is_the_source && !going.empty())
      observer_.on_note(printable(named[0].shown) + " is not in the folder that " +
                        request_.backup.shown + " was made from, so nothing there is retired");
    observer_.on_phase(Phase::removing, going.size(), 0);
    for (auto rest = going.read(); rest.front() != nullptr;)
      STAGE_TRY(remove_batch(rest.take(backup::kPathsAtOnce)));
    return remover_.remove_folders(all);
  }

  /// A change that follows our reading must show in the file's stamp.
  Status settle(const Spool<Doomed>& all) const {
    Millis wait(request_.place.capabilities().whole_seconds ? 1020 : 0);
    for (const Doomed& name : all.read()) wait = std::max(wait, Millis(name.entry.unsettled_ms));
    return request_.dry_run || stop_.sleep_until(Steady::now() + wait) ? Status{}
                                                                       : cancelled_error();
  }

  std::string reason_to_keep(const Confirmation& next) {
    if (!next.why_not.empty()) return next.why_not;
    if (open_.contains(next.file.path)) return "a program has it open for writing";
    if (!kept_groups_.contains(group_of(next.file.path))) return "";
    return "its repository or database has a part that is not saved";
  }

  Status remove_batch(const std::vector<Confirmation>& batch) {
    std::vector<Doomed> files;
    std::vector<Change> removals;
    for (const Confirmation& next : batch) {
      const auto saved = Checks::saved(next);
      if (!saved) return Error{ErrorKind::guard, printable(next.file.shown) + " is not saved"};
      files.push_back(next.file);
      removals.push_back(Change::remove(*saved));
    }
    if (!request_.dry_run) STAGE_TRY(writer_->confirm_alone(stop_));
    return remover_.apply(files, removals);
  }

  Status retire(const Spool<Doomed>& all, const Alignment& alignment) {
    const backup::Snapshots earlier = store_.snapshots();
    const backup::Moment moment{store_.newest_snapshot() + 1, wall_clock().seconds};
    Spool<backup::Version> rows;
    std::uint64_t files = 0;
    Cursor<backup::History> histories = store_.catalog.histories();
    for (const Doomed& name : all.read()) {
      const auto path = alignment.in_backup(name.path);
      // The top stays live, or a restore would have nothing to start from.
      if (!path || path->empty() || remover_.spares(name)) continue;
      const backup::History history = take_history(histories, *path);
      if (history.empty() || history.back().is_retired()) continue;
      backup::Version last = history.back();
      if (last.is_live()) last = vanished(last, moment);
      last.fate = backup::Fate::meant;
      files += last.kind == Kind::folder ? 0 : 1;
      rows.add(last);
    }
    result_.files_retired += files;
    if (request_.dry_run || rows.empty()) return {};
    // It is as complete as the one before, and of the same source.
    const backup::Snapshot& before = earlier.rbegin()->second;
    store_.catalog.add(rows, {{{moment.snapshot,
                                {.number = moment.snapshot,
                                 .time = moment.time,
                                 .state = before.state,
                                 .host = before.host,
                                 .source = before.source,
                                 .vanished = files,
                                 .is_a_removal = true}}}});
    if (const Status written = commit(*writer_, stop_); !written)
      return written.error().within("nothing was removed, as the backup cannot note it");
    result_.snapshot = moment.snapshot;
    result_.standing = standing_of(store_);
    return {};
  }

  const SavedRemoval& request_;
  SavedRemovalResult& result_;
  Observer& observer_;
  Cancel stop_;
  Throttle throttle_{request_.bytes_per_second};
  const Endpoints ends_{request_.place, *request_.backup.vault, observer_, throttle_, stop_};
  backup::Store store_{*request_.backup.vault};
  FolderLock lock_{store_.place, backup::kLock, observer_, stop_};
  std::optional<backup::StoreWriter> writer_;
  Remover remover_{request_.place, request_.dry_run, observer_, stop_};
  std::set<std::string> open_;
  HashSet kept_groups_;
};

}  // namespace

Status remove_saved(const SavedRemoval& request, SavedRemovalResult& result, Observer& observer,
                    const Cancel& cancel) {
  return SavedRemover(request, result, observer, cancel).run();
}

}  // namespace stage
