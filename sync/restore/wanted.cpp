#include "sync/restore/wanted.hpp"

#include "base/paths.hpp"
#include "sync/formats/git.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/relayed_observer.hpp"
#include "sync/scan/tree_reader.hpp"

namespace stage::backup {
namespace {

/// The engine meets an unreadable folder again, and knows whether that matters.
class WithoutProblems final : public RelayedObserver {
public:
  using RelayedObserver::RelayedObserver;
  void on_problem(const Problem& /*problem*/) override {}
};

Result<Tree> scan_destination(Chosen& chosen, const Resolved& to, const Filter& all,
                              const Endpoints& ends) {
  WithoutProblems observer(ends.observer);
  const ScanHooks hooks{.passes_over = [&chosen](const std::string& path, const Entry& entry) {
    return entry.kind == Kind::folder && !chosen.folders.contains(Digest::of(path));
  }};
  return scan_tree(ends.destination, to, all, observer, ends.cancel, hooks);
}

}  // namespace

Result<Wanted> hold_against_destination(Chosen& chosen, const Resolved& to,
                                        const SyncOptions& options, const Endpoints& ends) {
  const Filter all{.is_of_a_source = false, .read_ignore_files = false};
  STAGE_ASSIGN(const Tree tree, scan_destination(chosen, to, all, ends));
  ByName<Entry> bystanders = tree.temporaries;
  std::set<std::string, std::less<>> databases_with_logs;
  const auto exists = [&chosen](const std::string& path) {
    return chosen.landmarks.contains(path);
  };
  for (const auto& [path, entry, examined] : tree.found.read()) {
    const auto database = sqlite::database_of(path);
    if (database) databases_with_logs.emplace(*database);
    if (database || name_of(path) == kOwnFolder ||
        (!chosen.landmarks.empty() && git::bears_on_parts(path, exists)))
      bystanders.emplace(path, entry);
  }

  Wanted wanted;
  TreeReader destination(tree);
  for (ChosenItem& next : chosen.items.read()) {
    auto there = destination.find(next.archived.item.path);
    WantedItem file{std::move(next), std::move(there)};
    const Item& item = file.item();
    file.is_entangled |= databases_with_logs.contains(item.path);
    if (!bystanders.empty()) bystanders.erase(item.path);
    const bool is_admitted = options.filter.limits.admit({.kind = item.kind, .stamp = item.stamp});
    const bool is_there = file.there && file.there->entry.kind == item.kind;
    if (!is_admitted && !is_there) wanted.limited_folders.emplace(parent_of(item.path));
    if (is_admitted && !is_there) {
      ++wanted.missing.files;
      wanted.missing.bytes += item.stamp.size;
    }
    if (item.kind == Kind::folder || file.is_entangled ||
        (is_admitted && (!is_there || options.rules.overwrite))) {
      wanted.items.add(file);
    } else if (is_admitted) {
      ++wanted.left_existing;
    }
  }
  for (auto& [path, entry] : bystanders) {
    entry.name = name_of(path);
    wanted.bystanders[std::string(parent_of(path))].push_back(std::move(entry));
  }
  return wanted;
}

}  // namespace stage::backup
