#include "sync/overlap.hpp"

#include "base/paths.hpp"
#include "sync/temporary_names.hpp"
#include "sync/whole_files.hpp"

namespace stage {

Result<bool> places_overlap(Transport& source, const Resolved& from, Transport& destination,
                            const Resolved& to, bool may_write, const Cancel& cancel) {
  if (!is_within(to.path, from.path) && !is_within(from.path, to.path)) return false;
  if (source.identity() == destination.identity()) return true;
  if (!may_write) return false;

  const bool exists = to.entry && to.entry->kind == Kind::folder;
  const std::string folder = exists ? to.path : to.ancestor;
  const Entry& there = exists ? *to.entry : to.ancestor_entry;
  const auto here = apply_one(source, {Change::Op::inspect, folder}, cancel);
  if (ends_the_run(here)) return here.error();
  if (!here || here->entry.stamp.mtime.seconds != there.stamp.mtime.seconds) return false;

  // An empty folder with a temporary name: if we are killed now, it is the least possible litter.
  const std::string probe = temporary_beside(join_path(folder, "probe"), writer_id("probe"));
  const auto made = apply_one(destination, {Change::Op::make_folder, probe}, cancel);
  if (!made) return false;
  const Cancel unstoppable;
  const bool seen = static_cast<bool>(apply_one(source, {Change::Op::inspect, probe}, unstoppable));
  STAGE_TRY(apply_one(destination, {Change::Op::remove_folder, probe}, unstoppable));
  STAGE_TRY(apply_one(destination,
                      {Change::Op::set_metadata, folder, there, std::nullopt,
                       (seen ? here->entry : there).stamp.mtime},
                      unstoppable));
  return seen;
}

}  // namespace stage
