#include "cli/transfer.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/mappings.hpp"
#include "cli/summary.hpp"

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

/// "narval/data" for "narval:data" makes a local copy that looks just like a success.
void note_forgotten_colon(const Landing& landing, Context& context) {
  const std::string first(split(landing.destination.path, '/')[0]);
  if (!landing.source.host.empty() || !landing.destination.host.empty() || !is_plain_name(first))
    return;
  if (!ssh::is_host_alias(first, context.flags.ssh_config.value_or(""))) return;
  context.console.warning(fmt::format(
      "{0} is a folder on this machine here; for the host, write {0}:", printable(first)));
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
       "delete even if the source is empty, or over half of the destination would go",
       &options_.force},
      {"--chmod", "MODES", "modes for the copies, as D755,F644 or g+rX", &chmod_}};
  for (Flag& flag : filter_.flags()) flags.push_back(std::move(flag));
  return flags;
}

Status TransferCommand::read_options(const Context& context) {
  STAGE_ASSIGN(options_.filter, filter_.filter(context.config));
  STAGE_ASSIGN(options_.bytes_per_second, filter_.bytes_per_second());
  if (chmod_) {
    STAGE_ASSIGN(options_.rules.modes, ModeRules::parse(*chmod_));
  }
  return {};
}

Result<ExitCode> TransferCommand::transfer(const std::vector<std::string>& operands,
                                           SyncOptions::Mode mode, Context& context) {
  options_.mode = mode;
  STAGE_TRY(read_options(context));
  STAGE_ASSIGN(landings_, plan_landings({operands.begin(), operands.end() - 1}, operands.back()));
  if (options_.filter.selection && landings_.size() > 1)
    return usage_error("--files-from takes one source");
  print_mappings(context.console, landings_);
  note_forgotten_colon(landings_[0], context);

  const Status status = run_landings(context);
  print_summary(context.console, tally_, options_, static_cast<bool>(status));
  STAGE_TRY(status);
  return tally_.has_failures() ? ExitCode::incomplete : ExitCode::done;
}

Status TransferCommand::run_landings(Context& context) {
  STAGE_ASSIGN(LookedUp found, look_up_landings(landings_, options_, context));
  Report report(context.console, tally_, options_.mode == SyncOptions::Mode::preview);
  for (const Problem& problem : found.problems) report.on_problem(problem);
  const State state{context.local, join_path(state_folder(), "ledgers")};
  for (MappingGroup& group : found.groups) {
    const SyncRequest request{*group.source, *group.destination, std::move(group.mappings),
                              options_, state};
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
}

}  // namespace stage::cli
