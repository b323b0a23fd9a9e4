#include "sync/apply/steps.hpp"

#include <fmt/format.h>
#include "base/text.hpp"

namespace stage {

Status apply_to(Transport& place, const std::vector<Step*>& steps,
                const std::function<Change(Step&)>& change_for, const StepResult& done,
                const Cancel& cancel) {
  std::vector<Change> changes;
  changes.reserve(steps.size());
  for (Step* step : steps) changes.push_back(change_for(*step));
  place.expect_work(changes.size(), 0);
  const auto route = [&](std::size_t index, Result<Outcome> outcome) {
    done(*steps[index], std::move(outcome));
  };
  return place.apply(changes, route, cancel);
}

std::vector<std::vector<Step*>> by_depth(const std::vector<Step*>& steps) {
  std::vector<std::vector<Step*>> levels;
  for (Step* step : steps) {
    std::size_t depth = 0;
    for (const Step* above = step->parent; above != nullptr; above = above->parent) ++depth;
    if (depth >= levels.size()) levels.resize(depth + 1);
    levels[depth].push_back(step);
  }
  return levels;
}

bool lost_its_folder(const Run& run, Step& step) {
  if (step.parent == nullptr || !step.parent->is_dropped()) return false;
  run.drop(step, Problem::What::failed, {ErrorKind::failed, "its folder could not be made"});
  return true;
}

void note_refusal(const Run& run, const Step& step, const Outcome& outcome) {
  if (!outcome.refused) return;
  run.ends.observer.on_note(fmt::format("the time or mode of {} could not be set: {}",
                                        printable(shown_path(step)), outcome.refused->message));
}

}  // namespace stage
