#include "sync/store/store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/keys/unlock.hpp"
#include "sync/scan/walk.hpp"
#include "sync/store/traces.hpp"
#include "sync/store/version1.hpp"

namespace stage::backup {
namespace {

constexpr int kMostLoads = 5;

struct ManifestFile {
  std::uint32_t serial;
  /// What a later manifest says that its id is.
  std::optional<std::uint64_t> id;
  Manifest manifest;
  Status outcome = cancelled_error();
  int version = 0;
};

class ChainReader {
public:
  ChainReader(Store& store, Depth depth, const Cancel& cancel)
      : store_(store), depth_(depth), cancel_(cancel) {}

  /// The newest manifest that can be read, and those that it builds on.
  Status read() {
    const Inventory& inventory = store_.inventory;
    for (auto next = inventory.manifests.rbegin(); next != inventory.manifests.rend(); ++next) {
      const auto& [serial, files] = *next;
      if (serial > inventory.copying_after.value_or(serial)) continue;
      std::vector<ManifestFile> head{{serial}};
      const bool is_old = !store_.place.is_encrypted() && has_revisions(files);
      if (!is_old) STAGE_TRY(read_files(head, kManifests));
      if (is_old || (head[0].version == 1 && !store_.place.is_encrypted())) {
        store_.is_version_1 = true;
        return read_version_1(store_, serial, depth_, cancel_);
      }
      STAGE_TRY(fall_back_on_spares(head));
      if (head[0].outcome) return read_bases_of(std::move(head[0].manifest));
    }
    return {};
  }

private:
  Status read_bases_of(Manifest head) {
    std::vector<ManifestFile> bases;
    for (const auto& [serial, id] : head.bases) bases.push_back({serial, id});
    STAGE_TRY(read_files(bases, kManifests));
    STAGE_TRY(fall_back_on_spares(bases));
    for (ManifestFile& base : bases) {
      if (base.outcome) store_.catalog.layers.push_back(std::move(base.manifest));
    }
    store_.catalog.layers.push_back(std::move(head));
    return {};
  }

  Status fall_back_on_spares(std::vector<ManifestFile>& files) {
    for (ManifestFile& file : files) {
      if (file.outcome) continue;
      Problem problem =
          unusable_manifest(store_.table(manifest_path(file.serial)), file.outcome.error());
      std::vector<ManifestFile> spare{{file.serial, file.id}};
      STAGE_TRY(read_files(spare, kSpares));
      file = std::move(spare[0]);
      problem.cause.hint =
          file.outcome ? "its spare was read instead, and the next backup writes it again"
                       : "so is its spare. Files that only it named may lie under their own "
                         "names; the next backup sends what the source still has";
      (file.outcome ? store_.flaws : store_.losses).emplace(file.serial, std::move(problem));
    }
    return {};
  }

  /// By name, as a listing is no proof that one is missing.
  Status read_files(std::vector<ManifestFile>& files, std::string_view folder) {
    std::vector<TableFile> tables;
    for (ManifestFile& file : files) {
      const std::string path = store_.table(manifest_path(file.serial, folder));
      const auto listed = store_.inventory.manifests.find(file.serial);
      const Entry* entry =
          listed == store_.inventory.manifests.end() ? nullptr : find_named(listed->second, path);
      tables.push_back(
          {store_.at(path), entry == nullptr ? Entry() : *entry, file.manifest.row_taker()});
    }
    STAGE_TRY(read_tables(store_.place, kManifestFormat, tables, cancel_));
    for (std::size_t i = 0; i < files.size(); ++i) {
      const Status& read = tables[i].outcome;
      // One that we only cannot reach just now must not be built over.
      if (!read && !read.is(ErrorKind::damaged) && !read.is(ErrorKind::not_found))
        return read.error().within("cannot read " + printable(tables[i].path));
      files[i].version = tables[i].version;
      files[i].outcome = read ? identify(files[i]) : read;
      for (const auto& [pack, shape] : std::exchange(files[i].manifest.shapes, {})) {
        if (files[i].outcome) store_.place.learn(pack, shape);
      }
    }
    return {};
  }

  static Status identify(ManifestFile& file) {
    Manifest& manifest = file.manifest;
    const Lineage& lineage = manifest.annals.lineage;
    manifest.serial = file.serial;
    if (!lineage.empty() && lineage.rbegin()->first == file.serial &&
        lineage.rbegin()->second == file.id.value_or(lineage.rbegin()->second) &&
        manifest.bases.lower_bound(file.serial) == manifest.bases.end())
      return {};
    return Error{ErrorKind::damaged, "it is not the one that was written under this name"};
  }

  Store& store_;
  const Depth depth_;
  const Cancel& cancel_;
};

Status notice_a_lost_run(Store& store, const Cancel& cancel) {
  STAGE_ASSIGN(const bool is_lost,
               store.losses.empty() ? has_traces_of_a_lost_run(store, cancel) : false);
  if (!is_lost) return {};
  store.losses.emplace(
      store.inventory.next_serial(),
      Problem{Problem::What::damaged,
              std::string(kManifests),
              {ErrorKind::damaged,
               "the newest manifest is lost: the backup has later files than the others name",
               "those under their own names are still there; the next backup sends what the source "
               "still has"}});
  return {};
}

/// Whoever holds the store can put an earlier state back, with every MAC right.
Status refuse_a_rollback(const Store& store, const std::optional<Pin>& seen) {
  if (!store.place.is_encrypted()) return {};
  const Lineage lineage = store.catalog.annals().lineage;
  const std::uint32_t newest = lineage.empty() ? 0 : lineage.rbegin()->first;
  const bool is_known = seen && seen->backup_id == store.place.keys()->job.id;
  if (is_known && (newest < seen->serial || (lineage.contains(seen->serial) &&
                                             lineage.at(seen->serial) != seen->manifest_id)))
    return not_as_pinned(
        store.place.shown(),
        fmt::format("was rolled back or damaged: it lacks {} as this machine has seen it",
                    store.table(manifest_path(seen->serial))));
  if (newest > (is_known ? seen->serial : 0)) (void)store.place.set_pin(lineage);
  return {};
}

std::set<std::uint32_t> weak_manifests_of(const Store& store) {
  std::set<std::uint32_t> weak;
  for (const Manifest& layer : store.catalog.layers) {
    const auto files = store.inventory.manifests.find(layer.serial);
    const std::string spare = store.table(manifest_path(layer.serial, kSpares));
    const bool has_spare = files != store.inventory.manifests.end() &&
                           files->second.contains(spare) &&
                           !store.inventory.damage_notes.contains(damage_note_path(spare, {}));
    if (layer.serial != 0 && (!has_spare || store.flaws.contains(layer.serial)))
      weak.insert(layer.serial);
  }
  return weak;
}

}  // namespace

Status Store::load(Depth depth, const Cancel& cancel) {
  if (reads_everything) place.expect_work(kFilesInATree, 0);
  for (int loads = 1;; ++loads) {
    catalog = {};
    flaws.clear();
    losses.clear();
    is_version_1 = false;
    // First, as another run of this machine may get further meanwhile.
    STAGE_ASSIGN(const std::optional<Pin> seen, place.pin());
    STAGE_ASSIGN(inventory, Inventory::take(place, root.path, cancel));
    STAGE_TRY(place.unlock(inventory.looks_encrypted, cancel));
    if (place.is_encrypted()) inventory.versions = {};
    std::uint64_t packed_bytes = 0;
    for (const auto& [id, pack] : inventory.packs) packed_bytes += pack.size();
    if (reads_everything) place.expect_work(kFilesInATree, packed_bytes);
    STAGE_TRY(ChainReader(*this, depth, cancel).read());
    STAGE_TRY(notice_a_lost_run(*this, cancel));
    weak_manifests = weak_manifests_of(*this);
    Status outcome = refuse_a_rollback(*this, seen);
    if ((outcome && flaws.empty() && losses.empty()) || loads == kMostLoads) return outcome;
    // A reader has no lock, so what it misses may just have been superseded.
    STAGE_ASSIGN(const bool moved_on, has_moved_on(cancel));
    if (!moved_on) return outcome;
  }
}

Result<bool> Store::has_moved_on(const Cancel& cancel) const {
  STAGE_ASSIGN(const Inventory now, Inventory::take(place, root.path, cancel));
  return now.fingerprint() != inventory.fingerprint();
}

std::string Store::at(std::string_view path) const { return join_path(root.path, path); }

std::string Store::table(std::string path) const {
  return place.is_encrypted() ? std::move(path += kAgeSuffix) : std::move(path);
}

std::string Store::tar_path(PackId pack) const {
  return pack.stem() + (place.shape_of(pack) ? place.pack_form() : PackForm()).tar_suffix();
}

std::uint32_t Store::newest_snapshot() const {
  std::uint32_t newest = 0;
  for (const Manifest& layer : catalog.layers) {
    if (!layer.annals.snapshots.empty())
      newest = std::max(newest, layer.annals.snapshots.rbegin()->first);
  }
  return newest;
}

bool Store::exists() const {
  return !catalog.layers.empty() || !losses.empty() ||
         (!inventory.unfinished.empty() && !inventory.copying_after);
}

Result<Tree> Store::scan_plain(Observer& observer, const Cancel& cancel) const {
  static const Filter kWithoutOurs = [] {
    Filter filter{.is_of_a_source = false, .read_ignore_files = false};
    filter.flags.exclude("/" + std::string(kOwnFolder));
    return filter;
  }();
  return place.is_encrypted() ? Tree() : scan_tree(place, root, kWithoutOurs, observer, cancel);
}

Status require_backup(const Store& store, const std::string& shown) {
  if (store.exists()) return {};
  if (store.inventory.copying_after)
    return usage_error(shown + " is a copy of a backup that was not finished",
                       "run that push again");
  return usage_error(shown + " is not a backup: it has no snapshots",
                     "name the folder that `stage backup` wrote to (`restore` takes it first)");
}

void report_lost_manifests(const Store& store, Observer& observer) {
  for (const auto& [serial, flaw] : store.flaws)
    observer.on_note(flaw.path + ": " + flaw.cause.sentence());
  for (const auto& [serial, loss] : store.losses) observer.on_problem(loss);
}

Problem damaged_snapshot(std::uint32_t number) {
  return {Problem::What::damaged,
          fmt::format("snapshot {}", number),
          {ErrorKind::damaged,
           "its manifest was damaged or lost, so its time and some of its files are not known",
           "once a newer snapshot exists, prune removes it"}};
}

Problem unusable_manifest(std::string path, const Error& cause) {
  return {Problem::What::damaged,
          std::move(path),
          {ErrorKind::damaged, cause.kind == ErrorKind::not_found
                                   ? "this manifest is lost"
                                   : "this manifest is damaged: " + cause.message}};
}

}  // namespace stage::backup
