#include "sync/scan/overlap.hpp"

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage {
namespace {

/// Makes an empty folder called `name` at `to`, and looks for it at `from`.
Result<bool> probe(Transport& source, const std::string& from, const Entry& from_entry,
                   Transport& destination, const std::string& to, const Entry& to_entry,
                   std::string_view name, const Cancel& cancel) {
  if (!apply_one(destination, Change::make_folder(join_path(to, name)), cancel)) {
    // Without the proof, equal times are reason enough to take them for one.
    return from_entry.stamp.mtime.seconds == to_entry.stamp.mtime.seconds;
  }
  const Cancel unstoppable;
  const auto seen = apply_one(source, Change::inspect(join_path(from, name)), unstoppable);
  STAGE_TRY(apply_one(destination, Change::remove_folder(join_path(to, name)), unstoppable));
  const Time before = (seen ? from_entry : to_entry).stamp.mtime;
  STAGE_TRY(apply_one(destination, Change::set_metadata(to, to_entry, std::nullopt, before),
                      unstoppable));
  if (!seen && !seen.is(ErrorKind::not_found)) return seen.error();
  return static_cast<bool>(seen);
}

}  // namespace

Result<bool> places_overlap(Transport& source, const Resolved& from, Transport& destination,
                            const Resolved& to, bool may_write, const Cancel& cancel) {
  if (!is_within(to.path, from.path) && !is_within(from.path, to.path)) return false;
  if (source.identity() == destination.identity()) return true;
  if (!may_write) return false;

  const bool exists = to.entry && to.entry->kind == Kind::folder;
  const std::string folder = exists ? to.path : to.ancestor;
  const Entry& there = exists ? *to.entry : to.ancestor_entry;
  const auto here = apply_one(source, Change::inspect(folder), cancel);
  if (ends_the_run(here)) return here.error();
  if (!here || here->entry.stamp.mtime.seconds != there.stamp.mtime.seconds) return false;
  return probe(source, folder, here->entry, destination, folder, there,
               name_of(temporary_beside("probe", writer_id("probe"))), cancel);
}

Result<bool> same_folder(Transport& source, const std::string& from, Transport& destination,
                         const std::string& to, const Entry& to_entry, std::string_view writer,
                         const Cancel& cancel) {
  const auto here = apply_one(source, Change::inspect(from), cancel);
  if (ends_the_run(here)) return here.error();
  if (!here) return false;
  return probe(source, from, here->entry, destination, to, to_entry, fixed_temporary_name(writer),
               cancel);
}

}  // namespace stage
