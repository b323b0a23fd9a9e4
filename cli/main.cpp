#include "cli/app.hpp"
#include "cli/signals.hpp"
#include "transports/ssh/ssh_host.hpp"

int main(int argc, char** argv) {
  if (const auto code = stage::ssh::run_askpass_helper(argc, argv)) return *code;
  const stage::Cancel& interrupted = stage::cli::watch_signals();
  return stage::cli::run_app(argv[0], {argv + 1, argv + argc}, interrupted);
}
