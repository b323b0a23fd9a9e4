#include "cli/commands/transfer.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/commands/place_notes.hpp"
#include "cli/commands/quota_watch.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/times_flag.hpp"
#include "places/mappings.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kMostMappingsShown = 5;

void print_mappings(Console& console, const std::vector<Landing>& landings) {
  for (std::size_t i = 0; i < landings.size(); ++i) {
    const std::string line =
        fmt::format("{} -> {}", landings[i].source.shown(), landings[i].destination.shown());
    i < kMostMappingsShown ? console.say(line) : console.detail(line);
  }
  if (landings.size() > kMostMappingsShown) {
    console.say(fmt::format("({} in all)", counted(landings.size(), "source")));
  }
}

/// Either command takes any places, so swapped ones are no error.
void note_odd_direction(const std::string& command, const Landing& landing, Console& console) {
  const bool outward = landing.source.host.empty();
  if (outward == landing.destination.host.empty() || command != (outward ? "pull" : "push")) return;
  console.warning(fmt::format(
      "this {} copies {} this machine, as the source always comes first; Ctrl-C stops it", command,
      outward ? "from" : "to"));
}

}  // namespace

std::vector<Flag> TransferCommand::plan_flags() {
  Rules& rules = options_.rules;
  std::vector<Flag> flags{
      {"-n,--dry-run", "", "show the plan, and change nothing", &dry_run_},
      {"-c,--checksum", "", "compare content even where size and time agree", &rules.checksum},
      {"--overwrite", "", "replace destination files that changed there, or are newer",
       &rules.overwrite},
      {"--delete", "", "delete what was copied before, is unchanged, and is gone from the source",
       &rules.delete_known},
      {"--delete-unknown", "", "also delete every other file that the source lacks",
       &rules.delete_unknown},
      {"--force", "",
       "go ahead even if the quota seems too small, or over half of the destination would be "
       "deleted",
       &options_.force},
      {"-H,--hard-links", "", "keep the names of one file linked", &options_.hard_links},
      times_flag(times_),
      {"--chmod", "MODES", "modes for the copies, as D755,F644 or g+rX", &chmod_}};
  for (Flag& flag : source_flags()) flags.push_back(std::move(flag));
  return flags;
}

std::vector<Flag> TransferCommand::source_flags() {
  std::vector<Flag> flags = filter_.flags();
  flags.insert(
      flags.end(),
      {{"--unpack", "", "SRC holds the shards of push --pack: take the files in them",
        &options_.unpack},
       {"--shard", "I/N", "take only the Ith of N fixed shares of the files", &partition_}});
  return flags;
}

std::vector<Flag> TransferCommand::copy_flags() {
  std::vector<Flag> flags = plan_flags();
  flags.insert(
      flags.end(),
      {{"--pack", "", "write a folder as a few large tar shards with an index", &options_.pack},
       {"--shard-size", "SIZE", "for --pack (1G)", &shard_size_text_},
       {"--move", "", "remove each source file once its copy is verified", &options_.move}});
  for (Flag& flag : array_.flags()) flags.push_back(std::move(flag));
  return flags;
}

/// Those that the engine never sees. check_options() has the rest.
Status TransferCommand::refuse_stray_flags() const {
  if (array_.size && (options_.pack || options_.hard_links))
    return usage_error("--slurm cannot go with --pack or -H");
  if (partition_ && array_.size) return usage_error("--slurm gives each job its --shard");
  if (!array_.sbatch.empty() && !array_.size) return usage_error("--sbatch is for --slurm");
  if (array_.size && filter_.files_from == "-")
    return usage_error("batch jobs have no standard input", "name a file for --files-from");
  if (shard_size_text_ && !options_.pack) return usage_error("--shard-size is for --pack");
  return {};
}

Status TransferCommand::read_options(const Context& context) {
  STAGE_ASSIGN(options_.filter, filter_.filter(context.config()));
  STAGE_ASSIGN(options_.bytes_per_second, filter_.bytes_per_second());
  if (chmod_) {
    STAGE_ASSIGN(options_.rules.modes, ModeRules::parse(*chmod_));
  }
  if (shard_size_text_) {
    STAGE_ASSIGN(options_.shard_size, parse_size(*shard_size_text_, 1));
  }
  if (partition_) {
    STAGE_ASSIGN(options_.filter.partition, parse_partition(*partition_));
  }
  STAGE_TRY(check_options(options_));
  return refuse_stray_flags();
}

Result<ExitCode> TransferCommand::transfer(const std::vector<std::string>& operands,
                                           SyncOptions::Mode mode, Context& context) {
  options_.mode = mode;
  STAGE_TRY(read_options(context));
  STAGE_ASSIGN(landings_, plan_landings({operands.begin(), operands.end() - 1}, operands.back()));
  if (options_.filter.selection && landings_.size() > 1)
    return usage_error("--files-from takes one source");
  print_mappings(context.console, landings_);
  note_forgotten_colon(landings_[0].source, landings_[0].destination, context);
  if (context.console.is_watched())
    note_odd_direction(syntax().name, landings_[0], context.console);
  if (array_.size) {
    STAGE_TRY(submit_array(operands, context));
    return ExitCode::done;
  }

  const Status status = run_landings(context);
  if (tally_.shards_written > 0)
    context.console.say(fmt::format("Wrote {}.", counted(tally_.shards_written, "shard")));
  print_summary(context.console, tally_, options_, static_cast<bool>(status));
  STAGE_TRY(status);
  return tally_.exit_code();
}

Status TransferCommand::submit_array(const std::vector<std::string>& operands, Context& context) {
  // A slip in a path should not wait in the queue to be found.
  STAGE_ASSIGN(const LookedUp found, look_up_landings(landings_, options_, context.places));
  if (!found.problems.empty())
    return found.problems[0].cause.within(printable(found.problems[0].path));
  if (!landings_[0].source.host.empty() || !landings_[0].destination.host.empty())
    context.console.warning(
        "each job logs in by itself from a compute node, which takes a route from there and no "
        "second factor");
  return array_.submit(syntax(), operands, dry_run_, context);
}

Status TransferCommand::run_landings(Context& context) {
  STAGE_ASSIGN(LookedUp found, look_up_landings(landings_, options_, context.places));
  const Place& place = landings_[0].destination;
  Transport& destination = *found.groups[0].destination;
  const Resolved root = found.groups[0].mappings[0].destination;
  if (options_.mode != SyncOptions::Mode::verify)
    note_new_parent(destination, place, root, context);
  const bool times_matter = !options_.pack && options_.mode != SyncOptions::Mode::verify;
  STAGE_ASSIGN(
      options_.rules.time_of_copies,
      time_for_copies(
          times_, times_matter ? context.places.at_site(place, destination, root).area() : nullptr,
          context.console));
  if (options_.mode != SyncOptions::Mode::apply && !dry_run_) return run_groups(found, context);
  QuotaWatch quota(context, context.places.at_site(place, destination, root));
  if (!options_.force) options_.admit = quota.stopping_admission();
  Status status = run_groups(found, context);
  quota.explain(status, tally_);
  return status;
}

Status TransferCommand::run_groups(LookedUp& found, Context& context) {
  Report report(context.console, tally_, options_.mode == SyncOptions::Mode::preview);
  for (const Problem& problem : found.problems) report.on_problem(problem);
  if (options_.mode == SyncOptions::Mode::apply &&
      found.groups[0].mappings[0].source.entry->kind == Kind::folder)
    note_possible_namesake(found.groups[0].mappings[0].destination, context.console);
  for (MappingGroup& group : found.groups) {
    const SyncRequest request{*group.source, *group.destination, std::move(group.mappings),
                              options_, context.state()};
    STAGE_TRY(synchronize(request, report, context.interrupted));
  }
  return {};
}

void TransferCommand::describe(Json& document) const {
  document.flag("dry_run", dry_run_ || options_.mode != SyncOptions::Mode::apply).array("mappings");
  for (const Landing& landing : landings_) {
    document.append("mappings", Json()
                                    .name("source", landing.source.text())
                                    .name("destination", landing.destination.text()));
  }
  tally_.describe(document);
  if (options_.move) document.count("files_moved", tally_.files_moved);
  if (!array_.final_job.empty())
    document.text("array_job", array_.array_job).text("verify_job", array_.final_job);
  if (options_.pack) document.count("shards_written", tally_.shards_written);
}

}  // namespace stage::cli
