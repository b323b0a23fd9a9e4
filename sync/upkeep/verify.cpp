#include "sync/upkeep/verify.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/plain_copy.hpp"
#include "sync/safety/backups.hpp"
#include "sync/store/locate.hpp"
#include "sync/store/reading.hpp"

namespace stage::backup {
namespace {

Result<std::set<std::string>> backups_on(Transport& place, const SyncRequest& request,
                                         Resolved Mapping::*side, const Cancel& cancel) {
  std::set<std::string> folders;
  for (const Mapping& mapping : request.mappings) {
    const Resolved& path = mapping.*side;
    folders.merge(folders_above(path));
    if (path.entry && path.entry->kind == Kind::folder) folders.insert(path.path);
  }
  return backups_among(place, folders, cancel);
}

/// The innermost.
std::optional<Resolved> backup_around(const std::string& path,
                                      const std::set<std::string>& backups) {
  for (auto root = backups.rbegin(); root != backups.rend(); ++root) {
    if (is_within(path, *root) && !is_hidden(path_below(*root, path)))
      return Resolved{*root, Entry{.kind = Kind::folder}};
  }
  return std::nullopt;
}

Status verify_with(const Store& store, const SyncRequest& request, Mapping mapping,
                   bool is_the_source, Observer& observer, const Cancel& cancel) {
  Resolved& side = is_the_source ? mapping.source : mapping.destination;
  const std::string part = path_below(store.root.path, side.path);
  ByName<ArchivedItem> items;
  for (const History& history : store.catalog.histories()) {
    const Version* live = live_version(history);
    if (live != nullptr && is_within(live->path, part))
      items.emplace(live->path, archived(store, *live, expected_under_its_name(history)));
  }
  const ArchivedItem* top = find_named(items, part);
  if (top == nullptr && is_the_source)
    return copy_plainly(
        {request.source, request.destination, {mapping}, request.options, request.state}, observer,
        cancel);
  side = {'/' + part, top == nullptr ? std::nullopt : std::optional(Archive::entry_for(top->item))};
  mapping.unless_its_copy.reset();
  Archive archive(store.place, store.root.path, std::move(items));
  return copy_plainly({is_the_source ? archive : request.source,
                       is_the_source ? request.destination : archive,
                       {mapping},
                       request.options,
                       request.state},
                      observer, cancel);
}

}  // namespace

Status verify(const SyncRequest& request, Observer& observer, const Cancel& cancel) {
  SyncRequest plain{request.source, request.destination, {}, request.options, request.state};
  STAGE_ASSIGN(const auto sources, backups_on(request.source, request, &Mapping::source, cancel));
  STAGE_ASSIGN(const auto destinations,
               backups_on(request.destination, request, &Mapping::destination, cancel));
  for (const Mapping& mapping : request.mappings) {
    const auto from = backup_around(mapping.source.path, sources);
    const auto to = backup_around(mapping.destination.path, destinations);
    if (from.has_value() == to.has_value()) {
      plain.mappings.push_back(mapping);
      continue;
    }
    const Resolved& root = from ? *from : *to;
    const BackupFolder backup(from ? request.source : request.destination, root,
                              printable(root.path), request.state.keyring);
    STAGE_TRY(read_backup(backup, {.reads_content_for = "verifying"}, observer, cancel,
                          [&](const Reading& reading) {
                            return verify_with(reading.store, request, mapping, from.has_value(),
                                               reading.ends.observer, cancel);
                          }));
  }
  return plain.mappings.empty() ? Status{} : copy_plainly(plain, observer, cancel);
}

}  // namespace stage::backup
