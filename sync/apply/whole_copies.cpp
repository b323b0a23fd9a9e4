#include "sync/apply/whole_copies.hpp"

#include "sync/apply/steps.hpp"
#include "sync/copy/probes.hpp"

namespace stage {
namespace {

/// A database is whole or not only together with its log.
bool has_a_copy_to_keep(const Run& run, const Step& step) {
  return step.source_is(Kind::file) && step.destination_is(Kind::file) &&
         step.destination->stamp.size > 0 && !step.bundled && !run.rules.overwrite;
}

}  // namespace

bool may_cost_a_whole_copy(const Run& run, const Step& step, Wholeness found, std::uint64_t size) {
  return (found == Wholeness::cut || size == 0) && has_a_copy_to_keep(run, step);
}

Result<std::set<const Step*>> whole_at_the_destination(const Run& run, std::vector<Step*> steps) {
  std::erase_if(steps, [&](const Step* step) { return !has_a_copy_to_keep(run, *step); });
  std::vector<Probe> copies;
  copies.reserve(steps.size());
  for (const Step* step : steps)
    copies.push_back({destination_path(*step), step->destination->stamp.size});
  STAGE_ASSIGN(const auto verdicts, probe_wholeness(run.ends.destination, copies, run.ends.cancel));
  std::set<const Step*> whole;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (verdicts[i] == Wholeness::whole) whole.insert(steps[i]);
  }
  return whole;
}

Error whole_copy_was_kept() {
  return {ErrorKind::changed, "it was not written to its end, so its whole copy was kept",
          "run this again once it is whole, or add --overwrite"};
}

}  // namespace stage
