#include "cli/commands/quota_watch.hpp"

#include <algorithm>

#include "cluster/quota_diagnosis.hpp"

namespace stage::cli {

Admission QuotaWatch::admission() {
  cluster::QuotaAdmission& quota =
      admission_.emplace(folder_, context_.places.access.timeout_or_usual(), context_.interrupted);
  return [this, &quota](const Demand& demand) -> Status {
    STAGE_ASSIGN(const auto pass, quota.admit(demand));
    if (pass == cluster::QuotaAdmission::Pass::answer_too_slow)
      context_.console.detail("the quota was slow to come, so the plan was not checked against it");
    return {};
  };
}

Admission QuotaWatch::stopping_admission() {
  return [admit = admission()](const Demand& demand) -> Status {
    const Status fits = admit(demand);
    if (fits) return {};
    return Error{ErrorKind::guard,
                 (demand.under_way ? "it stopped early, as " : "nothing was sent, as ") +
                     fits.error().message,
                 fits.error().hint + ", or add --force to try anyway"};
  };
}

void QuotaWatch::explain(const Status& outcome, Tally& tally) {
  const auto failed = std::find_if(
      tally.problems.begin(), tally.problems.end(),
      [](const Problem& problem) { return problem.cause.kind == ErrorKind::no_space; });
  const bool names_a_file = failed != tally.problems.end();
  if (!names_a_file && !outcome.is(ErrorKind::no_space)) return;
  const std::string cause =
      cluster::why_no_room(folder_, names_a_file ? failed->path : "", context_.interrupted);
  if (cause.empty()) return;
  tally.notes.push_back("the likely cause: " + cause);
  context_.console.error(tally.notes.back());
}

}  // namespace stage::cli
