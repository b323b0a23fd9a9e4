#include "sync/safety/deletion_guard.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stage {

Status guard_deletions(const Run& run) {
  const Plan& plan = run.plan;
  if (!run.rules.deletes() || run.options.force) return {};
  const auto deletes_a_file = [](const Step& step) {
    return step.is(Verdict::remove) && !step.findings.in_the_way && !step.renamed_away &&
           !step.destination_is(Kind::folder);
  };
  return guard_deletions(plan.files_given_up + std::ranges::count_if(plan.steps, deletes_a_file),
                         plan.source_files, plan.files_given_up + plan.destination_files);
}

Status guard_deletions(std::uint64_t removals, std::uint64_t source_files,
                       std::uint64_t destination_files) {
  const bool emptied = source_files == 0 && destination_files > 0;
  if (!emptied && removals * 2 <= destination_files) return {};
  return Error{ErrorKind::guard,
               fmt::format("{}this would delete {} of the destination's {}, so nothing was changed",
                           emptied ? "the source is empty: " : "", format_count(removals),
                           counted(destination_files, "file")),
               "check the source, or add --force to go ahead"};
}

}  // namespace stage
