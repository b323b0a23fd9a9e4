#include "sync/inside/container.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/packs/packs.hpp"
#include "sync/safety/backups.hpp"
#include "sync/scan/walk.hpp"
#include "sync/shards/shard_list.hpp"

namespace stage {
namespace {

// Others name their tars as we do, but not their indexes.
bool lists_shards(const Listing& listing) {
  return std::ranges::any_of(listing, [](const Entry& entry) {
    return entry.name == kShardList || entry.name == kShardsUnfinished ||
           (entry.name.starts_with("shard-") && entry.name.ends_with(backup::kIndexSuffix));
  });
}

Container shards_at(const std::string& root, const std::string& path) {
  return {Container::Form::shards, root, path_below(root, path), printable(root)};
}

Container backup_at(Transport& place, const std::string& root, const std::string& path,
                    const std::shared_ptr<backup::Keyring>& keyring) {
  return {Container::Form::backup, root, path_below(root, path), printable(root),
          std::make_shared<backup::Vault>(place, root, printable(root), keyring)};
}

struct ContainerFinder {
  Transport& place;
  const std::shared_ptr<backup::Keyring>& keyring;
  Observer& observer;
  const Cancel& cancel;
  Walk walk{place, nullptr, /*follow_links=*/false, observer};
  std::vector<Container> found;

  void look_in(const std::string& folder) {
    walk.add(folder, std::nullopt,
             [this, folder](const Result<Listing>& listing, const Result<Listing>&) {
               if (listing) return visit(folder, *listing);
               observer.on_problem(
                   {Problem::What::failed, folder, listing.error().within("cannot list it")});
               return Status{};
             });
  }

  Status visit(const std::string& folder, const Listing& listing) {
    STAGE_ASSIGN(const bool is_a_backup, lists_a_backup(place, folder, listing, cancel));
    if (is_a_backup || lists_shards(listing)) {
      found.push_back(is_a_backup ? backup_at(place, folder, folder, keyring)
                                  : shards_at(folder, folder));
      return {};
    }
    for (const Entry& entry : listing) {
      if (entry.kind == Kind::folder) look_in(join_path(folder, entry.name));
    }
    return {};
  }
};

}  // namespace

void Container::show_as(std::string name) {
  if (vault) vault->show_as(name);
  shown = std::move(name);
}

Error Container::lacks(std::string_view path) const {
  return {ErrorKind::not_found, shown + " has no " + printable(path),
          "stage find looks for a name at any depth, and among what was lost or retired"};
}

Result<std::optional<Container>> container_at(Transport& place, const Resolved& path, Look look,
                                              const std::shared_ptr<backup::Keyring>& keyring,
                                              const Cancel& cancel) {
  const bool is_folder = path.entry && path.entry->kind == Kind::folder;
  std::set<std::string> folders = folders_above(path);
  if (is_folder) folders.insert(path.path);
  STAGE_ASSIGN(const std::set<std::string> backups, backups_among(place, folders, cancel));
  if (!backups.empty()) {
    const Container found = backup_at(place, *backups.rbegin(), path.path, keyring);
    if (path.entry && is_within(found.part, backup::kOwnFolder)) return {std::nullopt};
    return {found};
  }
  if (look == Look::for_backups || (path.entry && !is_folder)) return {std::nullopt};
  const std::string& nearest = is_folder ? path.path : path.ancestor;
  STAGE_ASSIGN(const auto listing, list_folder(place, nearest, cancel));
  if (!listing || !lists_shards(*listing)) return {std::nullopt};
  return {shards_at(nearest, path.path)};
}

Result<std::vector<Container>> containers_below(Transport& place, const std::string& folder,
                                                const std::shared_ptr<backup::Keyring>& keyring,
                                                Observer& observer, const Cancel& cancel) {
  observer.on_phase(Phase::scanning, 0, 0);
  ContainerFinder finder{place, keyring, observer, cancel};
  finder.look_in(folder);
  STAGE_TRY(finder.walk.run(cancel));
  std::ranges::sort(finder.found, {}, &Container::root);
  return std::move(finder.found);
}

}  // namespace stage
