#include "sync/plan/run.hpp"

#include "base/paths.hpp"

namespace stage {

std::string source_path(const Step& step) { return join_path(step.pair->source_root, step.path); }

std::string destination_path(const Step& step) {
  return join_path(step.pair->destination_root, step.path);
}

std::string shown_path(const Step& step) {
  const Pair& pair = *step.pair;
  if (!pair.is_tree())
    return step.path.empty() ? std::string(name_of(pair.source_root)) : step.path;
  const std::string path = join_path(pair.mappings[0]->label, step.path);
  return path.empty() ? "." : path;
}

bool is_as_recorded(const Step& step) {
  const Record* record = step.agreed();
  return record != nullptr && step.destination_is(record->kind) &&
         !looks_like(step.intended(), *step.destination) &&
         (record->kind == Kind::link ? record->digest == Digest::of(step.destination->target)
                                     : record->destination.trusted &&
                                           record->destination.stamp == step.destination->stamp);
}

Effect effect_of(const Step& step) {
  const Entry& entry = step.source ? *step.source : *step.destination;
  const bool is_folder = entry.kind == Kind::folder;
  Effect::What what = Effect::What::metadata;
  if (step.is(Verdict::create)) what = Effect::What::create;
  if (step.is(Verdict::replace)) what = Effect::What::replace;
  if (step.writes() && is_folder) what = Effect::What::mkdir;
  if (step.is(Verdict::remove)) what = Effect::What::remove;
  if (step.comes_by_rename()) what = Effect::What::rename;
  return {what, shown_path(step), entry.kind == Kind::file ? entry.stamp.size : 0, is_folder,
          step.comes_by_rename() ? shown_path(*step.duplicate->leaving) : ""};
}

Demand demand_of(const Plan& plan) {
  Demand demand;
  std::uint64_t already_there = 0;
  for (const Step& step : plan.steps) {
    if (!step.writes() || step.comes_by_rename() || step.same_file_as != nullptr) continue;
    demand.files += step.destination ? 0 : 1;
    const std::uint64_t size = step.source_is(Kind::file) ? step.source->stamp.size : 0;
    demand.bytes += size;
    demand.largest = std::max(demand.largest, size);
    if (step.destination_is(Kind::file)) already_there += step.destination->stamp.size;
    if (step.resume) already_there += step.resume->first.length;
  }
  demand.bytes -= std::min(demand.bytes, already_there);
  return demand;
}

void Shortfalls::add(std::string_view folder) {
  const std::lock_guard lock(mutex_);
  while (folders_.emplace(folder).second) folder = parent_of(folder);
}

bool Shortfalls::has(std::string_view folder) const {
  const std::lock_guard lock(mutex_);
  return folders_.contains(folder);
}

void Run::drop(Step& step, Problem::What what, Error cause) const {
  step.progress = what == Problem::What::failed ? Step::Progress::failed : Step::Progress::dropped;
  if (cause.kind == ErrorKind::denied && cause.hint.empty()) cause.hint = "check its permissions";
  const bool follows =
      step.parent != nullptr && step.parent->is_dropped() && what == Problem::What::failed;
  Problem problem{what, shown_path(step), std::move(cause), follows};
  if (what == Problem::What::conflict && step.source_is(Kind::file) &&
      step.destination_is(Kind::file))
    problem.source_file = source_path(step);
  if (problem.is_failure()) shortfalls->add(parent_of(destination_path(step)));
  ends.observer.on_problem(problem);
}

void Run::drop_unreadable(Step& step, const Error& cause) const {
  Problem problem = unreadable_source({}, cause);
  drop(step, problem.what, std::move(problem.cause));
}

void Run::drop_unwritable(Step& step, const Error& cause) const {
  drop(step, Problem::What::failed,
       cause.kind == ErrorKind::changed ? cause : cause.within("cannot write the destination"));
}

}  // namespace stage
