#include "sync/pipeline.hpp"

#include "sync/apply/databases.hpp"
#include "sync/plan/acls.hpp"
#include "sync/plan/compare.hpp"
#include "sync/plan/databases.hpp"
#include "sync/plan/duplicates.hpp"
#include "sync/plan/hard_links.hpp"
#include "sync/plan/review.hpp"
#include "sync/plan/scanner.hpp"
#include "sync/safety/deletion_guard.hpp"
#include "sync/safety/evident_copy.hpp"
#include "sync/safety/move_marks.hpp"

namespace stage {

Run start_run(const Endpoints& ends, const SyncOptions& options, std::deque<Pair>& pairs) {
  Run run{ends, options, options.rules, pairs};
  run.rules.keep_every_step |= options.hard_links;
  // A restore has rules of its own for them, and so has gdrive's sync.
  run.rules.heeds_databases =
      options.mode != SyncOptions::Mode::verify && !options.amend && !options.backups_are_files;
  run.rules.source = ends.source.capabilities();
  run.rules.destination = ends.destination.capabilities();
  if (options.mode == SyncOptions::Mode::verify) {
    run.rules.checksum = run.rules.overwrite = true;
    run.rules.mends_modes = run.rules.mends_times = false;
  }
  return run;
}

Status run_pipeline(Run& run, const LedgerKeeper& keeper, Layout& layout) {
  const SyncOptions& options = run.options;
  for (Pair& pair : run.pairs) pair.census = {};
  STAGE_TRY(scan(run));
  STAGE_TRY(layout.add_facts(run));
  STAGE_TRY(compare_doubtful(run));
  STAGE_TRY(refuse_spills(run));
  heed_evident_copies(run);
  if (options.mode != SyncOptions::Mode::verify) heed_move_marks(run, keeper.index());
  if (options.amend) STAGE_TRY(options.amend(run));
  heed_databases(run);
  leave_out_acl_masks(run);
  STAGE_TRY(find_duplicates(run));
  STAGE_TRY(find_hard_links(run));
  Status guarded = guard_deletions(run);
  if (!guarded && run.applies()) return guarded;
  review(run);
  const Demand demand = layout.prepare(run);
  Status fits = options.admit ? options.admit(demand) : Status{};
  if (run.applies()) {
    STAGE_TRY(fits);
    record_strangers(run);
    STAGE_TRY(layout.carry_out(run));
    return confirm_databases(run);
  }
  if (!fits) run.ends.observer.on_note("a real run would end with: " + fits.error().sentence());
  preview(run);
  return guarded;
}

}  // namespace stage
