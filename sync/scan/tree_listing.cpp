#include "sync/scan/tree_listing.hpp"

#include "base/paths.hpp"
#include "sync/reconnect.hpp"
#include "sync/scan/walk.hpp"

namespace stage {

namespace {

struct TreeLister {
  const std::map<std::size_t, ListedRoot>& roots;
  const TreeListing& wanted;
  const std::function<void(std::size_t, Entry)>& take;
  Observer& observer;
  Walk walk;

  void add(std::size_t root, const std::string& folder) {
    const auto on_part = [this, root, folder](Listing names) {
      for (Entry& entry : names) visit(root, folder, std::move(entry));
      return Status{};
    };
    walk.add_in_parts(join_path(roots.at(root).path, folder), on_part,
                      [this, root, folder, on_part](Result<Listing> rest) {
                        if (rest) return on_part(std::move(*rest));
                        if (!rest.is(ErrorKind::not_found) || !wanted.folders_may_vanish)
                          observer.on_problem({Problem::What::failed, shown(root, folder),
                                               rest.error().within("cannot list it")});
                        return Status{};
                      });
  }

  [[nodiscard]] std::string shown(std::size_t root, const std::string& path) const {
    const std::string whole = join_path(roots.at(root).shown, path);
    return whole.empty() ? "." : whole;
  }

  void visit(std::size_t root, const std::string& folder, Entry entry) {
    entry.name = join_path(folder, entry.name);
    if (entry.unseen)
      return observer.on_problem(
          {Problem::What::failed, shown(root, entry.name), cannot_look_at(entry)});
    if (wanted.recursive && entry.kind == Kind::folder) add(root, entry.name);
    take(root, std::move(entry));
  }
};

}  // namespace

Status list_trees(Transport& place, const std::map<std::size_t, ListedRoot>& roots,
                  const TreeListing& listing, const std::function<void(std::size_t, Entry)>& take,
                  Observer& observer, const Cancel& cancel) {
  return with_reconnects({&place}, observer, cancel, [&] {
    observer.on_phase(Phase::scanning, 0, 0);
    listing.on_start();
    if (listing.recursive) place.expect_work(kFilesInATree, 0);
    TreeLister lister{roots, listing, take, observer,
                      Walk(place, nullptr, /*follow_links=*/false, observer)};
    lister.walk.look_closely();
    lister.walk.allow(0, {.sizes_suffice = listing.sizes_suffice});
    for (const auto& [root, path] : roots) lister.add(root, "");
    return lister.walk.run(cancel);
  });
}

Status list_tree(Transport& place, const std::string& root, const TreeListing& listing,
                 Observer& observer, const Cancel& cancel) {
  const auto take = [&listing](std::size_t, Entry entry) { listing.on_entry(std::move(entry)); };
  return list_trees(place, {{0, {root}}}, listing, take, observer, cancel);
}

}  // namespace stage
