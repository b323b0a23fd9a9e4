#pragma once

#include "cli/filter_flags.hpp"
#include "cli/landing.hpp"
#include "cli/report.hpp"
#include "sync/sync.hpp"

namespace stage::cli {

/// What push, pull, diff and verify share: from typed places to the engine, and back to words.
class TransferCommand : public Command {
public:
  void describe(Json& document) const override;

protected:
  /// The flags that shape a plan, with those of the filter.
  std::vector<Flag> plan_flags();
  Result<ExitCode> transfer(const std::vector<std::string>& operands, SyncOptions::Mode mode,
                            Context& context);

  FilterFlags filter_;
  bool dry_run_ = false;
  Tally tally_;

private:
  Status read_options(const Context& context);
  Status run_landings(Context& context);

  SyncOptions options_;
  std::optional<std::string> chmod_;
  std::vector<Landing> landings_;
};

}  // namespace stage::cli
