#include "sync/plan/hard_links.hpp"

namespace stage {
namespace {

/// The lower, the better a step suits as the one that the others link to.
int cost_as_original(const Step& step) {
  return !step.writes() ? 0 : step.comes_by_rename() ? 1 : 2;
}

void join_group(const std::vector<Step*>& names) {
  Step* original = *std::min_element(names.begin(), names.end(), [](const Step* a, const Step* b) {
    return cost_as_original(*a) < cost_as_original(*b);
  });
  for (Step* step : names) {
    if (step == original || cost_as_original(*step) < 2 ||
        step->source->stamp != original->source->stamp)
      continue;
    step->same_file_as = original;
    step->duplicate.reset();
  }
}

/// SFTP shows no inodes, so copies with one stamp may be names of one file.
void note_possible_links(Run& run) {
  std::map<std::string, std::vector<Step*>> alike;
  for (Step& step : run.plan.steps) {
    if (step.destination_is(Kind::file) && step.agreed() != nullptr)
      alike[format_stamp(step.destination->stamp)].push_back(&step);
  }
  for (const auto& [stamp, names] : alike) {
    for (Step* step : names) {
      step->findings.may_be_linked |= names.size() > 1;
      step->decide(run.rules);
    }
  }
}

}  // namespace

Status find_hard_links(Run& run) {
  if (!run.options.hard_links) return {};
  note_possible_links(run);
  std::map<std::string, std::string> inodes;
  for (const Pair& pair : run.pairs) {
    auto found = pair.is_tree() ? run.ends.source.linked_files(pair.source_root, run.ends.cancel)
                                : decltype(inodes)();
    if (ends_the_run(found)) return found.error();
    if (found)
      inodes.merge(*found);
    else
      run.ends.observer.on_note("hard links are copied as separate files: " +
                                found.error().message);
  }
  std::map<std::string_view, std::vector<Step*>> groups;
  for (Step& step : run.plan.steps) {
    const bool will_be_there =
        step.writes() || step.is(Verdict::in_step) || step.is(Verdict::fix_metadata);
    const auto inode =
        will_be_there && step.source_is(Kind::file) && !step.resume && !step.is_marker
            ? inodes.find(source_path(step))
            : inodes.end();
    if (inode != inodes.end()) groups[inode->second].push_back(&step);
  }
  for (const auto& [inode, names] : groups) join_group(names);
  return {};
}

}  // namespace stage
