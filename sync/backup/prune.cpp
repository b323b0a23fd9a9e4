#include "sync/backup/prune.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "sync/backup/plain_files.hpp"
#include "sync/backup/store_writer.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/packing.hpp"
#include "sync/reconnect.hpp"

namespace stage::backup {
namespace {

constexpr std::uint64_t kTarBlock = 512;

std::uint64_t room_for(const Member& member) {
  return kTarBlock + (member.stamp.size + kTarBlock - 1) / kTarBlock * kTarBlock;
}

using MemberKey = std::pair<Digest, std::string_view>;

struct MemberKeyHash {
  std::size_t operator()(const MemberKey& key) const noexcept {
    return DigestHash{}(key.first) ^ std::hash<std::string_view>{}(key.second);
  }
};

struct Rewrite {
  const Pack* pack;
  std::vector<const Member*> live;
  std::uint64_t dead_bytes = 0;
};

class Pruner {
public:
  Pruner(const PruneRequest& request, Store& store, StoreWriter& writer, PruneResult& result,
         const Endpoints& ends)
      : request_(request),
        store_(store),
        manifest_(store.manifest),
        writer_(writer),
        result_(result),
        ends_(ends),
        cancel_(ends.cancel) {}

  Status prune() {
    if (!store_.damaged_manifests.empty()) {
      return Error{ErrorKind::damaged, store_.damaged_manifests[0].cause.message,
                   "nothing was pruned; run a backup first"};
    }
    const bool forgets =
        !request_.retention.forget.empty() || request_.retention.forget_gone_before;
    if (forgets || store_.may_hold_strays()) {
      STAGE_ASSIGN(plain_, store_.scan_plain(ends_.observer, cancel_));
    }
    STAGE_TRY(take_up_killed_run());
    STAGE_ASSIGN(const auto snapshots, store_.summarize(cancel_));
    STAGE_ASSIGN(plain_digests_, identify_plain(store_, plain_, nullptr, ends_));
    const Retained retained = apply_retention(manifest_, snapshots, request_.retention);
    const auto is_forgotten = [this](const Version& version) {
      return request_.retention.forget.covers(version.path, version.kind == Kind::folder);
    };
    if (!request_.retention.forget.empty() &&
        std::none_of(retained.dropped.begin(), retained.dropped.end(), is_forgotten)) {
      ends_.observer.on_note("nothing in the backup matches --forget");
    }
    needed_ = manifest_.digests();
    const std::vector<Rewrite> rewrites = plan_rewrites();
    plan_removals(snapshots, retained);
    if (request_.dry_run) {
      for (const Rewrite& rewrite : rewrites) count(rewrite);
      return {};
    }
    STAGE_TRY(clear_litter());
    // If a manifest stays, so does the data that it names.
    STAGE_ASSIGN(const std::size_t failures, writer_.remove(manifests_, cancel_));
    if (failures > 0) return {};
    if (manifest_.edit != Manifest::Edit::none) {
      STAGE_TRY(writer_.write_manifest(writer_.next_revision(manifest_.id.number), cancel_));
    }
    ends_.observer.on_phase(Phase::finishing, 0, 0);
    // Before any pack is rewritten, which needs room.
    STAGE_TRY(writer_.remove(std::exchange(data_, {}), cancel_));
    STAGE_TRY(rewrite_packs(rewrites));
    STAGE_TRY(writer_.remove(data_, cancel_));
    return remove_forgotten_folders(retained);
  }

private:
  Status take_up_killed_run() {
    if (!store_.may_hold_strays()) return {};
    STAGE_TRY(take_up_strays(store_, plain_, store_.next_number(), ends_));
    if (request_.dry_run) return {};
    STAGE_TRY(writer_.make_own_folders(cancel_));
    if (manifest_.edit != Manifest::Edit::none) {
      manifest_.run.time = wall_clock().seconds;
      manifest_.run.complete = false;
      STAGE_TRY(writer_.write_manifest({store_.next_number()}, cancel_));
    }
    return remove_own_files(store_.place, {store_.at(kUnfinished)}, cancel_);
  }

  Status clear_litter() {
    STAGE_TRY(remove_own_files(store_.place, store_.litter, cancel_));
    return writer_.mend_indexes(cancel_);
  }

  /// Of equal members, as a killed prune leaves them, the one in the smaller pack counts.
  std::vector<Rewrite> plan_rewrites() {
    std::vector<const Pack*> packs;
    for (const Pack& pack : store_.packs) packs.push_back(&pack);
    std::stable_sort(packs.begin(), packs.end(),
                     [](const Pack* a, const Pack* b) { return a->size < b->size; });
    std::unordered_set<MemberKey, MemberKeyHash> seen(needed_.size());
    std::vector<Rewrite> rewrites;
    for (const Pack* pack : packs) {
      Rewrite rewrite{pack};
      std::uint64_t live_bytes = 0;
      bool needed = false;
      for (const Member& member : pack->members) {
        needed |= needed_.contains(member.digest);
        // A damaged member is of no use, but it shows what went wrong, so it alone never causes a
        // rewrite.
        const bool sound = store_.is_sound(*pack, member);
        const bool live = needed_.contains(member.digest) &&
                          (!sound || seen.emplace(member.digest, member.path).second);
        (live ? live_bytes : rewrite.dead_bytes) += room_for(member);
        if (live && sound) rewrite.live.push_back(&member);
      }
      // An altered pack may still hold the only copy of any of its members.
      if (needed && !pack->altered && rewrite.dead_bytes > live_bytes)
        rewrites.push_back(std::move(rewrite));
    }
    return rewrites;
  }

  void plan_removals(const std::vector<SnapshotSummary>& snapshots, const Retained& retained) {
    std::set<SnapshotId> kept;
    for (const SnapshotSummary& snapshot : snapshots) {
      const bool stays = !snapshot.damage && retained.snapshots.contains(snapshot.id.number);
      if (stays) kept.insert(snapshot.id);
      ++(stays ? result_.snapshots_kept : result_.snapshots_removed);
    }
    for (const auto& [id, entry] : store_.manifest_files) {
      if (kept.contains(id)) continue;
      manifests_.push_back(store_.at(join_path(kSnapshots, id.file_name())));
      result_.bytes_freed += entry.stamp.size;
    }
    for (auto& [path, size] : garbage_in(store_, needed_)) {
      data_.push_back(std::move(path));
      result_.bytes_freed += size;
    }
    for (const Version& version : retained.dropped) {
      if (!version.is_file()) continue;
      ++result_.versions_removed;
      ends_.observer.on_effect({.what = Effect::What::remove,
                                .path = version.path,
                                .size = version.stamp.size,
                                .version = version.stamp.mtime});
      const auto plain = plain_digests_.find(version.path);
      if (plain == plain_digests_.end() || plain->second != version.digest ||
          manifest_.has(version))
        continue;
      plain_digests_.erase(plain);
      data_.push_back(store_.at(version.path));
      result_.bytes_freed += version.stamp.size;
    }
  }

  void count(const Rewrite& rewrite) {
    ++result_.packs_rewritten;
    result_.bytes_freed += rewrite.dead_bytes;
  }

  void retire(const Rewrite& rewrite) {
    count(rewrite);
    data_.push_back(store_.at(pack_path(*rewrite.pack)));
    data_.push_back(store_.at(join_path(kPacks, rewrite.pack->name)) += kIndexSuffix);
  }

  Status rewrite_packs(const std::vector<Rewrite>& rewrites) {
    for (const Rewrite& rewrite : rewrites) {
      const Status rewritten = rewrite.live.empty() ? Status{} : write_live_members(rewrite);
      if (ends_the_run(rewritten)) return rewritten.error();
      if (rewritten) {
        retire(rewrite);
      } else {
        ends_.observer.on_problem({Problem::What::failed, pack_path(*rewrite.pack),
                                   rewritten.error().within("it was kept as it is")});
      }
    }
    return {};
  }

  Status write_live_members(const Rewrite& rewrite) {
    Archive archive(store_.place, store_.root.path);
    const std::string tar = store_.at(pack_path(*rewrite.pack));
    std::vector<PackSource> sources;
    for (const Member* member : rewrite.live)
      sources.push_back({*member, archive.add_copy(*member, {tar, member->offset})});
    Status landed;
    Status read;
    PackWriter writer(
        ends_, writer_.style(),
        [&landed](const std::vector<Member>&, const Status& outcome) { landed = outcome; });
    // It keeps its place in the order of names, which is the order in which to extract.
    const std::string& name = rewrite.pack->name;
    writer.open(store_.at(join_path(kPacks, name.substr(0, name.rfind('-') + 1) + random_hex(8))),
                rewrite.pack->size / 2, rewrite.pack->mode | 0600);
    const PackingHooks hooks{[](std::size_t, const Item&) { return true; },
                             [&read](std::size_t, const Error& cause) { read = cause; }};
    STAGE_TRY(pack_in_order(archive, sources, false, writer, hooks, ends_));
    STAGE_TRY(read);
    if (writer.stopped())
      return first_cause(writer.finish(),
                         Error{ErrorKind::no_space, "there is no room to rewrite it"});
    writer.seal();
    STAGE_TRY(writer.finish());
    return ends_.cancel.requested() ? cancelled_error() : landed;
  }

  Status remove_forgotten_folders(const Retained& retained) {
    for (auto version = retained.dropped.rbegin(); version != retained.dropped.rend(); ++version) {
      if (version->kind != Kind::folder || version->path.empty() ||
          manifest_.paths.contains(version->path) || !plain_.listed.contains(version->path))
        continue;
      STAGE_TRY(tidy_up(store_.place, {Change::remove_folder(store_.at(version->path))}, cancel_));
    }
    return {};
  }

  const PruneRequest& request_;
  Store& store_;
  Manifest& manifest_;
  StoreWriter& writer_;
  PruneResult& result_;
  const Endpoints& ends_;
  const Cancel& cancel_;
  Tree plain_;
  ByName<Digest> plain_digests_;
  DigestSet needed_;
  std::vector<std::string> manifests_;
  std::vector<std::string> data_;
};

}  // namespace

Status prune(const PruneRequest& request, PruneResult& result, Observer& observer,
             const Cancel& cancel) {
  Cancel stop(&cancel);
  FolderLock lock(request.place, kLock, stop);
  Throttle throttle(request.bytes_per_second);
  return lock.explain(with_reconnects({&request.place}, observer, stop, [&]() -> Status {
    result = {};
    observer.on_phase(Phase::scanning, 0, 0);
    Store store{request.place, request.root};
    // Locking makes the backup's own folder, which a mistyped path must not get.
    const auto own = apply_one(request.place, Change::inspect(store.at(kOwnFolder)), stop);
    if (own.is(ErrorKind::not_found)) return require_backup(store, request.name);
    if (!request.dry_run) STAGE_TRY(lock.acquire(store.root, observer));
    STAGE_TRY(store.load(observer, stop));
    STAGE_TRY(require_backup(store, request.name));
    StoreWriter writer(store, lock, observer, request.permanent);
    return Pruner(request, store, writer, result,
                  {request.place, request.place, observer, throttle, stop})
        .prune();
  }));
}

}  // namespace stage::backup
