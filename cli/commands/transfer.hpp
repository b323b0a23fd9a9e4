#pragma once

#include "cli/transfer/transfer.hpp"

namespace stage::cli {

/// What push, pull, diff and verify share.
class TransferCommand : public Command {
public:
  void describe(Json& document) const override;

protected:
  /// Runs the line as it was typed, and prints its summary.
  Result<ExitCode> run_line(const std::vector<std::string>& operands, SyncOptions::Mode mode,
                            Context& context);
  /// What a command does with a line whose places have been worked out.
  virtual Status carry_out(Transfer& transfer, Context& /*context*/) { return transfer.run(); }
  Result<ExitCode> conclude(const Status& status, Console& console) const;

  TransferFlags flags_;
  Tally tally_;
  std::vector<Landing> landings_;
};

}  // namespace stage::cli
