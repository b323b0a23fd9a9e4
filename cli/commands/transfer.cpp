#include "cli/commands/transfer.hpp"

#include <fmt/format.h>

#include "cli/output/summary.hpp"

namespace stage::cli {

Result<ExitCode> TransferCommand::run_line(const std::vector<std::string>& operands,
                                           SyncOptions::Mode mode, Context& context) {
  flags_.options.mode = mode;
  STAGE_TRY(flags_.read(context.config()));
  Transfer transfer(syntax().name, flags_, context, tally_);
  STAGE_TRY(transfer.plan(operands));
  landings_ = transfer.landings();
  if (!flags_.array.size) return conclude(carry_out(transfer, context), context.console);

  STAGE_TRY(transfer.check_places());
  if (!landings_[0].source.host.empty() || !landings_[0].destination.host.empty())
    context.console.warning(
        "each job logs in by itself from a compute node, which takes a route from there and no "
        "second factor");
  STAGE_TRY(flags_.array.submit(syntax(), operands, flags_.dry_run, context));
  return ExitCode::done;
}

Result<ExitCode> TransferCommand::conclude(const Status& status, Console& console) const {
  if (tally_.shards_written > 0)
    console.say(fmt::format("Wrote {}.", counted(tally_.shards_written, "shard")));
  // A watch has named each change, and its counts of what it left alone are of many runs.
  if (!flags_.watch) print_summary(console, tally_, flags_.options, static_cast<bool>(status));
  STAGE_TRY(status);
  return tally_.exit_code();
}

void TransferCommand::describe(Json& document) const {
  document.flag("dry_run", flags_.dry_run || flags_.options.mode != SyncOptions::Mode::apply)
      .array("mappings");
  for (const Landing& landing : landings_) {
    document.append("mappings", Json()
                                    .name("source", landing.source.text())
                                    .name("destination", landing.destination.text()));
  }
  tally_.describe(document);
  if (flags_.options.move) document.count("files_moved", tally_.files_moved);
  if (!flags_.array.final_job.empty())
    document.text("array_job", flags_.array.array_job).text("verify_job", flags_.array.final_job);
  if (flags_.options.pack || tally_.shards_written > 0)
    document.count("shards_written", tally_.shards_written);
}

}  // namespace stage::cli
