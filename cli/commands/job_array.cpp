#include "cli/commands/job_array.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/machine.hpp"
#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "cli/syntax/invocation.hpp"
#include "cron/slurm.hpp"

namespace stage::cli {
namespace {

/// Slurm's usual MaxArraySize allows no more.
constexpr std::uint32_t kMostPartitions = 1000;

}  // namespace

Result<Partition> parse_partition(const std::string& text) {
  const auto parts = split(text, '/');
  const auto index = parse_integer<std::uint32_t>(trimmed(parts[0]));
  const auto count = parse_integer<std::uint32_t>(trimmed(parts.back()));
  if (parts.size() == 2 && index && count && *count >= 1 && *count <= kMostPartitions &&
      *index <= *count)
    return Partition{*index % *count, *count};
  return usage_error(fmt::format("--shard takes I/N, with I from 1 to N and N up to {}, not {}",
                                 kMostPartitions, printable(text)));
}

std::vector<Flag> JobArray::flags() {
  return {{"--slurm", "N", "split the work among N Slurm jobs, and then verify the whole", &size},
          {"--sbatch", "OPTIONS", "for --slurm, as '--account=def-philg --time=6:00:00'", &sbatch}};
}

Status JobArray::submit(const Syntax& copy, const std::vector<std::string>& operands, bool dry_run,
                        Context& context) {
  const auto count = parse_integer<std::uint32_t>(trimmed(size.value_or("")));
  if (!count || *count < 1 || *count > kMostPartitions)
    return usage_error(fmt::format("--slurm takes a number from 1 to {}, not {}", kMostPartitions,
                                   printable(size.value_or(""))));
  STAGE_ASSIGN(auto users_options, cron::sbatch_words(sbatch));
  const cluster::Site* site = context.places.site_of("");
  if (site == nullptr || site->slurm_memory)
    std::ranges::move(cron::slurm_memory(users_options), std::back_inserter(users_options));
  if (site != nullptr && !site->compute_writes_home && is_within(state_folder(), home_folder()))
    return usage_error("compute nodes at " + printable(site->title) +
                           " cannot write in your home, where the jobs keep their logs and records",
                       "set XDG_STATE_HOME to a folder in scratch for this command");
  CommonFlags common = context.flags;
  std::vector<Flag> given = common.flags();
  given.insert(given.end(), copy.flags.begin(), copy.flags.end());
  const auto line = [&](const std::string& name, const std::string& extra, const auto& wanted) {
    const auto words = words_for(given, [&](const std::string& flag) {
      return !is_among(flag, "--slurm --sbatch --dry-run --json --log-file") && wanted(flag);
    });
    return fmt::format("{} {}{}{}{} -- {}", shell_quoted(context.own_path()), name, extra,
                       words.empty() ? "" : " ", shell_line(words), shell_line(operands));
  };
  CommonFlags unused;
  Invocation verify;
  STAGE_TRY(verify.choose("verify", unused));

  const std::string logs = join_path(state_folder(), "slurm");
  cron::Batch array{
      {"--job-name=stage-" + copy.name, fmt::format("--array=1-{}", *count),
       cron::slurm_output(logs, "%A_%a.out")},
      "exec " + line(copy.name, fmt::format(" --shard \"$SLURM_ARRAY_TASK_ID/{}\"", *count),
                     [](const std::string& flag) {
                       return !is_among(flag, "--delete --delete-unknown --move");
                     })};
  // The closing copy sends the markers, removes files and makes folders read-only, which a job that
  // sees only its share must not.
  std::string without_markers;
  for (const std::string& pattern : markers_for(context.config()).patterns())
    without_markers += " --exclude " + shell_quoted(pattern);
  cron::Batch last{
      {"--job-name=stage-verify"},
      line("verify", without_markers,
           [&](const std::string& flag) { return verify.find_flag(flag) != nullptr; }) +
          " &&\nexec " + line(copy.name, "", [](const std::string& /*flag*/) { return true; })};
  for (cron::Batch* batch : {&array, &last}) {
    batch->options.insert(batch->options.end(),
                          {"--open-mode=append", "--time=3:00:00", "--mail-type=FAIL"});
    batch->options.insert(batch->options.end(), users_options.begin(), users_options.end());
  }
  if (dry_run) {
    last.options.emplace_back("--dependency=afterany:ARRAY");
    context.console.result(array.shown() + std::string(trimmed(last.shown())));
    return {};
  }
  if (const Status made = make_private_folder(logs); !made)
    return made.error().within("cannot make " + printable(logs));
  STAGE_ASSIGN(array_job, array.submit());
  const std::string verdict = array_job + "_verify.out";
  last.options.insert(last.options.begin(),
                      {"--dependency=afterany:" + array_job, cron::slurm_output(logs, verdict)});
  const auto submitted = last.submit();
  if (!submitted)
    return submitted.error().within("job " + array_job + " will copy, but nothing will verify it");
  final_job = *submitted;
  context.console.say(fmt::format("Submitted job {} with {}, and job {} to verify the whole.",
                                  array_job, counted(*count, "shard"), final_job));
  context.console.say("Nothing is copied yet. The verdict will be in " +
                      printable(join_path(logs, verdict)));
  return {};
}

}  // namespace stage::cli
