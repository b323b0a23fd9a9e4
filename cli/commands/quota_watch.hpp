#pragma once

#include "cli/context.hpp"
#include "cli/output/report.hpp"
#include "cluster/quota_admission.hpp"

namespace stage::cli {

/// Puts a destination's quota into words, before a run and after one that ran out of room.
class QuotaWatch {
public:
  QuotaWatch(Context& context, cluster::SiteFolder folder)
      : context_(context), folder_(std::move(folder)) {}

  /// Starts asking for the quota. What it gives must not outlive this.
  Admission admission();
  /// The same, for a command that stops at a refusal, and has --force.
  Admission stopping_admission();

  /// If the run failed for lack of room, finds out which limit it met, and says so.
  void explain(const Status& outcome, Tally& tally);

private:
  Context& context_;
  const cluster::SiteFolder folder_;
  std::optional<cluster::QuotaAdmission> admission_;
};

}  // namespace stage::cli
