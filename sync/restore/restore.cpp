#include "sync/restore/restore.hpp"

#include "base/background.hpp"
#include "sync/restore/spare_the_living.hpp"

namespace stage::backup {

Status restore(RestoreRequest request, std::optional<std::int64_t>& snapshot, Observer& observer,
               const Cancel& cancel) {
  SyncOptions& options = request.options;
  request.backup.reads_everything =
      !request.to.entry && request.choice.globs.empty() && options.mode == SyncOptions::Mode::apply;
  Chosen chosen;
  std::future<void> freeing;
  STAGE_TRY(with_store(request.backup, observer, cancel, [&](Store& store) -> Status {
    STAGE_ASSIGN(chosen, choose_for_restore(store, request.choice, observer, cancel));
    freeing = free_in_background(std::move(store));
    return {};
  }));
  snapshot = chosen.snapshot;
  if (chosen.items.empty()) return {};

  // What is in a backup was chosen when it was made.
  options.filter.read_ignore_files = false;
  options.filter.outside_links = OutsideLinks::ignore;
  options.rules.checksum = options.rules.overwrite;
  options.rules.only_missing = !options.rules.overwrite;
  // Where there is nothing to amend, files can be sent while the plan is still being made.
  if (request.to.entry || !chosen.parts.empty()) {
    options.amend = [&](Run& run) {
      return spare_the_living(run, chosen.parts, request.backup.place);
    };
  }
  Archive archive(request.backup.place, request.backup.root.path, std::move(chosen.items));
  return synchronize(
      {archive, request.destination, {{archive.root(), request.to}}, options, request.state},
      observer, cancel);
}

}  // namespace stage::backup
