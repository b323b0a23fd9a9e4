#include "sync/backup/carry_out.hpp"

#include <algorithm>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "sync/backup/databases.hpp"
#include "sync/backup/departures.hpp"
#include "sync/backup/repositories.hpp"
#include "sync/backup/reserve.hpp"
#include "sync/backup/send_packs.hpp"
#include "sync/backup/send_plain.hpp"
#include "sync/backup/surplus.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/store/commit.hpp"
#include "sync/store/garbage.hpp"
#include "sync/store/key_files.hpp"
#include "sync/store/plain_files.hpp"
#include "sync/store/strays.hpp"
#include "sync/upkeep/compress_versions.hpp"

namespace stage::backup {
namespace {

/// A snapshot that is partial or damaged must not stay the newest.
bool is_newest_complete(const Store& store) {
  return store.newest_snapshot() != 0 &&
         store.snapshots().at(store.newest_snapshot()).is_complete();
}

Spool<std::string> safe_garbage_in(const Store& store) {
  return has_a_damaged_snapshot(store) ? Spool<std::string>() : garbage_in(store).paths;
}

class Execution {
public:
  Execution(BackupRun& run, const Survey& survey, const std::shared_future<Status>& ready)
      : run_(run),
        survey_(survey),
        ready_(ready),
        store_(run.store),
        plan_(run.plan),
        ends_(run.ends),
        options_(run.request.options) {}

  Status carry_out(const Tree& plain) {
    STAGE_TRY(clear_litter(plain));
    STAGE_ASSIGN(run_.begun_packs,
                 take_up_begun_packs(store_, plan_, run_.request.state, ends_.cancel));
    STAGE_TRY(narrow(survey_.folders_to_narrow));
    const Status sent = plan_.has_work() ? send(plain) : Status{};
    if (lost_the_link(sent)) return sent.error();
    Status concluded = ready_.get();
    if (concluded) concluded = conclude(static_cast<bool>(sent), unstoppable_);
    STAGE_TRY(reserve_.release(unstoppable_));
    for (std::string& path : run_.unfitted.read()) {
      ends_.observer.on_problem({Problem::What::failed,
                                 std::move(path),
                                 {ErrorKind::no_space,
                                  "it did not fit: the destination is out of space or quota (" +
                                      run_.why_out_of_space + ")",
                                  "free some, prune, or use --keep-versions"}});
    }
    STAGE_TRY(first_cause(sent, concluded));
    // Only now, as a new mode changes the stamp by which a file is known while it gives way.
    STAGE_TRY(narrow(survey_.files_to_narrow));
    run_.result.needs_a_prune = foresee_prune(store_, options_).has_value();
    if (drops_versions()) STAGE_TRY(run_.writer.remove(safe_garbage_in(store_), ends_.cancel));
    return compress_what_was_replaced();
  }

private:
  /// That reads and sends them, so a run that has spared the link leaves it to a prune.
  Status compress_what_was_replaced() const {
    if (!options_.compresses_versions || plan_.changes.changed == 0 || run_.out_of_space ||
        stays_there(ends_) || sends_changes_only(ends_) || has_a_damaged_snapshot(store_))
      return {};
    const auto was_just_replaced = [this](const Version& version) {
      return version.last + 1 == run_.rules->moment.snapshot;
    };
    STAGE_TRY(compress_versions(run_.writer, was_just_replaced, ends_));
    return {};
  }

  [[nodiscard]] bool drops_versions() const {
    return options_.keep_versions || run_.may_leave_garbage;
  }

  /// With the lock, every temporary file is ours to remove, but for progress that can be resumed.
  Status clear_litter(const Tree& plain) {
    ByName<Entry> temporaries = plain.temporaries;
    for (const Uploads& uploads : plan_.uploads) {
      for (auto next = uploads.plain.read(); !temporaries.empty() && next.front() != nullptr;
           next.pop()) {
        const std::string& path = next.front()->path;
        const Partial* partial =
            find_named(run_.ledger.folder(parent_of(path)).partials, name_of(path));
        if (partial == nullptr || partial->source != next.front()->entry.stamp) continue;
        const auto found = temporaries.find(resumed_path(path, *partial));
        if (found == temporaries.end() || !partial->is_intact(found->second)) continue;
        run_.resumable[path] = std::make_shared<std::pair<Partial, Entry>>(*partial, found->second);
        temporaries.erase(found);
      }
    }
    std::vector<std::string> litter;
    for (const auto& [path, entry] : temporaries) litter.push_back(store_.at(path));
    return remove_own_files(store_.place, litter, ends_.cancel);
  }

  /// A disk that has no modes refuses, and that is no fault.
  Status narrow(const Spool<Narrowing>& files) const {
    for (Cursor<Narrowing> next = files.read(); next.front() != nullptr;) {
      std::vector<Change> changes;
      for (const auto& [path, seen, mode] : next.take(kPathsAtOnce))
        changes.push_back(Change::set_metadata(store_.at(path), seen, mode));
      STAGE_TRY(tidy_up(store_.place, changes, ends_.cancel));
    }
    return {};
  }

  /// A run that was suspended while it planned may have lost the lock, and would take another's
  /// files for strays. Whatever comes later is safe, as no file is replaced unseen.
  Status begin_writing() {
    STAGE_TRY(ready_.get());
    auto alone =
        std::async(std::launch::async, [this] { return run_.writer.lock.confirm(ends_.cancel); });
    Status marked = mark_unfinished();
    STAGE_TRY(alone.get());
    return marked;
  }

  Status mark_unfinished() {
    STAGE_ASSIGN(const std::string intents, table_bytes(kIntentsFormat, [this](TableWriter& table) {
                   for (const Item& item : plan_.intents.read()) table.add(format_item(item));
                 }));
    const std::string path = store_.table(unfinished_path(run_.rules->moment.snapshot));
    // That run left nothing, or we would have the next number.
    if (store_.inventory.unfinished.contains(run_.rules->moment.snapshot))
      STAGE_TRY(remove_own_files(store_.place, {store_.at(path)}, ends_.cancel));
    const auto written =
        write_whole(store_.place, run_.writer.target_for_names(path), intents, ends_.cancel);
    if (!written)
      return ends_the_run(written) ? written.error()
                                   : written.error().within("cannot write to the backup");
    store_.inventory.unfinished.emplace(run_.rules->moment.snapshot, path);
    return {};
  }

  Status make_way() {
    if (plan_.displacements.empty() && plan_.folders_to_remove.empty()) return {};
    STAGE_TRY(run_.marked.get());
    STAGE_TRY(displace(run_.writer, plan_.displacements, ends_.cancel));
    // In reverse order a folder comes after what it holds. One that stays fails the upload itself.
    for (auto folder = plan_.folders_to_remove.rbegin(); folder != plan_.folders_to_remove.rend();
         ++folder)
      STAGE_TRY(tidy_up(store_.place, {Change::remove_folder(store_.at(*folder))}, ends_.cancel));
    return {};
  }

  Status send(const Tree& plain) {
    for (Transport* place : {&ends_.source, &ends_.destination})
      place->expect_work(plan_.upload_count, plan_.demand.bytes);
    reserving_ = std::async(std::launch::async, [this] {
      reserve_.hold_room_for(survey_.open_paths.size(), ends_.cancel);
    });
    run_.marked = std::async(std::launch::async, [this] { return begin_writing(); });
    Status sent = send_planned();
    if (sent && !run_.stirred_repositories.empty() && !options_.filter.selection &&
        !options_.only_at_risk)
      sent = send_late_objects(plain);
    reserving_.wait();
    STAGE_TRY(first_cause(sent, run_.marked.get()));
    ends_.observer.on_phase(Phase::finishing, 0, 0);
    return {};
  }

  Status send_late_objects(const Tree& plain) {
    stage_snapshot(/*complete=*/false);
    STAGE_ASSIGN(BackupPlan late, plan_late_objects(run_, plain));
    late.changes.added += plan_.changes.added;
    late.changes.changed += plan_.changes.changed;
    late.changes.vanished += plan_.changes.vanished;
    late.obsolete_notes = std::move(plan_.obsolete_notes);
    plan_ = std::move(late);
    return plan_.has_work() ? send_planned() : Status{};
  }

  Status send_planned() {
    ends_.observer.on_phase(Phase::copying, plan_.upload_count, plan_.demand.bytes);
    Status sent = make_way();
    {
      // If one fails, the last commit will say why. One that was stopped halfway would be in that
      // commit's way, and look like another run's.
      const Ticker partials(options_.partial_interval, [this] {
        if (run_.marked.get() && stage_snapshot(/*complete=*/false))
          (void)commit(run_.writer, unstoppable_);
      });
      for (Uploads& uploads : plan_.uploads) {
        if (sent && &uploads == &plan_.uploads[BackupPlan::refs]) hold_back_refs(run_, uploads);
        if (sent) sent = send_packs(run_, uploads.packed);
        if (!uploads.plain.empty()) reserving_.wait();
        if (sent) sent = send_plain(run_, uploads.plain);
      }
    }
    return sent ? settle_databases(run_) : sent;
  }

  /// Adds the changes so far to the catalog, with their snapshot. False if they need none.
  bool stage_snapshot(bool complete, bool is_due = false) {
    std::unique_lock lock(run_.mutex);
    Changes& changes = plan_.changes;
    if (!std::exchange(changes.need_a_snapshot, false) && !is_due) return false;
    Sorter<Version> rows = std::exchange(changes.rows, {});
    const Snapshot snapshot{run_.rules->moment.snapshot,
                            wall_clock().seconds,
                            complete ? Snapshot::State::complete : Snapshot::State::partial,
                            host_name(),
                            run_.request.source_name,
                            changes.added,
                            changes.changed,
                            changes.vanished,
                            complete ? options_.tag : ""};
    lock.unlock();
    for (const Version& folder : std::exchange(plan_.folder_times, {}).read())
      rows.add(folder.key(), folder);
    store_.catalog.add(rows.finish(), {{{snapshot.number, snapshot}}});
    return true;
  }

  Status conclude(bool finished, const Cancel& cancel) {
    if (run_.out_of_space) STAGE_TRY(reserve_.release(cancel));
    const bool complete = finished && run_.unfitted.empty();
    const bool is_due =
        complete && (!options_.tag.empty() || !is_newest_complete(store_) || run_.earlier_source);
    if (!stage_snapshot(complete, is_due) && !plan_.changes.rows.empty())
      store_.catalog.add(plan_.changes.rows.finish());
    if (finished) STAGE_TRY(judge_the_run(run_, survey_, cancel));
    const Surplus surplus =
        drops_versions() && finished ? surplus_in(store_.catalog, options_) : Surplus();
    if (surplus.versions > 0) store_.catalog.add(surplus.rows);
    Status committed =
        needs_commit(store_) ? commit(run_.writer, cancel) : remove_superseded(run_.writer, cancel);
    if (committed.is(ErrorKind::no_space) && reserve_.is_held()) {
      STAGE_TRY(reserve_.release(cancel));
      committed = commit(run_.writer, cancel);
    }
    STAGE_TRY(committed);
    if (store_.newest_snapshot() == run_.rules->moment.snapshot)
      run_.result.snapshot = run_.rules->moment.snapshot;
    run_.result.is_tagged = complete && !options_.tag.empty();
    run_.result.versions_dropped += surplus.versions;
    if (surplus.versions > 0 && !complete)
      ends_.observer.on_note("dropping old versions makes room, so run this again");
    // After an interruption the mark stays: a file may have landed whose answer never came.
    if (!finished || run_.has_left_a_stray) return {};
    std::vector<std::string> leftovers = plan_.obsolete_notes;
    for (const auto& [number, mark] : store_.inventory.unfinished)
      leftovers.push_back(store_.at(mark));
    return reserve_.release(cancel, std::move(leftovers));
  }

  BackupRun& run_;
  const Survey& survey_;
  const std::shared_future<Status>& ready_;
  Store& store_;
  BackupPlan& plan_;
  const Endpoints& ends_;
  const BackupOptions& options_;
  const Cancel unstoppable_;
  Reserve reserve_{run_.writer};
  std::future<void> reserving_;
};

}  // namespace

Status carry_out(BackupRun& run, const Survey& survey, const Tree& plain,
                 const std::shared_future<Status>& ready) {
  return Execution(run, survey, ready).carry_out(plain);
}

bool has_nothing_to_do(const Store& store, const Tree& plain, const BackupPlan& plan,
                       const BackupOptions& options) {
  const Inventory& inventory = store.inventory;
  const auto has_its_index = [](const auto& pack) { return pack.second.index.has_value(); };
  return !plan.has_work() && plan.changes.rows.empty() && plan.obsolete_notes.empty() &&
         options.tag.empty() && is_newest_complete(store) && !needs_commit(store) &&
         store.losses.empty() && inventory.unfinished.empty() && !inventory.copying_after &&
         inventory.litter.empty() && plain.temporaries.empty() &&
         (std::ranges::all_of(inventory.packs, has_its_index) || !store.place.reads_content()) &&
         has_all_key_files(store) && inventory.manifests.size() == store.catalog.layers.size() &&
         !foresee_prune(store, options) &&
         (!options.keep_versions ||
          (surplus_in(store.catalog, options).versions == 0 && safe_garbage_in(store).empty()));
}

}  // namespace stage::backup
