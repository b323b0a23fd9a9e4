#include "sync/safety/move_marks.hpp"

#include <algorithm>

#include "base/paths.hpp"

namespace stage {
namespace {

/// The mark that `other` has for `file`, if that lies under its `root`.
const Record* mark_in(const Ledger& other, std::string_view root, const std::string& file) {
  if (!is_within(file, root)) return nullptr;
  const Record* record = other.find(path_below(root, file));
  // A ledger serves both directions, and the side without a stamp is the one that was emptied.
  return record != nullptr && record->moved && record->source.stamp == Stamp() ? record : nullptr;
}

// Nothing tells whether two addresses are one cluster, so a copy that looks like the moved file is
// taken to be it.
bool may_have_been_moved_by(const Ledger& other, const Step& step) {
  const Stamp& now = step.destination->stamp;
  const auto fits = [&now](const Record* mark) {
    return mark != nullptr && mark->destination.stamp.size == now.size &&
           mark->destination.stamp.mtime.seconds == now.mtime.seconds;
  };
  const Record* same_source =
      mark_in(other, other.source_end(), join_path(step.pair->ledger->source_end(), step.path));
  const Record* same_path =
      mark_in(other, path_of_end(other.destination_end()), destination_path(step));
  // The copy may have been edited since, and a mark need not have a stamp.
  const bool nothing_says_otherwise =
      same_path != nullptr && (step.agreed() == nullptr || same_path->destination.stamp == Stamp());
  return fits(same_source) || fits(same_path) || nothing_says_otherwise;
}

}  // namespace

std::set<std::string> names_moved_into(const std::string& end, const LedgerIndex& ledgers) {
  Ledger listener("", "", end);
  ledgers.inform(listener);
  std::set<std::string> names;
  for (const auto& [name, records] : listener.folder("").agreed_elsewhere) {
    if (std::ranges::any_of(records, &Record::moved)) names.insert(name);
  }
  return names;
}

void heed_move_marks(Run& run, const LedgerIndex& ledgers) {
  std::map<const Ledger*, std::vector<Step*>> at_stake;
  for (Step& step : run.plan.steps) {
    const bool destroys = (step.is(Verdict::replace) && !run.rules.overwrite) ||
                          (step.is(Verdict::remove) && !run.rules.delete_unknown);
    if (destroys && !step.destination_is(Kind::folder))
      at_stake[step.pair->ledger.get()].push_back(&step);
  }
  for (const auto& [ledger, steps] : at_stake) {
    for (Step* step : steps)
      step->findings.may_be_only_copy |= !ledger->knows_all_moves() && step->agreed() == nullptr;
    for (auto& other : ledgers.at_other_addresses(*ledger)) {
      (void)other->load();
      for (Step* step : steps)
        step->findings.may_be_only_copy |= may_have_been_moved_by(*other, *step);
      other.reset();
    }
    for (Step* step : steps) step->decide(run.rules);
  }
}

}  // namespace stage
