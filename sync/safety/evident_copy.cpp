#include "sync/safety/evident_copy.hpp"

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "sync/scan/walk.hpp"

namespace stage {
namespace {

std::set<const Pair*> evident_copies(const Run& run) {
  std::map<const Pair*, std::uint64_t> alike;
  for (const Step& step : run.plan.steps) {
    const bool is_alike = step.is(Verdict::in_step) || step.is(Verdict::fix_metadata) ||
                          (step.is(Verdict::replace) && step.comparison.same == true);
    if (is_alike && !step.source_is(Kind::folder)) ++alike[step.pair];
  }
  std::set<const Pair*> copies;
  for (const Pair& pair : run.pairs) {
    if (pair.ledger->is_outdated() || 2 * (pair.census.alike + alike[&pair]) > pair.census.names)
      copies.insert(&pair);
  }
  return copies;
}

/// What cannot be listed is taken to hold some.
Result<bool> holds_files(const Run& run, const std::string& root) {
  Observer silent;
  Walk walk(run.ends.destination, nullptr, /*follow_links=*/false, silent);
  bool found = false;
  const std::function<void(const std::string&)> look_in = [&](const std::string& folder) {
    walk.add(folder, std::nullopt,
             [&, folder](const Result<Listing>& listing, const Result<Listing>&) {
               const auto is_file = [](const Entry& entry) {
                 return entry.kind != Kind::folder && !writer_of_temporary(entry.name);
               };
               found = found || !listing || std::ranges::any_of(*listing, is_file);
               if (found) return Status{};
               for (const Entry& entry : *listing) {
                 if (entry.kind == Kind::folder) look_in(join_path(folder, entry.name));
               }
               return Status{};
             });
  };
  look_in(root);
  STAGE_TRY(walk.run(run.ends.cancel));
  return found;
}

/// Then it is no leftover from before the ledger, but was made there, beside one that was made
/// here.
bool appeared_since_the_last_run(const Step& step) {
  const Record* folder = step.parent == nullptr ? nullptr : step.parent->agreed();
  const Ledger& ledger = *step.pair->ledger;
  return folder != nullptr && ledger.last_run_finished() && !ledger.is_outdated() &&
         step.destination->stamp.mtime.seconds >= folder->source.stamp.mtime.seconds;
}

}  // namespace

bool may_spill(const Run& run, const Pair& pair) {
  const Mapping& mapping = *pair.mappings[0];
  return mapping.unless_its_copy && mapping.destination.entry && !run.rules.overwrite &&
         !pair.ledger->has_history();
}

Status refuse_spills(const Run& run) {
  for (const Pair& pair : run.pairs) {
    if (!may_spill(run, pair) || evident_copies(run).contains(&pair)) continue;
    bool is_taken = pair.census.has_files;
    if (!is_taken && pair.census.has_unlisted_folders) {
      STAGE_ASSIGN(is_taken, holds_files(run, pair.destination_root));
    }
    if (is_taken) return *pair.mappings[0]->unless_its_copy;
  }
  return {};
}

void record_strangers(const Run& run) {
  for (const Step& step : run.plan.steps) {
    const bool is_unknown = step.verdict == Verdict::conflict_unknown ||
                            step.verdict == Verdict::conflict_newer ||
                            step.verdict == Verdict::conflict_elsewhere;
    if (is_unknown) step.pair->ledger->agree(step.path, Record::of_strangers());
  }
}

void heed_evident_copies(Run& run) {
  std::vector<Step*> doubtful = run.plan.select([](const Step& step) {
    return (step.is(Verdict::conflict_unknown) && !step.findings.were_strangers &&
            !appeared_since_the_last_run(step)) ||
           (step.is(Verdict::conflict_changed) && step.pair->ledger->is_outdated());
  });
  if (doubtful.empty()) return;
  const std::set<const Pair*> copies = evident_copies(run);
  std::erase_if(doubtful, [&copies](const Step* step) { return !copies.contains(step->pair); });
  if (doubtful.empty()) return;
  const std::uint32_t user = run.ends.destination.own_user(run.ends.cancel);
  for (Step* step : doubtful) {
    step->findings.own_in_a_copy = step->destination->owner == user;
    step->findings.record_is_outdated = step->pair->ledger->is_outdated();
    step->decide(run.rules);
  }
}

}  // namespace stage
