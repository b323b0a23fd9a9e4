#pragma once

#include <future>

#include "cli/machines.hpp"
#include "cli/output/report.hpp"

namespace stage::cli {

/// Asks for a destination's quota while a run is being planned, over the login that it already has.
class QuotaWatch {
public:
  QuotaWatch(Context& context, Place place, Transport& transport);
  ~QuotaWatch() { stop_.request(); }

  /// Fails as `guard` if that cannot fit. A quota that is unknown, or slow to come, lets it pass.
  Status admit(const Resolved& root, const Demand& demand);
  /// The same, for a command that stops, and has --force.
  Status admit_or_force(const Resolved& root, const Demand& demand);

  /// If the run failed for want of room, finds out which kind, and says so.
  void explain(const Resolved& root, const Status& outcome, Tally& tally);

private:
  Result<cluster::Inquiry> inquire(Millis patience);
  std::vector<cluster::QuotaRow> rows_now(const Resolved& root, const Demand& demand);
  [[nodiscard]] cluster::Target target_for(const Resolved& root) const;
  std::string folder_without_setgid(const Resolved& root, const Tally& tally);
  std::string cause_of_failure(const Resolved& root, const Tally& tally);

  Context& context_;
  const Place place_;
  Transport& transport_;
  Cancel stop_;
  const Steady::time_point start_ = Steady::now();
  std::future<Result<cluster::Inquiry>> answer_;
};

}  // namespace stage::cli
