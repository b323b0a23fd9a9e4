#include <cstdio>

#include "base/exit_code.hpp"
#include "base/files.hpp"
#include "cli/app.hpp"
#include "cli/exhaustion.hpp"
#include "cli/signals.hpp"
#include "serve/server.hpp"
#include "transports/ssh/ssh_host.hpp"

int main(int argc, char** argv) {
  if (const stage::Status occupied = stage::occupy_standard_streams(); !occupied) {
    std::fprintf(stderr, "stage: cannot open /dev/null: %s\n", occupied.error().message.c_str());
    return static_cast<int>(stage::ExitCode::incomplete);
  }
  stage::cli::prepare_for_limits(argc, argv);
  if (const auto code = stage::ssh::run_askpass_helper(argc, argv)) return *code;
  // A server reads no configuration, and ends at once on a signal.
  if (stage::serve::is_asked_for(argc, argv)) return stage::serve::run_server();
  const stage::Cancel& interrupted = stage::cli::watch_signals();
  return stage::cli::run_app(argv[0], {argv + 1, argv + argc}, interrupted);
}
