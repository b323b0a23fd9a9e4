#include "sync/apply/markers.hpp"

#include "base/paths.hpp"
#include "sync/apply/send.hpp"
#include "sync/apply/steps.hpp"

namespace stage {
namespace {

bool hold_back(const Run& run, Step& marker) {
  if (lost_its_folder(run, marker)) return true;
  if (run.options.filter.partition.is_part()) {
    run.drop(marker, Problem::What::skipped,
             {ErrorKind::failed,
              "it would say that its folder is complete, which one --shard cannot know",
              "run once more without --shard when all have finished"});
  } else if (run.shortfalls->has(parent_of(destination_path(marker)))) {
    run.drop(marker, Problem::What::failed,
             {ErrorKind::failed,
              "it says that its folder is complete, so it waits until the rest has arrived"});
  } else if (run.left_out->has(parent_of(destination_path(marker)))) {
    run.drop(marker, Problem::What::skipped,
             {ErrorKind::failed,
              "it would say that its folder is complete, but files are left out by size or age"});
  }
  return marker.is_dropped();
}

}  // namespace

Status send_markers(Run& run) {
  auto levels =
      by_depth(run.plan.select([](const Step& step) { return step.is_marker && step.writes(); }));
  // A folder is complete only with the markers below it.
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    std::erase_if(*level, [&run](Step* marker) { return hold_back(run, *marker); });
    announce_copying(run, *level);
    STAGE_TRY(send_steps(run, *level));
  }
  return {};
}

}  // namespace stage
