#include "sync/shards/unpack.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/plain_copy.hpp"
#include "sync/shards/shard_set.hpp"

namespace stage {
namespace {

/// A member whose folder has since become a file has nowhere to go.
void report_shadowed(const ByName<backup::ArchivedItem>& items, const std::string& label,
                     Observer& observer) {
  for (const auto& [path, archived] : items) {
    const backup::ArchivedItem* parent = find_named(items, parent_of(path));
    if (parent == nullptr || parent->item.kind == Kind::folder) continue;
    observer.on_problem(
        {Problem::What::skipped,
         join_path(label, path),
         {ErrorKind::failed, printable(parent->item.path) + " is no longer a folder",
          "it is still in " + printable(archived.locations[0].path)}});
  }
}

}  // namespace

Status unpack_shards(const SyncRequest& request, const Mapping& mapping, Observer& observer,
                     const Cancel& cancel) {
  const std::string& folder = mapping.source.path;
  STAGE_ASSIGN(const ShardSet set, read_shards(request.source, folder, observer, cancel));
  if (set.shards.empty() && !set.list && set.is_whole())
    return usage_error(printable(folder) + " holds no shards", "leave out --unpack");
  for (const Problem& problem : set.problems())
    observer.on_problem({problem.what, join_path(mapping.label, problem.path), problem.cause});

  SyncOptions options = request.options;
  // The ignore files in shards had their say when those were packed.
  options.filter.read_ignore_files = false;
  options.filter.outside_links = OutsideLinks::ignore;
  if (set.has_unexplained_gap()) {
    observer.on_note(
        "these shards have no list and a gap in their numbers, so one may be missing; "
        "a push --pack from their source settles that");
  }
  // What a missing shard held would look as if it had been removed.
  if (options.rules.deletes() && (!set.is_whole() || set.has_unexplained_gap())) {
    options.rules.delete_known = options.rules.delete_unknown = false;
    observer.on_note("nothing is deleted, as shards may be missing");
  }
  ByName<backup::ArchivedItem> items = set.items();
  report_shadowed(items, mapping.label, observer);
  backup::Archive archive(request.source, folder, std::move(items));
  return copy_plainly(
      {archive,
       request.destination,
       {{archive.root(), mapping.destination, mapping.label, mapping.unless_its_copy}},
       options,
       request.state},
      observer, cancel);
}

}  // namespace stage
