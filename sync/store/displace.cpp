#include "sync/store/displace.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"
#include "sync/store/locate.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

void report_staying(Observer& observer, const Displacement& file, const Error& cause) {
  observer.on_problem({Problem::What::failed, file.path, cannot_make_way(cause)});
}

/// Gives the paths of those that were moved.
Result<std::vector<std::string>> set_aside(const StoreWriter& writer,
                                           const std::vector<Displacement>& files,
                                           const Cancel& cancel) {
  std::vector<std::string> moved;
  if (files.empty()) return moved;
  const Store& store = writer.store;
  const std::string shelf =
      join_path(kAside, fmt::format("{}-{}", wall_clock().seconds, random_hex(6)));
  std::set<std::string> folders;
  std::vector<Change> moves;
  for (const Displacement& file : files) {
    const std::string path = join_path(shelf, file.path);
    for (std::string_view above = parent_of(path); above != kOwnFolder; above = parent_of(above))
      folders.emplace(above);
    moves.push_back(Change::rename(store.at(file.path), store.at(path)));
  }
  std::vector<NewFolder> private_folders;
  private_folders.reserve(folders.size());
  for (const std::string& path : folders) private_folders.push_back({path});
  // One that cannot be made fails the moves into it.
  STAGE_TRY(writer.make_folders(
      private_folders, [](const std::string&, const Error&) {}, cancel));
  const auto done = [&](std::size_t index, const Result<Outcome>& outcome) {
    if (!outcome) return report_staying(writer.observer, files[index], outcome.error());
    moved.push_back(files[index].path);
    writer.observer.on_note(
        fmt::format("{} in the backup was damaged or not its own, and was moved to {}",
                    printable(files[index].path), shelf));
  };
  STAGE_TRY(store.place.apply(moves, done, cancel));
  return moved;
}

std::optional<Evidence> evidence_for(const Store& store, const Displacement& file) {
  return Checks::kept_as_version(store, file.path, file.entry, *file.digest);
}

}  // namespace

Error cannot_make_way(const Error& cause) {
  return cause.within("its copy in the backup cannot be moved out of the way");
}

Status displace(const StoreWriter& writer, const Spool<Displacement>& files, const Cancel& cancel) {
  const auto failed = [&writer](const Displacement& file, const Error& cause) {
    report_staying(writer.observer, file, cause);
  };
  for (Cursor<Displacement> next = files.read(); next.front() != nullptr;) {
    const std::vector<Displacement> batch = next.take(kPathsAtOnce);
    std::vector<Displacement> unknown;
    std::vector<const Displacement*> versions;
    std::map<Digest, std::uint64_t> contents;
    for (const Displacement& file : batch) {
      if (file.digest) {
        versions.push_back(&file);
        contents.emplace(*file.digest, file.entry.stamp.size);
      } else {
        unknown.push_back(file);
      }
    }
    STAGE_TRY(set_aside(writer, unknown, cancel));
    STAGE_TRY(clear_spoiled_versions(writer, contents, cancel));
    STAGE_TRY(move_to_versions(writer.store, versions, failed, cancel));
  }
  return {};
}

Status clear_spoiled_versions(const StoreWriter& writer,
                              const std::map<Digest, std::uint64_t>& contents,
                              const Cancel& cancel) {
  Store& store = writer.store;
  std::vector<Displacement> spoiled;
  for (const auto& [digest, size] : contents) {
    if (store.inventory.versions.find(digest) && !is_in_versions(store, digest, size))
      spoiled.push_back({version_path(digest)});
  }
  STAGE_ASSIGN(const std::vector<std::string> moved, set_aside(writer, spoiled, cancel));
  std::vector<std::string> notes;
  for (const std::string& path : moved) {
    const Digest digest = Digest::parse(name_of(path)).value_or(Digest());
    store.inventory.versions.remove(digest);
    if (store.inventory.damage_notes.erase(damage_note_path(path, digest)) > 0)
      notes.push_back(store.at(damage_note_path(path, digest)));
  }
  return remove_own_files(store.place, notes, cancel);
}

Status move_to_versions(Store& store, const std::vector<const Displacement*>& files,
                        const std::function<void(const Displacement&, const Error&)>& failed,
                        const Cancel& cancel) {
  // Of files with one content, one is moved and the others are then removed.
  std::vector<const Displacement*> moving;
  std::vector<const Displacement*> others;
  std::vector<Change> moves;
  std::set<Digest> claimed;
  for (const Displacement* file : files) {
    if (evidence_for(store, *file) || !claimed.insert(*file->digest).second) {
      others.push_back(file);
      continue;
    }
    moving.push_back(file);
    const std::string kept_as = store.at(version_path(*file->digest));
    moves.push_back(Change::rename(store.at(file->path), kept_as, file->entry));
  }
  const auto moved = [&](std::size_t index, const Result<Outcome>& outcome) {
    if (!outcome) return failed(*moving[index], outcome.error());
    store.inventory.versions.add(*moving[index]->digest, moving[index]->entry);
  };
  STAGE_TRY(store.place.apply(moves, moved, cancel));

  std::vector<const Displacement*> removing;
  std::vector<Change> removals;
  for (const Displacement* file : others) {
    if (const auto evidence = evidence_for(store, *file)) {
      removing.push_back(file);
      removals.emplace_back(Change::remove(*evidence)).permanent = true;
    } else {
      failed(*file, {ErrorKind::failed, "an equal file could not be kept"});
    }
  }
  const auto removed = [&](std::size_t index, const Result<Outcome>& outcome) {
    if (!outcome) failed(*removing[index], outcome.error());
  };
  return store.place.apply(removals, removed, cancel);
}

Status link_into_versions(Store& store, const std::vector<Displacement*>& files,
                          const Cancel& cancel) {
  std::vector<Displacement*> linking;
  std::vector<Change> links;
  std::set<Digest> claimed;
  for (Displacement* file : files) {
    if (evidence_for(store, *file) || !claimed.insert(*file->digest).second) continue;
    linking.push_back(file);
    links.push_back(Change::hard_link(store.at(file->path), store.at(version_path(*file->digest)),
                                      file->entry));
  }
  const auto linked = [&](std::size_t index, const Result<Outcome>& outcome) {
    if (!outcome) return;
    linking[index]->entry = outcome->entry;
    store.inventory.versions.add(*linking[index]->digest, outcome->entry);
  };
  return store.place.apply(links, linked, cancel);
}

}  // namespace stage::backup
