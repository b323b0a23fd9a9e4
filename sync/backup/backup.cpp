#include "sync/backup/backup.hpp"

#include <algorithm>

#include "base/background.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "sync/backup/acls.hpp"
#include "sync/backup/backup_run.hpp"
#include "sync/backup/displace.hpp"
#include "sync/backup/glance.hpp"
#include "sync/backup/plain_files.hpp"
#include "sync/backup/send_packs.hpp"
#include "sync/backup/send_plain.hpp"
#include "sync/copy/fingerprints.hpp"
#include "sync/copy/temporary_names.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/reconnect.hpp"
#include "sync/scan/walk.hpp"

namespace stage::backup {
namespace {

/// More than a manifest's row takes, compressed.
constexpr std::size_t kReserveForEachPath = 48;
constexpr std::size_t kLeastReserve = 16 * kKiB;

/// One attempt at a backup, over one link.
class Attempt {
public:
  explicit Attempt(BackupRun& run)
      : run_(run),
        store_(run.store),
        manifest_(run.store.manifest),
        ends_(run.ends),
        options_(run.request.options) {}

  Status back_up() {
    STAGE_ASSIGN(const bool up_to_date, look_at_both_sides());
    if (up_to_date) return {};
    STAGE_TRY(refuse_writing_into_another_backup(store_, run_.survey));
    STAGE_TRY(take_up_killed_run());
    STAGE_TRY(identify_files());
    run_.plan = plan_backup(store_, run_.survey, ends_.source.capabilities(), options_);
    note_all_but_uploads(run_);
    if (options_.dry_run) {
      for (const Upload& upload : run_.plan.uploads)
        ends_.observer.on_effect(effect_for(upload, upload.entry->stamp.size));
      return {};
    }
    STAGE_TRY(own_folders_.get());
    if (const Status fits = options_.admit ? options_.admit(run_.plan.demand()) : Status{}; !fits)
      ends_.observer.on_note(fits.error().message + "; what fits is sent");
    STAGE_TRY(clear_litter());
    const Status sent = run_.plan.has_work() ? send() : Status{};
    if (lost_the_link(sent)) return sent.error();
    if (const Status& locked = locked_.get(); !locked) {
      if (!reserve_.empty()) (void)remove_own_files(store_.place, {reserve_}, ends_.cancel);
      return locked;
    }
    note_moves(run_);
    // Even an interrupted run says what it has sent, if it is given the time.
    const Cancel unstoppable;
    return first_cause(sent, conclude(static_cast<bool>(sent), unstoppable));
  }

private:
  /// Whether a glance has shown that there is nothing to do.
  Result<bool> look_at_both_sides() {
    ends_.observer.on_phase(Phase::scanning, 0, 0);
    const BackupRequest& request = run_.request;
    Cancel stop(&ends_.cancel);
    auto scanning = std::async(std::launch::async, [&] {
      const auto on_bytes = [&](std::uint64_t bytes) {
        // All of a first backup is to be sent, so more logins can start at once.
        if (!request.to.entry && !options_.dry_run) ends_.destination.expect_work(0, bytes);
      };
      return scan_tree(ends_.source, request.from.path, *request.from.entry, options_.filter,
                       ends_.observer, stop, on_bytes);
    });
    Glance glance;
    Status read = options_.dry_run ? Status{} : glance.take(store_.place, store_.root, ends_);
    if (read && !glance.was_taken()) read = read_backup();
    if (!read) stop.request();
    auto source = scanning.get();
    listed_ = Steady::now();
    STAGE_TRY(read);
    STAGE_ASSIGN(run_.survey.source, std::move(source));
    if (options_.only_at_risk) keep_only_at_risk(run_.survey.source, options_);
    leave_out_acl_masks(run_.survey.source, run_.request.from.path, store_.manifest, ends_);
    if (!glance.was_taken()) return false;
    if (glance.shows_up_to_date(run_.survey.source, options_, ends_)) return true;
    glance.discard();
    STAGE_TRY(read_backup());
    return false;
  }

  Status identify_files() {
    Survey& survey = run_.survey;
    Settling settling;
    for (const auto& [path, entry] : survey.source.entries) {
      if (entry.kind == Kind::file && !options_.dry_run) settling.note(entry);
    }
    STAGE_TRY(settling.wait(listed_, ends_.cancel));
    STAGE_ASSIGN(survey.source_digests,
                 recognise_copies(store_, survey.plain, run_.request.from.path, survey.source,
                                  options_.filter.reads_through_links(), ends_));
    STAGE_ASSIGN(survey.plain_digests, identify_plain(store_, survey.plain, &survey.source, ends_,
                                                      survey.source_digests));
    STAGE_ASSIGN(ByName<Digest> hashed,
                 hash_files(ends_.source, run_.request.from.path, survey.source,
                            files_to_hash(store_, survey, ends_.source.capabilities()),
                            options_.filter.reads_through_links(), ends_));
    survey.source_digests.merge(hashed);
    return {};
  }

  Status read_backup() {
    if (options_.dry_run) return read_contents();
    const bool is_new = !store_.root.entry;
    if (is_new) STAGE_TRY(run_.lock.make_folders(store_.root));
    locked_ = std::async(std::launch::async,
                         [this] { return run_.lock.acquire(store_.root, ends_.observer); });
    // A new backup has nothing to read, so its first pack is on its way before the lock is ours.
    // Nothing is published without it, and nothing over another run's files. Where writes are
    // limited, none is spent on a pack that may be thrown away.
    if (!is_new || store_.place.capabilities().writes_per_second) {
      STAGE_TRY(locked_.get());
      STAGE_TRY(read_contents());
      STAGE_TRY(run_.writer.mend_indexes(ends_.cancel));
    }
    // Made while the plan is.
    own_folders_ = std::async(std::launch::async,
                              [this] { return run_.writer.make_own_folders(ends_.cancel); });
    return {};
  }

  Status read_contents() {
    auto plain = std::async(std::launch::async,
                            [this] { return store_.scan_plain(ends_.observer, ends_.cancel); });
    STAGE_TRY(store_.load(ends_.observer, ends_.cancel));
    for (const Problem& damage : store_.damaged_manifests)
      ends_.observer.on_note(damage.cause.message + ", so this run builds on the one before");
    STAGE_ASSIGN(run_.survey.plain, plain.get());
    return {};
  }

  Status take_up_killed_run() {
    stored_run_ = manifest_.run;
    if (!stored_run_.source.empty() &&
        path_of_end(stored_run_.source) != path_of_end(run_.request.source_name)) {
      ends_.observer.on_note("the last snapshot was of another folder, " +
                             printable(stored_run_.source));
    }
    if (store_.may_hold_strays()) {
      STAGE_TRY(take_up_strays(store_, run_.survey.plain, store_.next_number(), ends_));
      if (manifest_.edit == Manifest::Edit::tree && !options_.dry_run)
        STAGE_TRY(write(store_.next_number(), false, ends_.cancel));
    }
    run_.number = store_.next_number();
    manifest_.run.added = manifest_.run.changed = manifest_.run.vanished = 0;
    return {};
  }

  /// With the lock, every temporary file is ours to remove, but for progress that can be resumed.
  Status clear_litter() {
    ByName<Entry> temporaries = run_.survey.plain.temporaries;
    for (const Upload& upload : run_.plan.uploads) {
      const Partial* partial =
          find_named(run_.ledger.folder(parent_of(upload.path)).partials, name_of(upload.path));
      if (partial == nullptr || partial->source != upload.entry->stamp) continue;
      const auto found = temporaries.find(resumed_path(upload.path, *partial));
      if (found == temporaries.end() || !partial->is_intact(found->second)) continue;
      run_.resumable[upload.path] =
          std::make_shared<std::pair<Partial, Entry>>(*partial, found->second);
      temporaries.erase(found);
    }
    std::vector<std::string> litter = store_.litter;
    for (const auto& [path, entry] : temporaries) litter.push_back(store_.at(path));
    return remove_own_files(store_.place, litter, ends_.cancel);
  }

  Status mark_unfinished() {
    STAGE_TRY(locked_.get());
    if (store_.unfinished) return {};
    const auto written =
        write_whole(store_.place, run_.writer.style().target(store_.at(kUnfinished)),
                    "stage-unfinished\t1\n", ends_.cancel);
    if (written) store_.unfinished = written->entry;
    if (written || written.is(ErrorKind::changed)) return {};
    return ends_the_run(written) ? written.error()
                                 : written.error().within("cannot write to the backup");
  }

  /// Holds the manifest's room, should the destination fill. Its name is a temporary one, so the
  /// next run clears it away if we cannot.
  void reserve_room(std::size_t paths) {
    WriteTarget target = run_.writer.style().target(
        temporary_beside(store_.at(kUnfinished), run_.writer.style().writer));
    target.durable = false;
    reserve_ = target.path;
    // Random, so that a file system that compresses sets it all aside too.
    (void)write_whole(store_.place, target,
                      secure_random(kLeastReserve + paths * kReserveForEachPath), ends_.cancel);
  }

  Status send() {
    std::uint64_t bytes = 0;
    for (const Upload& upload : run_.plan.uploads) bytes += upload.entry->stamp.size;
    ends_.source.expect_work(run_.plan.uploads.size(), bytes);
    ends_.destination.expect_work(run_.plan.uploads.size(), bytes);
    ends_.observer.on_phase(Phase::copying, run_.plan.uploads.size(), bytes);
    auto reserving = std::async(
        std::launch::async,
        [this, paths = manifest_.paths.size() + run_.plan.uploads.size()] { reserve_room(paths); });
    run_.marked = std::async(std::launch::async, [this] { return mark_unfinished(); });

    Status sent = displace(run_);
    {
      const Ticker partials(options_.partial_interval, [this] { write_partial(); });
      for (const bool at_risk_only : {true, false}) {
        run_.at_risk_only = at_risk_only;
        if (sent) sent = send_packs(run_);
        if (!at_risk_only || !run_.unsent(false).empty()) reserving.wait();
        if (sent) sent = send_plain(run_);
      }
    }
    STAGE_TRY(first_cause(sent, run_.marked.get()));
    for (Upload& upload : run_.plan.uploads) {
      if (upload.done) continue;
      run_.fail(upload, Problem::What::failed,
                {ErrorKind::no_space,
                 "it did not fit: the destination is out of space or quota (" +
                     run_.why_out_of_space + ")",
                 "free some, prune, or use --keep-versions"});
    }
    ends_.observer.on_phase(Phase::finishing, 0, 0);
    return {};
  }

  void describe_run(bool complete) {
    RunInfo& info = manifest_.run;
    info = {wall_clock().seconds, complete,     host_name(),  run_.request.source_name,
            info.added,           info.changed, info.vanished};
  }

  Status write(std::uint32_t number, bool complete, const Cancel& cancel) {
    STAGE_TRY(locked_.get());
    STAGE_TRY(own_folders_.get());
    describe_run(complete);
    STAGE_TRY(run_.writer.write_manifest(run_.writer.next_revision(number), cancel));
    run_.result.snapshot = number;
    return {};
  }

  /// The senders go on while it is uploaded. If it fails, the last manifest will say why.
  void write_partial() {
    if (!locked_.get() || !own_folders_.get()) return;
    std::unique_lock lock(run_.mutex);
    if (manifest_.edit != Manifest::Edit::tree) return;
    describe_run(/*complete=*/false);
    const auto bytes = manifest_.bytes();
    manifest_.edit = Manifest::Edit::none;
    lock.unlock();
    const bool written = bytes && run_.writer.publish_manifest(
                                      run_.writer.next_revision(run_.number), *bytes, ends_.cancel);
    lock.lock();
    if (written) {
      run_.result.snapshot = run_.number;
    } else {
      manifest_.note(Manifest::Edit::tree);
    }
  }

  Status conclude(bool finished, const Cancel& cancel) {
    std::vector<std::string> leftovers;
    if (!reserve_.empty()) leftovers.push_back(reserve_);
    if (run_.out_of_space) STAGE_TRY(remove_own_files(store_.place, leftovers, cancel));
    const std::uint64_t dropped =
        options_.keep_versions && finished ? manifest_.keep_versions(*options_.keep_versions) : 0;
    const bool complete = finished && !run_.out_of_space;
    const bool begun = manifest_.id.number == run_.number;
    // A partial snapshot, or a damaged one, must not stay the newest.
    const bool supersedes =
        complete && (!manifest_.run.complete || !store_.damaged_manifests.empty());
    // A pack bears its snapshot's number, even if it only repairs an earlier one.
    if (manifest_.edit == Manifest::Edit::tree || begun || supersedes ||
        run_.result.packs_written > 0) {
      STAGE_TRY(write(run_.number, complete, cancel));
    } else if (manifest_.edit == Manifest::Edit::stamps) {
      manifest_.run = stored_run_;
      STAGE_TRY(run_.writer.write_manifest(run_.writer.next_revision(manifest_.id.number), cancel));
    }
    // After an interruption the mark stays: a file may have landed whose answer never came.
    if (finished && store_.unfinished) leftovers.push_back(store_.at(kUnfinished));
    STAGE_TRY(remove_own_files(store_.place, leftovers, cancel));
    if (!finished) return {};
    run_.result.versions_dropped += dropped;
    if (dropped > 0 && run_.out_of_space)
      ends_.observer.on_note("dropping old versions makes room, so run this again");
    if (options_.keep_versions) STAGE_TRY(run_.writer.collect_garbage(ends_.cancel));
    return {};
  }

  BackupRun& run_;
  Store& store_;
  Manifest& manifest_;
  const Endpoints& ends_;
  const BackupOptions& options_;
  Steady::time_point listed_;
  RunInfo stored_run_;
  std::string reserve_;
  std::shared_future<Status> locked_;
  std::shared_future<Status> own_folders_;
};

/// Backing a backup up into a folder of other files is most likely a restore with the wrong verb.
Status refuse_swapped_places(const BackupRequest& request, const Cancel& cancel) {
  const auto is_backup = [&cancel](Transport& place, const Resolved& root) {
    return static_cast<bool>(
        apply_one(place, Change::inspect(join_path(root.path, kSnapshots)), cancel));
  };
  if (!request.to.entry || !is_backup(request.source, request.from) ||
      is_backup(request.destination, request.to))
    return {};
  STAGE_ASSIGN(const auto listing, list_folder(request.destination, request.to.path, cancel));
  const auto is_ours = [](const Entry& entry) { return entry.name == kOwnFolder; };
  if (listing && std::ranges::all_of(*listing, is_ours)) return {};
  return Error{ErrorKind::guard,
               printable(request.from.path) + " is a backup, and " + printable(request.to.path) +
                   " has files but is not one",
               "did you mean stage restore? To back up a backup, name a new folder"};
}

}  // namespace

Status back_up(const BackupRequest& request, BackupResult& result, Observer& observer,
               const Cancel& cancel) {
  STAGE_TRY(refuse_swapped_places(request, cancel));
  Cancel stop(&cancel);
  Ledger ledger(request.state.folder, request.source.identity() + ':' + request.from.path,
                "backup " + request.destination.identity() + ':' + request.to.path);
  LedgerKeeper keeper(request.state, {&ledger}, observer, stop);
  if (!request.options.dry_run) STAGE_TRY(keeper.lock());
  STAGE_TRY(keeper.load());

  std::future<void> freeing;
  FolderLock lock(request.destination, kLock, stop);
  Throttle throttle(request.options.bytes_per_second);
  Resolved root = request.to;
  const Status outcome =
      with_reconnects({&request.source, &request.destination}, observer, stop, [&] {
        result.gone.clear();
        result.moved_to.clear();
        Store store{request.destination, root};
        StoreWriter writer(store, lock, observer);
        BackupRun run{{request.source, request.destination, observer, throttle, stop},
                      request,
                      result,
                      lock,
                      store,
                      writer,
                      ledger};
        Status status = Attempt(run).back_up();
        root = store.root;
        freeing = free_in_background(
            std::tuple(std::move(run.plan), std::move(run.survey), std::move(store.manifest)));
        return status;
      });
  return keeper.close(lock.explain(outcome));
}

}  // namespace stage::backup
