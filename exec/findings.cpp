#include "exec/findings.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace stage::exec {

void Findings::on_effect(const Effect& effect) {
  if (effect.what != Effect::What::create && effect.what != Effect::What::replace) return;
  const std::lock_guard lock(mutex_);
  ++written.files;
  written.bytes += effect.size;
}

void Findings::on_problem(const Problem& problem) {
  log_.detail(printable(problem.path) + ": " + problem.cause.message);
  const std::lock_guard lock(mutex_);
  problems.push_back(problem);
}

void Findings::on_note(const std::string& text) {
  const std::lock_guard lock(mutex_);
  notes.push_back(text);
}

void Findings::on_link_lost(const Error& cause, Millis /*delay*/) {
  log_.detail(cause.message);
  // The run starts over, and meets them again if they are still there.
  const std::lock_guard lock(mutex_);
  problems.clear();
}

Status Findings::verdict(const Status& outcome) const {
  const auto first = std::ranges::find_if(problems, &Problem::is_failure);
  if (!outcome || first == problems.end()) return outcome;
  const auto others = std::count_if(first + 1, problems.end(), std::mem_fn(&Problem::is_failure));
  return first->cause.within(printable(first->path) +
                             (others > 0 ? " (and " + format_count(others) + " more)" : ""));
}

}  // namespace stage::exec
