#include "sync/apply/execute.hpp"

#include <algorithm>

#include "sync/apply/bundles.hpp"
#include "sync/apply/databases.hpp"
#include "sync/apply/folders.hpp"
#include "sync/apply/links.hpp"
#include "sync/apply/markers.hpp"
#include "sync/apply/metadata.hpp"
#include "sync/apply/removals.hpp"
#include "sync/apply/renames.hpp"
#include "sync/apply/send.hpp"

namespace stage {
namespace {

void record_unchanged(const Run& run) {
  for (const Step& step : run.plan.steps) {
    if (step.is(Verdict::in_step) && !step.source_is(Kind::folder))
      step.pair->ledger->agree(step.path, agreement(step.facts()));
  }
}

}  // namespace

Status execute(Run& run) {
  record_unchanged(run);
  const auto has_work = [](const Step& step) { return step.writes(); };
  if (std::any_of(run.plan.steps.begin(), run.plan.steps.end(), has_work)) {
    for (Pair& pair : run.pairs) pair.ledger->begin_changes();
  }
  for (const auto stage : {open_folders, make_way, make_folders}) STAGE_TRY(stage(run));
  for (const auto stage : {copy_duplicates, rename_moved, send_bundles, send_databases, send_files,
                           fix_metadata, make_hard_links}) {
    Status sent = stage(run);
    if (sent.is(ErrorKind::no_space)) STAGE_TRY(close_folders(run));
    if (!sent) return sent;
  }
  run.ends.observer.on_phase(Phase::finishing, 0, 0);
  for (const auto stage : {make_links, remove_extras, send_markers, close_folders})
    STAGE_TRY(stage(run));
  return {};
}

}  // namespace stage
