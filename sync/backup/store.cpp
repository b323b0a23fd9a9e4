#include "sync/backup/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/temporary_names.hpp"
#include "sync/packs/tar_index.hpp"
#include "sync/scan/walk.hpp"

namespace stage::backup {
namespace {

using Listings = std::map<std::string_view, Listing>;

Result<Listings> list_own_folders(Store& store, const Cancel& cancel) {
  Listings listings;
  Observer silent;
  Walk walk(store.place, nullptr, false, silent);
  for (const std::string_view folder : {kOwnFolder, kSnapshots, kVersions, kPacks, kDamaged}) {
    walk.add(store.at(folder), std::nullopt,
             [&, folder](Result<Listing> listing, const Result<Listing>&) -> Status {
               if (listing.is(ErrorKind::not_found)) return {};
               if (!listing)
                 return listing.error().within("cannot list " + printable(store.at(folder)));
               store.existing_folders.insert(folder);
               listings[folder] = std::move(*listing);
               return {};
             });
  }
  STAGE_TRY(walk.run(cancel));
  return listings;
}

Problem damaged_manifest(SnapshotId id, const Error& cause) {
  return {Problem::What::damaged, join_path(kSnapshots, id.file_name()),
          cause.within(fmt::format("the manifest of snapshot {} is damaged", id.number))};
}

Status load_newest_manifest(Store& store, const Cancel& cancel) {
  for (auto file = store.manifest_files.rbegin(); file != store.manifest_files.rend(); ++file) {
    auto manifest = store.read_manifest(file->first, cancel);
    if (manifest) {
      store.manifest = std::move(*manifest);
      return {};
    }
    // A manifest that we only cannot reach just now must not be built over.
    if (!manifest.is(ErrorKind::damaged))
      return manifest.error().within("cannot read snapshot " + file->first.file_name());
    store.damaged_manifests.push_back(damaged_manifest(file->first, manifest.error()));
  }
  return {};
}

Status load_packs(Store& store, const Listing& listing, Observer& observer, const Cancel& cancel) {
  STAGE_ASSIGN(std::deque<Pack> packs, read_packs(store.place, store.at(kPacks), listing, cancel));
  for (Pack& pack : packs) {
    if (pack.bad_index) {
      observer.on_note(fmt::format("{}: {}, so the tar itself is read", printable(pack_path(pack)),
                                   pack.bad_index->message));
      const auto rebuilt = index_from_tar(store.place, store.at(kPacks), pack, cancel);
      if (ends_the_run(rebuilt)) return rebuilt.error();
      if (!rebuilt) continue;
    }
    store.add_pack(std::move(pack));
  }
  for (const std::string& name : orphaned_indexes(listing))
    store.litter.push_back(store.at(join_path(kPacks, name)));
  return {};
}

}  // namespace

std::string version_path(Digest digest) { return join_path(kVersions, digest.hex()); }

std::string pack_path(const Pack& pack) { return join_path(kPacks, pack.name) += kTarSuffix; }

std::uint32_t snapshot_number_of(const Pack& pack) {
  return parse_integer<std::uint32_t>(split(pack.name, '-')[0]).value_or(0);
}

std::string damage_note(std::string_view path, Digest digest) {
  return Digest::of(fmt::format("{}\t{}", path, digest.hex())).hex();
}

Status Store::load(Observer& observer, const Cancel& cancel) {
  if (reads_everything) place.expect_work(kFilesInATree, 0);
  STAGE_ASSIGN(Listings listings, list_own_folders(*this, cancel));
  for (const auto& [folder, listing] : listings) {
    for (const Entry& entry : listing) {
      if (writer_of_temporary(entry.name)) litter.push_back(at(join_path(folder, entry.name)));
    }
  }
  if (const Entry* marker = find_entry(listings[kOwnFolder], name_of(kUnfinished)))
    unfinished = *marker;
  for (const Entry& entry : listings[kSnapshots]) {
    if (const auto id = SnapshotId::parse(entry.name)) manifest_files.emplace(*id, entry);
  }
  for (const Entry& entry : listings[kVersions]) {
    if (const auto digest = Digest::parse(entry.name)) versions.emplace(*digest, entry);
  }
  for (const Entry& entry : listings[kDamaged]) damage_notes.insert(entry.name);
  std::uint64_t packed_bytes = 0;
  for (const Entry& entry : listings[kPacks]) packed_bytes += entry.stamp.size;
  place.expect_work(listings[kPacks].size() * 8, reads_everything ? packed_bytes : 0);

  auto reading =
      std::async(std::launch::async, [&] { return load_newest_manifest(*this, cancel); });
  const Status packs_read = load_packs(*this, listings[kPacks], observer, cancel);
  return first_cause(reading.get(), packs_read);
}

void Store::add_pack(Pack pack) {
  const Pack& kept = packs.emplace_back(std::move(pack));
  highest_pack_number = std::max(highest_pack_number, snapshot_number_of(kept));
  for (const Member& member : kept.members) packed[member.digest].emplace_back(&kept, &member);
}

std::string Store::at(std::string_view path) const { return join_path(root.path, path); }

std::uint32_t Store::next_number() const {
  return std::max(highest_pack_number,
                  manifest_files.empty() ? 1 : manifest_files.rbegin()->first.number + 1);
}

bool Store::is_noted_damaged(std::string_view path, Digest digest) const {
  return !damage_notes.empty() && damage_notes.contains(damage_note(path, digest));
}

bool Store::has_version(const Item& item) const {
  const auto found = versions.find(item.digest);
  return found != versions.end() && found->second.kind == Kind::file && !found->second.altered &&
         found->second.stamp.size == item.stamp.size &&
         !is_noted_damaged(version_path(item.digest), item.digest);
}

bool Store::is_sound(const Pack& pack, const Member& member) const {
  return pack.reaches(member) &&
         (damage_notes.empty() || !is_noted_damaged(pack_path(pack), member.digest));
}

bool Store::has_packed(const Item& item, bool same_path) const {
  const auto found = packed.find(item.digest);
  return found != packed.end() &&
         std::any_of(found->second.begin(), found->second.end(), [&](const auto& copy) {
           const auto [pack, member] = copy;
           return (!same_path || member->path == item.path) && is_sound(*pack, *member);
         });
}

std::vector<Location> Store::stored_copies(const Item& item) const {
  // A dataset may hold one content thousands of times. Its own member is enough, with a spare.
  constexpr std::size_t kMostLookedAt = 16;
  std::vector<Location> copies;
  if (has_version(item)) copies.push_back({at(version_path(item.digest))});
  const std::size_t first_packed = copies.size();
  std::size_t looked_at = 0;
  const auto found = packed.find(item.digest);
  if (found == packed.end()) return copies;
  for (const auto& [pack, member] : found->second) {
    if (!is_sound(*pack, *member)) continue;
    const auto before = member->path == item.path
                            ? copies.begin() + static_cast<std::ptrdiff_t>(first_packed)
                            : copies.end();
    copies.insert(before, {at(pack_path(*pack)), member->offset});
    if (++looked_at == kMostLookedAt) break;
  }
  return copies;
}

ArchivedItem Store::archived(const Version& version, const Version& newest) const {
  if (!version.is_file()) return {version};
  std::vector<Location> locations = stored_copies(version);
  // A pack that is cut short is still the one to name.
  if (locations.empty() && !version.copy_time && packed.contains(version.digest)) {
    const auto [pack, member] = packed.at(version.digest).front();
    locations.push_back({at(pack_path(*pack)), member->offset});
  }
  if (locations.empty() || (newest.copy_time && newest.digest == version.digest))
    locations.push_back({at(version.path)});
  return {version, std::move(locations)};
}

Result<Manifest> Store::read_manifest(SnapshotId id, const Cancel& cancel) const {
  Manifest read{.id = id};
  std::vector<TableFile> file{{at(join_path(kSnapshots, id.file_name())), manifest_files.at(id),
                               [&read](const Row& row) { return read.take_row(row); }}};
  STAGE_TRY(read_tables(place, kManifestFormat, file, cancel));
  STAGE_TRY(file[0].outcome);
  return read;
}

Result<std::vector<SnapshotSummary>> Store::summarize(const Cancel& cancel) const {
  std::vector<SnapshotSummary> summaries;
  for (const auto& [id, entry] : manifest_files) {
    const bool supersedes =
        !summaries.empty() && summaries.back().id.number == id.number && id <= manifest.id;
    (supersedes ? summaries.back() : summaries.emplace_back()).id = id;
  }
  std::vector<TableFile> files;
  for (SnapshotSummary& summary : summaries) {
    const auto take_row = [&summary](const Row& row) {
      if (summary.run.take(row)) return true;
      const auto version = Version::parse(row);
      if (version && version->is_live() && version->kind != Kind::folder) {
        ++summary.files;
        summary.bytes += version->stamp.size;
      }
      return version.has_value();
    };
    files.push_back({at(join_path(kSnapshots, summary.id.file_name())),
                     manifest_files.at(summary.id), take_row});
  }
  place.expect_work(files.size(), 0);
  STAGE_TRY(read_tables(place, kManifestFormat, files, cancel));
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Status& outcome = files[i].outcome;
    if (outcome.is(ErrorKind::damaged)) {
      summaries[i].damage = damaged_manifest(summaries[i].id, outcome.error()).cause;
    } else if (!outcome) {
      return outcome.error().within("cannot read snapshot " + summaries[i].id.file_name());
    }
  }
  return summaries;
}

Result<Tree> Store::scan_plain(Observer& observer, const Cancel& cancel) const {
  static const Filter kWithoutOurs = [] {
    Filter filter{.is_of_a_source = false, .read_ignore_files = false};
    filter.flags.exclude("/" + std::string(kOwnFolder));
    return filter;
  }();
  if (!root.entry) return Tree{};
  return scan_tree(place, root.path, *root.entry, kWithoutOurs, observer, cancel);
}

Status require_backup(const Store& store, const std::string& shown) {
  if (!store.manifest_files.empty() || store.may_hold_strays()) return {};
  return Error{ErrorKind::usage, shown + " is not a backup: it has no snapshots",
               "name the folder that `stage backup` wrote to (`restore` takes it first)"};
}

}  // namespace stage::backup
