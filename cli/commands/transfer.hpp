#pragma once

#include "cli/commands/job_array.hpp"
#include "cli/output/report.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "places/mappings.hpp"
#include "sync/sync.hpp"

namespace stage::cli {

/// What push, pull, diff and verify share: from typed places to the engine, and back to words.
class TransferCommand : public Command {
public:
  void describe(Json& document) const override;

protected:
  /// The flags that shape a plan, with those of the filter.
  std::vector<Flag> plan_flags();
  /// Those of a command that writes: --pack, --move.
  std::vector<Flag> copy_flags();
  /// Those that say what the source is: the filter, --unpack and --shard.
  std::vector<Flag> source_flags();
  Result<ExitCode> transfer(const std::vector<std::string>& operands, SyncOptions::Mode mode,
                            Context& context);

  FilterFlags filter_;
  bool dry_run_ = false;
  Tally tally_;

private:
  Status read_options(const Context& context);
  Status refuse_stray_flags() const;
  Status submit_array(const std::vector<std::string>& operands, Context& context);
  Status run_landings(Context& context);
  Status run_groups(LookedUp& found, Context& context);

  SyncOptions options_;
  std::optional<std::string> chmod_;
  std::optional<std::string> times_;
  std::optional<std::string> partition_;
  JobArray array_;
  std::optional<std::string> shard_size_text_;
  std::vector<Landing> landings_;
};

}  // namespace stage::cli
