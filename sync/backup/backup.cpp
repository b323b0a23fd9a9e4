#include "sync/backup/backup.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/backup/acquaintance.hpp"
#include "sync/backup/carry_out.hpp"
#include "sync/backup/encryption.hpp"
#include "sync/backup/hidden_names.hpp"
#include "sync/backup/misplaced.hpp"
#include "sync/backup/preview.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/plan/modes.hpp"
#include "sync/reconnect.hpp"
#include "sync/relayed_observer.hpp"
#include "sync/store/commit.hpp"
#include "sync/store/strays.hpp"
#include "sync/upkeep/prune.hpp"

namespace stage::backup {
namespace {

/// One attempt at a backup, over one link.
class Attempt {
public:
  Attempt(BackupRun& run, Acquaintance& acquaintance)
      : run_(run),
        acquaintance_(acquaintance),
        request_(run.request),
        store_(run.store),
        ends_(run.ends),
        options_(run.request.options) {}

  Status back_up() {
    STAGE_ASSIGN(const bool up_to_date, look_at_both_sides());
    if (up_to_date) return {};
    STAGE_TRY(take_up_earlier_runs());
    STAGE_ASSIGN(run_.earlier_source, find_earlier_source(store_, request_, ends_.cancel));
    PlanRules& rules = run_.rules.emplace(rules_for(store_));
    // A job's folder has started as the backup, and so is no second source.
    rules.must_know_changes = run_.earlier_source && run_.earlier_source->is_seen &&
                              !request_.source_name.starts_with(kExecSource);
    STAGE_ASSIGN(Survey survey, take_survey(source_, request_.from.path, plain_, rules, ends_));
    if (!options_.dry_run)
      STAGE_TRY(hide_unfit_names(survey, plain_, store_, run_.writer.style().writer, ends_.cancel));
    run_.repositories = survey.repositories;
    run_.lacking_repositories = survey.unreadable_repositories;
    // A change that follows our reading must show in the file's stamp.
    if (!options_.dry_run && !ends_.cancel.sleep_until(listed_ + Millis(source_.unsettled_ms)))
      return cancelled_error();
    STAGE_ASSIGN(run_.identities, identify(survey, request_.from.path, plain_, rules, ends_));
    if (rules.must_know_changes)
      STAGE_TRY(refuse_second_source(*run_.earlier_source, survey, run_.identities, rules));
    if (run_.earlier_source) run_.result.earlier_source = run_.earlier_source->name;
    run_.plan = plan_backup(survey, run_.identities, rules);
    run_.identities.packed = {};
    report_all_but_uploads(survey, run_.plan);
    if (options_.dry_run) return preview(run_, survey);
    STAGE_TRY(own_folders_.get());
    if (survey.has_private_names) STAGE_TRY(run_.writer.keep_names_private(ends_.cancel));
    if (const Status fits = options_.admit ? options_.admit(run_.plan.demand) : Status{}; !fits)
      ends_.observer.on_note(fits.error().message + "; what fits is sent");
    STAGE_TRY(carry_out(run_, survey, plain_, locked_));
    run_.result.standing = standing_after_a_run(store_, request_.last_holdings, ends_.cancel);
    return {};
  }

private:
  [[nodiscard]] PlanRules rules_for(const Store& store) const {
    return {store,
            options_,
            ends_.source.capabilities(),
            {store.newest_snapshot() + 1, wall_clock().seconds},
            run_.writer.is_shared(),
            last_finished_in(store.snapshots())};
  }

  Result<Tree> scan_source(const Cancel& stop) const {
    ScanHooks hooks;
    // All of a first backup is to be sent, so more logins can start at once.
    if (!request_.to.entry && !options_.dry_run)
      hooks.on_bytes = [this](std::uint64_t bytes) { ends_.destination.expect_work(0, bytes); };
    if (options_.passes_over) {
      hooks.passes_over = [this](const std::string& path, const Entry& entry) {
        return options_.passes_over(path, &entry);
      };
    }
    if (options_.only_at_risk) {
      hooks.passes_over = [this](const std::string& path, const Entry& entry) {
        return entry.kind == Kind::file && !options_.is_at_risk(path, entry);
      };
    }
    return scan_tree(ends_.source, request_.from, options_.filter, ends_.observer, stop, hooks);
  }

  /// Whether a glance has shown that there is nothing to do.
  Result<bool> look_at_both_sides() {
    ends_.observer.on_phase(Phase::scanning, 0, 0);
    Cancel stop(&ends_.cancel);
    auto scanning = std::async(std::launch::async, [&] { return scan_source(stop); });
    const bool may_be_idle = request_.to.entry && !options_.encrypt;
    auto view = options_.dry_run || options_.checksum || !may_be_idle
                    ? std::unique_ptr<Transport>()
                    : store_.place.quick_view(store_.root.path, ends_.cancel);
    Status read = ends_the_run(view) ? view.error() : Status{};
    const bool has_view = view && *view != nullptr;
    if (read && !has_view) read = read_backup();
    if (!read) stop.request();
    auto source = scanning.get();
    listed_ = Steady::now();
    STAGE_TRY(read);
    STAGE_ASSIGN(source_, std::move(source));
    if (!has_view) return false;
    // Any other trouble is for the full reading to report.
    auto up_to_date = glance_at(**view);
    if (ends_the_run(up_to_date) || (up_to_date && *up_to_date)) return up_to_date;
    view->reset();
    STAGE_TRY(read_backup());
    return false;
  }

  /// A quick view may miss files, and is read without the lock. So it is good for one conclusion
  /// only: that the run has nothing to do.
  Result<bool> glance_at(Transport& view) {
    Vault seen_in_view = store_.place.through(view);
    Store store{seen_in_view, store_.root};
    STAGE_TRY(store.load(Depth::newest_snapshot, ends_.cancel));
    STAGE_ASSIGN(const Tree plain, store.scan_plain(ends_.observer, ends_.cancel));
    const PlanRules rules = rules_for(store);
    STAGE_ASSIGN(const Survey survey,
                 take_survey(source_, request_.from.path, plain, rules, ends_));
    Identities unread;
    const BackupPlan plan = plan_backup(survey, unread, rules);
    if (!has_nothing_to_do(store, plain, plan, options_)) return false;
    if (store.place.is_encrypted()) STAGE_TRY(unlock());
    STAGE_ASSIGN(const auto earlier_source, find_earlier_source(store, request_, ends_.cancel));
    if (earlier_source) return false;
    report_all_but_uploads(survey, plan);
    // The view itself takes no mark.
    const Store writable{store_.place, store_.root, false, std::move(store.inventory),
                         std::move(store.catalog)};
    run_.result.standing = standing_after_a_run(writable, request_.last_holdings, ends_.cancel);
    return true;
  }

  Status unlock() const {
    STAGE_TRY(unlock_to_write(request_, store_.root, ends_.observer, ends_.cancel));
    return refuse_own_names(request_);
  }

  Status read_backup() {
    auto placed =
        std::async(std::launch::async, [this] { return refuse_misplaced(request_, ends_.cancel); });
    const Status unlocked = unlock();
    STAGE_TRY(first_cause(placed.get(), unlocked));
    if (options_.dry_run) return read_contents();
    FolderLock& lock = run_.writer.lock;
    const bool is_new = !store_.root.entry;
    if (is_new) STAGE_TRY(make_backup_folder(request_, lock, store_.root, ends_.cancel));
    locked_ = std::async(std::launch::async, [&] { return lock.acquire(store_.root); });
    // A new backup has nothing to read, so its first pack is on its way before the lock is ours.
    // Nothing is published without it, and nothing over another run's files. Where writes are
    // limited, none is spent on a pack that may be thrown away.
    if (!is_new || store_.place.capabilities().writes_per_second) {
      STAGE_TRY(locked_.get());
      STAGE_TRY(read_contents());
      STAGE_TRY(run_.writer.tidy(ends_.cancel));
    }
    // Made while the plan is.
    own_folders_ = std::async(std::launch::async,
                              [this] { return run_.writer.make_own_folders(ends_.cancel); });
    return {};
  }

  Status read_contents() {
    auto plain = std::async(std::launch::async,
                            [this] { return store_.scan_plain(ends_.observer, ends_.cancel); });
    STAGE_TRY(store_.load(Depth::all_snapshots, ends_.cancel));
    STAGE_TRY(refuse_unfinished_copy(store_));
    STAGE_ASSIGN(plain_, plain.get());
    return {};
  }

  /// What they left is committed before anything moves, and so is a backup of version 1.
  Status take_up_earlier_runs() {
    report_lost_manifests(store_, ends_.observer);
    if (acquaintance_.was_written() && !store_.exists()) {
      run_.result.is_begun_anew = true;
      if (!options_.dry_run) acquaintance_.note_written(/*is_begun_anew=*/true);
    }
    STAGE_TRY(take_up_strays(store_, Purpose::writing, &plain_, ends_));
    if (options_.dry_run || !store_.catalog.has_unwritten()) return {};
    STAGE_TRY(own_folders_.get());
    return commit(run_.writer, ends_.cancel);
  }

  void report_all_but_uploads(const Survey& survey, const BackupPlan& plan) const {
    for (const Effect& effect : plan.effects.read()) ends_.observer.on_effect(effect);
    for (const Problem& problem : plan.remarks) ends_.observer.on_problem(problem);
    ends_.observer.on_left_alone(plan.unchanged, 0);
    run_.result.gone_names_reused |= plan.gone_names_reused;
    run_.result.standing_loss = survey.standing_loss;
    run_.result.holds_no_files = !source_.holds_files;
  }

  BackupRun& run_;
  Acquaintance& acquaintance_;
  const BackupRequest& request_;
  Store& store_;
  const Endpoints& ends_;
  const BackupOptions& options_;
  Tree& source_ = run_.source;
  Tree plain_;
  Steady::time_point listed_;
  std::shared_future<Status> locked_;
  std::shared_future<Status> own_folders_;
};

Spool<PackedFolder> summed(const Spool<PackedFolder>& parts) {
  Spool<PackedFolder> folders;
  for (Cursor<PackedFolder> next = parts.read(); next.front() != nullptr;) {
    PackedFolder folder{next.front()->path};
    for (; next.front() != nullptr && next.front()->path == folder.path; next.pop())
      folder.files += next.front()->files;
    folders.add(folder);
  }
  return folders;
}

Status prune_after_the_run(const BackupRequest& request, const Resolved& root, FolderLock& lock,
                           BackupResult& result, Observer& observer, const Cancel& cancel) {
  /// What it removes is no change to a copy of the source.
  struct WithoutEffects final : RelayedObserver {
    using RelayedObserver::RelayedObserver;
    void on_effect(const Effect& /*effect*/) override {}
    void on_phase(Phase /*phase*/, std::uint64_t /*files*/, std::uint64_t /*bytes*/) override {}
    void on_bytes(std::uint64_t /*count*/) override {}
  } quiet(observer);
  PruneResult pruned;
  const auto vault = std::make_shared<Vault>(request.destination);
  Status outcome = prune({.backup = {vault, root},
                          .retention = request.options.retention,
                          .bytes_per_second = request.options.bytes_per_second,
                          .held_lock = &lock},
                         pruned, quiet, cancel);
  result.versions_dropped += pruned.versions_removed;
  return outcome;
}

}  // namespace

Status make_backup_folder(const BackupRequest& request, FolderLock& lock, Resolved& root,
                          const Cancel& cancel) {
  Status made = lock.make_folders(
      root, (ModeRules().mode_for(*request.from.entry, is_in_a_project(root)) & 0777) | 0700);
  if (!made) STAGE_TRY(refuse_dangling_link(request.destination, request.to, cancel));
  return made;
}

Status back_up(const BackupRequest& request, BackupResult& result, Observer& observer,
               const Cancel& cancel) {
  Acquaintance acquaintance(request.state.folder, request.destination, request.to);
  STAGE_TRY(acquaintance.refuse_if_hidden(request.to));
  if (acquaintance.was_written()) STAGE_TRY(refuse_missing_disk(request.to));
  result.is_begun_anew = acquaintance.is_begun_anew();
  Cancel stop(&cancel);
  Ledger ledger(request.state.folder, request.source.identity() + ':' + request.from.path,
                "backup " + request.destination.identity() + ':' + request.to.path);
  LedgerKeeper keeper(request.state, {&ledger}, observer, stop);
  if (!request.options.dry_run) STAGE_TRY(keeper.lock());
  STAGE_TRY(keeper.load());

  std::optional<FolderLock> own_lock;
  FolderLock& lock = request.held_lock != nullptr
                         ? *request.held_lock
                         : own_lock.emplace(request.destination, kLock, observer, stop);
  Throttle throttle(request.options.bytes_per_second);
  Resolved root = request.to;
  if (request.options.encrypt)
    STAGE_TRY(lock.explain(begin_encrypted(request, lock, root, observer, stop)));
  Sorter<PackedFolder> packed_folders;
  Status outcome = with_reconnects({&request.source, &request.destination}, observer, stop, [&] {
    Store store{request.destination, root};
    StoreWriter writer(store, lock, observer);
    BackupRun run{{request.source, request.destination, observer, throttle, stop},
                  request,
                  result,
                  store,
                  writer,
                  ledger,
                  packed_folders};
    Status status = Attempt(run, acquaintance).back_up();
    root = store.root;
    return status;
  });
  result.packed_folders = summed(packed_folders.finish());
  if (!request.options.dry_run && (outcome || result.snapshot))
    acquaintance.note_written(result.is_begun_anew && !outcome);
  if (!request.options.dry_run && outcome)
    result.sign_of_loss = acquaintance.note_loss(result.standing_loss > 0);
  if (outcome && result.needs_a_prune)
    outcome = prune_after_the_run(request, root, lock, result, observer, stop);
  return keeper.close(lock.explain(outcome));
}

}  // namespace stage::backup
