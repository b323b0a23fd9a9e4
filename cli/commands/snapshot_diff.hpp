#pragma once

#include "cli/context.hpp"
#include "cli/output/report.hpp"
#include "sync/inside/changes.hpp"

namespace stage::cli {

/// `stage diff` with one operand: what changed between two snapshots of a backup.
class SnapshotDiff {
public:
  std::vector<Flag> flags();
  Result<ExitCode> run(const std::string& operand, Context& context);
  void describe(Json& document) const;

private:
  void print(Console& console) const;

  std::optional<std::string> from_;
  std::optional<std::string> to_;
  Changes changes_;
  Tally tally_;
};

}  // namespace stage::cli
