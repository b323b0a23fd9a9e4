#include "sync/backup/displace.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "sync/backup/swap.hpp"
#include "sync/safety/checks.hpp"

namespace stage::backup {
namespace {

class Displacer {
public:
  explicit Displacer(BackupRun& run) : run_(run), store_(run.store), cancel_(run.ends.cancel) {}

  Status displace() {
    std::vector<Displacement> spoiled = spoiled_versions();
    std::vector<Displacement*> unknown;
    std::vector<Displacement*> versions;
    for (auto* group : {&spoiled, &run_.plan.displacements}) {
      for (Displacement& item : *group) (item.digest ? versions : unknown).push_back(&item);
    }
    STAGE_TRY(set_aside(unknown));
    STAGE_TRY(keep(versions));
    STAGE_TRY(remove_folders());
    return remove_own_files(store_.place, obsolete_notes_, cancel_);
  }

private:
  using Done = std::function<void(Displacement&, const Result<Outcome>&)>;

  Status apply(const std::vector<Displacement*>& items,
               const std::function<Change(const Displacement&)>& change_for, const Done& done) {
    std::vector<Change> changes;
    changes.reserve(items.size());
    for (const Displacement* item : items) changes.push_back(change_for(*item));
    return store_.place.apply(
        changes,
        [&](std::size_t index, const Result<Outcome>& outcome) { done(*items[index], outcome); },
        cancel_);
  }

  /// Damaged files in versions, where a sound copy is about to go.
  std::vector<Displacement> spoiled_versions() {
    std::vector<Displacement> spoiled;
    const auto check = [&](Digest digest, std::uint64_t size) {
      const auto found = store_.versions.find(digest);
      if (found == store_.versions.end() || store_.has_version({.stamp = {size}, .digest = digest}))
        return;
      spoiled.push_back({version_path(digest), found->second});
      store_.versions.erase(found);
      drop_note(version_path(digest), digest);
    };
    for (const Displacement& item : run_.plan.displacements) {
      if (item.digest) check(*item.digest, item.entry.stamp.size);
    }
    for (const Upload& upload : run_.plan.uploads) {
      if (upload.hidden_as && !upload.packed) check(*upload.hidden_as, upload.entry->stamp.size);
    }
    return spoiled;
  }

  void drop_note(std::string_view path, Digest digest) {
    const std::string note = damage_note(path, digest);
    if (store_.damage_notes.erase(note) > 0)
      obsolete_notes_.push_back(store_.at(join_path(kDamaged, note)));
  }

  Status set_aside(const std::vector<Displacement*>& items) {
    if (items.empty()) return {};
    const std::string shelf =
        join_path(kAside, fmt::format("{:06}-{}", run_.number, random_hex(6)));
    std::set<std::string> folders;
    for (const Displacement* item : items) {
      const std::string path = join_path(shelf, item->path);
      for (std::string_view above = parent_of(path); above != kOwnFolder; above = parent_of(above))
        folders.emplace(above);
    }
    STAGE_TRY(run_.writer.make_folders(
        folders, [](const std::string&, const Error&) {}, cancel_));
    const auto change_for = [&](const Displacement& item) {
      return Change::rename(store_.at(item.path), store_.at(join_path(shelf, item.path)));
    };
    return apply(items, change_for, [&](Displacement& item, const Result<Outcome>& moved) {
      if (!moved) return block(item, moved.error());
      if (const Version* holder = store_.manifest.holder(item.path, item.entry))
        drop_note(item.path, holder->digest);
      run_.ends.observer.on_note(
          fmt::format("{} in the backup matched no snapshot, and was moved to {}",
                      printable(item.path), shelf));
    });
  }

  Status keep(const std::vector<Displacement*>& items) {
    std::vector<Displacement*> succeeded;
    std::vector<const Displacement*> leaving;
    for (Displacement* item : items) {
      if (item->successor == nullptr) {
        leaving.push_back(item);
      } else {
        succeeded.push_back(item);
      }
    }
    STAGE_TRY(move_to_versions(run_, leaving, [this](const Displacement& item, const Error& cause) {
      block(item, cause);
    }));
    return keep_by_links(succeeded);
  }

  // A hard link keeps the old version while its name stays in use.
  Status keep_by_links(const std::vector<Displacement*>& items) {
    std::vector<Displacement*> to_link;
    std::set<Digest> claimed;
    for (Displacement* item : items) {
      if (!evidence_for(*item) && claimed.insert(*item->digest).second) to_link.push_back(item);
    }
    const auto link = [this](const Displacement& item) {
      return Change::hard_link(store_.at(item.path), store_.at(version_path(*item.digest)));
    };
    STAGE_TRY(apply(to_link, link, [&](Displacement& item, const Result<Outcome>& linked) {
      if (!linked) return;
      item.entry = linked->entry;
      store_.versions[*item.digest] = item.entry;
    }));
    for (Displacement* item : items) {
      item->successor->over = evidence_for(*item);
      if (!item->successor->over) item->successor->predecessor = item;
    }
    return {};
  }

  [[nodiscard]] std::optional<Evidence> evidence_for(const Displacement& item) const {
    return Checks::kept_as_version(store_, item.path, item.entry, *item.digest);
  }

  /// The old file stays, so the new one cannot come.
  void block(const Displacement& item, const Error& cause) {
    const Error why = cannot_make_way(cause);
    auto& uploads = run_.plan.uploads;
    const auto found =
        std::partition_point(uploads.begin(), uploads.end(),
                             [&item](const Upload& upload) { return upload.path < item.path; });
    if (found != uploads.end() && found->path == item.path)
      return run_.fail(*found, Problem::What::failed, why);
    run_.ends.observer.on_problem({Problem::What::failed, item.path, why});
  }

  // In reverse order a folder comes after what it holds. One that stays fails the upload itself.
  Status remove_folders() {
    const auto& folders = run_.plan.folders_to_remove;
    for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
      STAGE_TRY(tidy_up(store_.place, {Change::remove_folder(store_.at(*folder))}, cancel_));
    }
    return {};
  }

  BackupRun& run_;
  Store& store_;
  const Cancel& cancel_;
  std::vector<std::string> obsolete_notes_;
};

}  // namespace

Status displace(BackupRun& run) {
  if (!run.plan.displacements.empty() || !run.plan.folders_to_remove.empty())
    STAGE_TRY(run.marked.get());
  return Displacer(run).displace();
}

}  // namespace stage::backup
