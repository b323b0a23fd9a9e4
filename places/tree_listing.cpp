#include "places/tree_listing.hpp"

#include "base/paths.hpp"
#include "sync/reconnect.hpp"
#include "sync/scan/walk.hpp"

namespace stage {

namespace {

struct TreeLister {
  const std::string& root;
  const TreeListing& wanted;
  Observer& observer;
  Walk walk;

  void add(const std::string& folder) {
    walk.add(join_path(root, folder), std::nullopt,
             [this, folder](Result<Listing> listing, const Result<Listing>&) {
               visit(folder, std::move(listing));
               return Status{};
             });
  }

  void visit(const std::string& folder, Result<Listing> listing) {
    if (listing.is(ErrorKind::not_found) && wanted.folders_may_vanish) return;
    if (!listing)
      return observer.on_problem({Problem::What::failed, folder.empty() ? "." : folder,
                                  listing.error().within("cannot list it")});
    for (Entry& entry : *listing) {
      entry.name = join_path(folder, entry.name);
      if (entry.unseen) {
        observer.on_problem({Problem::What::failed, entry.name, cannot_look_at(entry)});
        continue;
      }
      if (wanted.recursive && entry.kind == Kind::folder) add(entry.name);
      wanted.on_entry(std::move(entry));
    }
  }
};

}  // namespace

Status list_tree(Transport& place, const std::string& root, const TreeListing& listing,
                 Observer& observer, const Cancel& cancel) {
  return with_reconnects({&place}, observer, cancel, [&] {
    observer.on_phase(Phase::scanning, 0, 0);
    listing.on_start();
    TreeLister lister{root, listing, observer,
                      Walk(place, nullptr, /*follow_links=*/false, observer)};
    lister.walk.look_closely();
    lister.add("");
    return lister.walk.run(cancel);
  });
}

}  // namespace stage
