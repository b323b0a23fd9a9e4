#include "sync/plan/acls.hpp"

namespace stage {
namespace {

template <class Narrow>
void narrow_by_masks(Run& run, Transport& place, const std::vector<Step*>& steps,
                     std::string (*path_of)(const Step&), Narrow narrow) {
  if (steps.empty()) return;
  std::vector<std::string> paths;
  paths.reserve(steps.size());
  for (const Step* step : steps) paths.push_back(path_of(*step));
  const std::vector<std::uint16_t> masks = place.acl_masks(paths, run.ends.cancel);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (masks[i] == 0) continue;
    narrow(*steps[i], masks[i]);
    steps[i]->decide(run.rules);
  }
}

}  // namespace

void leave_out_acl_masks(Run& run) {
  if (!run.rules.mends_modes) return;
  const auto takes_sources_mode = [](const Step& step) {
    return (step.writes() || step.is(Verdict::fix_metadata)) && !step.source_is(Kind::link) &&
           favours_the_group(step.source->mode);
  };
  narrow_by_masks(run, run.ends.source, run.plan.select(takes_sources_mode), source_path,
                  [&run](Step& step, std::uint16_t mask) {
                    Entry plain = *step.source;
                    plain.mode &= ~mask;
                    const std::uint16_t allowed = run.rules.modes.mode_for(plain, /*shared=*/false);
                    step.mode &= ~mask | allowed;
                  });
  const auto takes_over_mode = [](const Step& step) {
    return step.is(Verdict::replace) && step.findings.keeps_group_rights;
  };
  narrow_by_masks(run, run.ends.destination, run.plan.select(takes_over_mode), destination_path,
                  [](Step& step, std::uint16_t mask) { step.mode &= ~mask; });
}

}  // namespace stage
