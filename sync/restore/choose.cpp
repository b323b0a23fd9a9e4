#include "sync/restore/choose.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/backup/plain_files.hpp"
#include "sync/copy/throttle.hpp"

namespace stage::backup {
namespace {

Result<SnapshotId> find_snapshot(const Store& store, const When& when, const Cancel& cancel) {
  std::optional<SnapshotId> found;
  if (const auto* number = std::get_if<SnapshotNumber>(&when)) {
    for (const auto& [id, entry] : store.manifest_files) {
      if (id.number == number->value && found != store.manifest.id) found = id;
    }
    if (found) return *found;
    return Error{ErrorKind::usage, fmt::format("there is no snapshot {}", number->value),
                 "stage snapshots lists them"};
  }
  STAGE_ASSIGN(const auto summaries, store.summarize(cancel));
  for (const SnapshotSummary& summary : summaries) {
    if (summary.damage) continue;
    // What follows a later snapshot is later too, whatever its machine's clock said.
    if (summary.run.time > std::get<std::int64_t>(when)) break;
    found = summary.id;
  }
  if (found) return *found;
  return Error{ErrorKind::usage, "there is no snapshot that old", "stage snapshots lists them"};
}

bool vanished_after(const Version& version, const When& when) {
  if (version.state != Version::State::gone) return false;
  if (const auto* number = std::get_if<SnapshotNumber>(&when)) return version.last >= number->value;
  return version.gone_at >= std::get<std::int64_t>(when);
}

Versions candidates(const Manifest& manifest, const Choice& choice) {
  Versions versions;
  for (const auto& [path, history] : manifest.paths) {
    for (auto version = history.rbegin(); version != history.rend(); ++version) {
      const bool wanted = choice.gone_since ? vanished_after(*version, *choice.gone_since)
                                            : version->is_live() || !choice.at;
      if (wanted) versions.emplace_hint(versions.end(), path, &*version);
      if (wanted || !choice.gone_since) break;
    }
  }
  return versions;
}

/// All that is left of a pruned snapshot: the files that it had, and that have vanished since.
Manifest remains_of(const Manifest& newest, std::uint32_t number) {
  Manifest remains{.id = {number}};
  for (const auto& [path, history] : newest.paths) {
    for (Version version : history) {
      if (version.state != Version::State::gone || !version.is_file() || number < version.first ||
          number > version.last)
        continue;
      version.state = Version::State::live;
      remains.paths[path] = {std::move(version)};
    }
  }
  return remains;
}

Versions matching(Versions all, const Manifest& snapshot, const Choice& choice,
                  Observer& observer) {
  if (choice.globs.empty() && !choice.newest) return all;
  Versions chosen;
  for (const std::string& glob :
       choice.globs.empty() ? std::vector<std::string>{"*"} : choice.globs) {
    IgnoreRules rules;
    rules.exclude(glob);
    const Version* newest = nullptr;
    bool matched = false;
    for (const auto& [path, version] : all) {
      if (!rules.covers(path, version->kind == Kind::folder) ||
          (choice.newest && (!version->is_file() || is_passing_part(snapshot, path))))
        continue;
      matched = true;
      if (!choice.newest) chosen.emplace(path, version);
      if (newest == nullptr || std::tie(version->stamp.mtime, version->first) >=
                                   std::tie(newest->stamp.mtime, newest->first))
        newest = version;
    }
    if (choice.newest && matched) chosen.emplace(newest->path, newest);
    if (!matched) {
      observer.on_problem({Problem::What::failed,
                           glob,
                           {ErrorKind::not_found, "nothing in the backup matches it",
                            "quote a pattern, and give paths from the backup's top"}});
    }
  }
  return chosen;
}

class Chooser {
public:
  Chooser(const Store& store, const Manifest& snapshot, Observer& observer)
      : store_(store), snapshot_(snapshot), observer_(observer) {}

  ByName<ArchivedItem> locate(const Versions& versions) && {
    std::uint64_t forgotten = 0;
    std::optional<std::string_view> cleared;  // The folder of the item before.
    for (const auto& [path, version] : versions) {
      const Version* newest = store_.manifest.newest(path);
      if (newest == nullptr) {
        forgotten += version->kind == Kind::folder ? 0 : 1;
      } else if (version != newest && version->is_file() && !store_.manifest.has(*version)) {
        observer_.on_problem({Problem::What::failed,
                              version->path,
                              {ErrorKind::not_found, "this version of it is no longer kept",
                               "stage snapshots BACKUP PATH lists those that are"}});
      } else if (parent_of(path) == cleared || add_folders_above(*version, versions)) {
        if (!path.empty()) cleared = parent_of(path);
        items_.insert_or_assign(items_.end(), version->path, store_.archived(*version, *newest));
      }
    }
    if (forgotten > 0)
      observer_.on_note("left out " + counted(forgotten, "file") +
                        " that the backup was told to forget");
    return std::move(items_);
  }

private:
  /// False if a file or link has taken the name of one.
  bool add_folders_above(const Version& version, const Versions& versions) {
    for (std::string_view above = version.path; !above.empty();) {
      above = parent_of(above);
      const auto rival = versions.find(above);
      if (rival != versions.end() && rival->second->kind != Kind::folder) {
        if (version.kind != Kind::folder) {
          observer_.on_problem({Problem::What::skipped,
                                version.path,
                                {ErrorKind::failed, printable(above) + " is no longer a folder",
                                 "restore it elsewhere with --at or --gone-since"}});
        }
        return false;
      }
      if (items_.contains(above)) break;
      const Version* folder = snapshot_.newest(above);
      if (folder != nullptr && folder->kind == Kind::folder)
        items_.emplace(above, ArchivedItem{*folder});
    }
    return true;
  }

  const Store& store_;
  const Manifest& snapshot_;
  Observer& observer_;
  ByName<ArchivedItem> items_;
};

}  // namespace

Result<Chosen> choose_for_restore(Store& store, const Choice& choice, Observer& observer,
                                  const Cancel& cancel) {
  std::optional<Manifest> older;
  if (choice.at) {
    const auto id = find_snapshot(store, *choice.at, cancel);
    const auto* number = std::get_if<SnapshotNumber>(&*choice.at);
    if (!id && number != nullptr && !choice.globs.empty()) {
      older = remains_of(store.manifest, number->value);
      if (older->paths.empty()) return id.error();
      observer.on_note(fmt::format(
          "snapshot {} was pruned; of its files, only those that vanished later are kept",
          number->value));
    } else if (!id) {
      return id.error();
    } else if (*id != store.manifest.id) {
      auto read = store.read_manifest(*id, cancel);
      if (!read)
        return read.error().within(
            fmt::format("the manifest of snapshot {} is damaged", id->number));
      older = std::move(*read);
    }
  } else if (store.may_hold_strays()) {
    for (const Problem& damage : store.damaged_manifests) observer.on_problem(damage);
    Throttle unlimited(0);
    STAGE_ASSIGN(const Tree plain, store.scan_plain(observer, cancel));
    STAGE_TRY(take_up_strays(store, plain, store.next_number(),
                             {store.place, store.place, observer, unlimited, cancel}));
  }
  const Manifest& snapshot = older ? *older : store.manifest;
  Versions versions = matching(candidates(snapshot, choice), snapshot, choice, observer);
  STAGE_ASSIGN(Parts parts, choose_parts(store, snapshot, versions, observer, cancel));
  return Chosen{snapshot.id.number, Chooser(store, snapshot, observer).locate(versions),
                std::move(parts)};
}

}  // namespace stage::backup
