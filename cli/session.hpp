#pragma once

#include "cli/context.hpp"

namespace stage::cli {

/// The start and the end that stage's command lines and gdrive's share.
class Session {
public:
  Session(const std::string& program, const Cancel& interrupted)
      : context{console, interrupted, flags, program} {}

  /// Applies the common flags and reads the configuration, once the line has been parsed.
  Status start(const Syntax& syntax);
  /// Flushes the output, and gives the exit code of the process.
  int finish(ExitCode code, const Status& status);

  Console console;
  CommonFlags flags;
  Context context;

private:
  bool mentions_jobs_ = false;
};

/// How a cancelled command is reported, wherever it noticed.
Error interruption();

}  // namespace stage::cli
