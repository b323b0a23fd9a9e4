#pragma once

#include "base/records.hpp"
#include "sync/events.hpp"

namespace stage {

/// What a command line says to remove, or a name below that.
struct Doomed {
  std::string path;  ///< Free of links up to its last name.
  std::string shown;
  Entry entry;

  auto fields() { return std::tie(path, shown, entry); }
  [[nodiscard]] std::uint64_t size() const {
    return entry.kind == Kind::file ? entry.stamp.size : 0;
  }
};

/// `named` with everything below, each once, in the order of a tree. Fails as `guard` if one of
/// them lies in a backup, has one below it, or is one shard of a set. A backup that is named itself
/// is taken if `takes_backups`.
Result<Spool<Doomed>> list_doomed(Transport& place, const std::vector<Doomed>& named,
                                  bool takes_backups, Observer& observer, const Cancel& cancel);

/// Removes files in batches, and then the folders that this has emptied.
class Remover {
public:
  Remover(Transport& place, bool dry_run, Observer& observer, const Cancel& cancel)
      : place_(place), dry_run_(dry_run), observer_(observer), cancel_(cancel) {}

  /// Each has its removal at the same index.
  Status apply(const std::vector<Doomed>& names, const std::vector<Change>& removals);
  /// Names it, and spares it and the folders above it.
  void keep(const Doomed& name, const Error& why);
  [[nodiscard]] bool spares(const Doomed& name) const { return spared_.contains(name.path); }
  /// Those among `all`, the deepest first.
  Status remove_folders(const Spool<Doomed>& all);

private:
  Transport& place_;
  const bool dry_run_;
  Observer& observer_;
  const Cancel& cancel_;
  std::set<std::string, std::less<>> spared_;
};

Demand files_among(const Spool<Doomed>& all);

/// All of them, whatever they hold.
Status remove_all(Transport& place, const Spool<Doomed>& all, bool dry_run, Observer& observer,
                  const Cancel& cancel);

}  // namespace stage
