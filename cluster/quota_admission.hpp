#pragma once

#include <future>

#include "cluster/reports.hpp"
#include "cluster/site_folder.hpp"
#include "sync/events.hpp"

namespace stage::cluster {

/// Checks a plan against its destination's quota. The quota is asked for from the start, over the
/// login that the run has, so that the answer is there when the plan is.
class QuotaAdmission {
public:
  /// `timeout` is how long a silent link is waited for.
  QuotaAdmission(SiteFolder folder, Millis timeout, const Cancel& cancel);
  ~QuotaAdmission() { stop_.request(); }

  enum class Pass { nothing_against, answer_too_slow };

  /// Fails as `guard` if the demand cannot fit. A quota that is unknown lets it pass.
  Result<Pass> admit(const Demand& demand);

private:
  /// Empty if they did not come in time.
  std::optional<std::vector<QuotaRow>> rows_for_demand(const Demand& demand);
  Status check(const QuotaRow& row, const Demand& demand);

  const SiteFolder folder_;
  const Millis timeout_;
  Cancel stop_;
  const Steady::time_point start_ = Steady::now();
  std::future<std::vector<QuotaRow>> answer_;
};

}  // namespace stage::cluster
