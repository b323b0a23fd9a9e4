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
  const std::uint64_t removals =
      plan.files_given_up + std::ranges::count_if(plan.steps, deletes_a_file);
  const std::uint64_t files = plan.files_given_up + plan.destination_files;
  const bool emptied = plan.source_files == 0 && files > 0;
  if (!emptied && removals * 2 <= files) return {};
  return Error{ErrorKind::guard,
               fmt::format("{}this would delete {} of the destination's {}, so nothing was changed",
                           emptied ? "the source is empty: " : "", format_count(removals),
                           counted(files, "file")),
               "check the source, or add --force to go ahead"};
}

}  // namespace stage
