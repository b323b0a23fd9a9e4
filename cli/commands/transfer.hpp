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
  Status refuse_bad_combinations() const;
  Status submit_array(const std::vector<std::string>& operands, Context& context);
  Status run_landings(Context& context);
  Status run_groups(LookedUp& found, Context& context);
  Status unpack(const SyncRequest& request, Observer& observer, const Cancel& cancel);

  SyncOptions options_;
  std::optional<std::string> chmod_;
  std::optional<std::string> times_;
  std::optional<std::string> partition_;
  JobArray array_;
  bool pack_ = false;
  bool unpack_ = false;
  std::optional<std::string> shard_size_text_;
  std::uint64_t shard_size_ = kGiB;
  std::uint64_t shards_written_ = 0;
  std::vector<Landing> landings_;
};

}  // namespace stage::cli
