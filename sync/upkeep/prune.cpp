#include "sync/upkeep/prune.hpp"

#include <algorithm>

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/reconnect.hpp"
#include "sync/safety/checks.hpp"
#include "sync/store/commit.hpp"
#include "sync/store/garbage.hpp"
#include "sync/store/strays.hpp"
#include "sync/upkeep/compress_versions.hpp"
#include "sync/upkeep/leavings.hpp"
#include "sync/upkeep/repack.hpp"

namespace stage::backup {
namespace {

class Pruner {
public:
  Pruner(const PruneRequest& request, FolderLock& lock, PruneResult& result, const Endpoints& ends)
      : request_(request),
        store_{request.backup.place, request.backup.root},
        writer_(store_, lock, ends.observer, request.permanent),
        result_(result),
        ends_(ends),
        cancel_(ends.cancel) {}

  /// Just after make_room(), all of that room may be needed for the manifest, so the lock comes
  /// later.
  Status prune(bool locks_first) {
    locks_first &= !request_.dry_run;
    if (locks_first) STAGE_TRY(writer_.lock.acquire(store_.root));
    STAGE_ASSIGN(const std::int64_t now,
                 request_.dry_run ? wall_clock().seconds : time_by_both_clocks(locks_first));
    STAGE_TRY(plan(now));
    if (request_.dry_run) {
      report_dropped();
      result_.bytes_freed += garbage_.bytes + bytes_of(leavings_.files);
      for (const PackId pack : packs_to_rewrite()) count_rewritten(pack);
      return {};
    }
    STAGE_TRY(writer_.make_own_folders(cancel_));
    STAGE_TRY(writer_.tidy(cancel_));
    // By way of versions, where they are still found if we are killed, and are garbage if not.
    STAGE_TRY(displace(writer_, leavings_.files, cancel_));
    if (!leavings_.files.empty()) garbage_ = garbage_in(store_);
    STAGE_TRY(needs_commit(store_) ? commit(writer_, cancel_)
                                   : remove_superseded(writer_, cancel_));
    is_committed = true;
    if (!locks_first) STAGE_TRY(writer_.lock.acquire(store_.root));
    report_dropped();
    STAGE_TRY(remove_harmful_marks());
    ends_.observer.on_phase(Phase::finishing, 0, 0);
    // Those that could not be removed may hold forgotten names, and are reported this time.
    add_manifests_to_garbage([this](std::uint32_t serial, const std::string& path) {
      return Checks::superseded_manifest(store_, serial, path).has_value();
    });
    // Before any pack is rewritten, which needs room.
    STAGE_TRY(writer_.remove(garbage_.paths, cancel_));
    result_.bytes_freed += garbage_.bytes;
    for (const std::string& folder : leavings_.folders)
      STAGE_TRY(tidy_up(store_.place, {Change::remove_folder(store_.at(folder))}, cancel_));
    STAGE_TRY(repack(
        writer_, packs_to_rewrite(), [this](PackId pack) { count_rewritten(pack); }, ends_));
    if (request_.compresses_versions) {
      STAGE_ASSIGN(const std::uint64_t freed,
                   compress_versions(
                       writer_, [](const Version&) { return true; }, ends_));
      result_.bytes_freed += freed;
    }
    result_.standing = standing_of(store_);
    return store_.catalog.layers.empty() ? Status{} : add_missing_spare(writer_, cancel_);
  }

  /// Where there is no room for the lock or the manifest, the data goes first. If we are then
  /// killed, the snapshots that were to go are still listed, and lack files until the prune is run
  /// again.
  Status make_room() {
    // Without a lock made just now, the folder's time is that of its last change, which is safe.
    STAGE_ASSIGN(const std::int64_t now, time_by_both_clocks(/*is_locked=*/false));
    STAGE_TRY(plan(now));
    for (const Displacement& file : leavings_.files.read()) garbage_.paths.add(file.path);
    for (const std::string& path : store_.inventory.litter) garbage_.paths.add(path);
    // A spare can be done without for a moment, and in version 1 a manifest is just one snapshot.
    add_manifests_to_garbage([this](std::uint32_t serial, const std::string& path) {
      if (store_.is_version_1)
        return !retained_.annals.snapshots.contains(serial) &&
               serial < store_.inventory.manifests.rbegin()->first;
      return is_within(path, kSpares) && !store_.flaws.contains(serial);
    });
    result_.bytes_freed += garbage_.bytes + bytes_of(leavings_.files);
    return writer_.remove(garbage_.paths, cancel_);
  }

  bool is_committed = false;

private:
  /// A clock that is ahead would age every loss. Making the lock has just set its folder's time.
  Result<std::int64_t> time_by_both_clocks(bool is_locked) const {
    const std::int64_t ours = wall_clock().seconds;
    if (!store_.place.capabilities().times_folders) return ours;
    STAGE_ASSIGN(const Outcome folder,
                 apply_one(store_.place, Change::inspect(store_.at(kOwnFolder)), cancel_));
    const std::int64_t theirs = folder.entry.stamp.mtime.seconds;
    if (ours - theirs < kDay) return ours;
    if (is_locked)
      ends_.observer.on_note("this machine's clock is ahead of the backup's, so ages count from " +
                             local_text(theirs));
    return theirs;
  }

  Status load() {
    STAGE_TRY(store_.load(Depth::all_snapshots, cancel_));
    STAGE_TRY(require_backup(store_, request_.backup.shown));
    STAGE_TRY(refuse_unfinished_copy(store_));
    constexpr const char* kBackUpFirst = "nothing was pruned; run a backup first";
    if (!store_.losses.empty()) {
      const Problem& loss = store_.losses.begin()->second;
      return loss.cause.within(loss.path).with_hint(kBackUpFirst);
    }
    report_lost_manifests(store_, ends_.observer);
    STAGE_TRY(take_up_strays(store_, Purpose::writing, nullptr, ends_));
    before_ = store_.snapshots();
    if (!before_.empty() && before_.rbegin()->second.state == Snapshot::State::damaged)
      return Error{ErrorKind::damaged, "the newest snapshot is damaged", kBackUpFirst};
    for (const std::string& tag : request_.retention.untag) {
      if (std::ranges::none_of(before_,
                               [&tag](const auto& snapshot) { return snapshot.second.tag == tag; }))
        return usage_error("no snapshot has the tag " + printable(tag),
                           "stage snapshots lists them");
    }
    return {};
  }

  /// Leaves the catalog as it is to be.
  Status plan(std::int64_t now) {
    STAGE_TRY(load());
    retained_ = apply_retention(store_.catalog, request_.retention, now);
    for (const std::string& glob : retained_.unmatched)
      ends_.observer.on_note("no snapshot has anything that matches " + printable(glob));
    STAGE_ASSIGN(leavings_, find_leavings(store_, retained_, ends_));
    result_.snapshots_kept = retained_.annals.snapshots.size();
    result_.snapshots_removed = before_.size() - result_.snapshots_kept;
    result_.files_retired = retained_.files_retired;
    result_.has_a_standing_loss = retained_.has_a_standing_loss;
    if (result_.snapshots_removed > 0 || !retained_.dropped.empty() || retained_.has_retired ||
        !request_.retention.untag.empty()) {
      store_.catalog = {};
      store_.catalog.add(retained_.kept, retained_.annals);
    }
    garbage_ = garbage_in(store_);
    const auto is_needed = [this](PackId id) { return garbage_.needed_of_packs.contains(id); };
    if (std::ranges::none_of(leavings_.packs, is_needed)) return {};
    return store_.place.require_content("erasing a packed file", cancel_);
  }

  void add_manifests_to_garbage(
      const std::function<bool(std::uint32_t, const std::string&)>& goes) {
    for (const auto& [serial, files] : store_.inventory.manifests) {
      for (const auto& [path, entry] : files) {
        if (goes(serial, path)) garbage_.paths.add(path);
      }
    }
  }

  void report_dropped() const {
    for (const auto& [version, with_its_content, is_erased] : retained_.dropped.read()) {
      if (!with_its_content) continue;
      ++result_.versions_removed;
      ends_.observer.on_effect({.what = Effect::What::remove,
                                .path = version.path,
                                .size = version.stamp.size,
                                .version = version.stamp.mtime});
    }
  }

  static std::uint64_t bytes_of(const Spool<Displacement>& files) {
    std::uint64_t bytes = 0;
    for (const Displacement& file : files.read()) bytes += file.entry.stamp.size;
    return bytes;
  }

  /// A mark stays for the next backup to remove, as its run may only be suspended and do more yet.
  /// But it must not bring back what is forgotten, and version 1's vouches for too much.
  Status remove_harmful_marks() const {
    const bool forgets =
        !request_.retention.forget.empty() || request_.retention.forget_gone_before;
    std::vector<std::string> marks;
    for (const auto& [number, path] : store_.inventory.unfinished) {
      if (forgets || number == 0) marks.push_back(store_.at(path));
    }
    return remove_own_files(store_.place, marks, cancel_);
  }

  [[nodiscard]] std::uint64_t dead_bytes_in(PackId pack) const {
    constexpr std::uint64_t kEndOfATar = 1024;
    const auto shape = store_.place.shape_of(pack);
    const std::uint64_t size = shape ? shape->plain_size() : store_.inventory.packs.at(pack).size();
    return size - std::min(size, garbage_.needed_of_packs.at(pack) + kEndOfATar);
  }

  [[nodiscard]] std::set<PackId> packs_to_rewrite() const {
    std::set<PackId> packs;
    for (const auto& [id, needed] : garbage_.needed_of_packs) {
      const auto pack = store_.inventory.packs.find(id);
      if (pack != store_.inventory.packs.end() &&
          (leavings_.packs.contains(id) ||
           (!pack->second.tar.altered && dead_bytes_in(id) > needed)))
        packs.insert(id);
    }
    if (store_.place.reads_content()) return packs;
    for (const PackId pack : packs) result_.bytes_behind_the_key += freed_by_rewriting(pack);
    return {};
  }

  /// If what is dead has shrunk as much as the rest.
  [[nodiscard]] std::uint64_t freed_by_rewriting(PackId pack) const {
    const auto shape = store_.place.shape_of(pack);
    if (!shape) return dead_bytes_in(pack);
    return static_cast<std::uint64_t>(static_cast<double>(dead_bytes_in(pack)) /
                                      static_cast<double>(shape->plain_size()) *
                                      static_cast<double>(store_.inventory.packs.at(pack).size()));
  }

  void count_rewritten(PackId pack) const {
    ++result_.packs_rewritten;
    result_.bytes_freed += freed_by_rewriting(pack);
  }

  const PruneRequest& request_;
  Store store_;
  const StoreWriter writer_;
  PruneResult& result_;
  const Endpoints& ends_;
  const Cancel& cancel_;
  Snapshots before_;
  Retained retained_;
  Leavings leavings_;
  Garbage garbage_;
};

}  // namespace

Status prune(const PruneRequest& request, PruneResult& result, Observer& observer,
             const Cancel& cancel) {
  Vault& place = request.backup.place;
  Cancel stop(&cancel);
  std::optional<FolderLock> own_lock;
  FolderLock& lock = request.held_lock != nullptr ? *request.held_lock
                                                  : own_lock.emplace(place, kLock, observer, stop);
  Throttle throttle(request.bytes_per_second);
  const Endpoints ends{place, place, observer, throttle, stop};
  return lock.explain(with_reconnects({&place}, observer, stop, [&]() -> Status {
    result = {};
    observer.on_phase(Phase::scanning, 0, 0);
    // Locking makes the backup's own folder, which a mistyped path must not get.
    const Store unread{place, request.backup.root};
    if (apply_one(place, Change::inspect(unread.at(kOwnFolder)), stop).is(ErrorKind::not_found))
      return require_backup(unread, request.backup.shown);
    STAGE_TRY(place.unlock(stop));
    {
      Pruner first(request, lock, result, ends);
      Status outcome = first.prune(/*locks_first=*/true);
      if (!outcome.is(ErrorKind::no_space) || first.is_committed) return outcome;
    }
    STAGE_TRY(Pruner(request, lock, result, ends).make_room());
    Pruner second(request, lock, result, ends);
    Status outcome = second.prune(/*locks_first=*/false);
    if (!outcome.is(ErrorKind::no_space) || second.is_committed) return outcome;
    return outcome.error().with_hint(
        "whatever this prune could delete has gone, but that was too little; free more, and run "
        "this again");
  }));
}

}  // namespace stage::backup
