#pragma once

#include "cli/output/console.hpp"
#include "cli/syntax/command.hpp"
#include "places/places.hpp"
#include "sync/state/ledger_keeper.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::cli {

/// The flags that every command takes.
struct CommonFlags {
  Console::Options output;
  bool help = false;
  bool compress = false;
  drive::Leave drive;
  std::optional<std::string> log_file;
  std::optional<std::string> ssh_config;
  ssh::Overrides ssh;
  std::optional<std::string> config;
  std::optional<std::string> client;
  std::optional<std::string> timeout;
  std::optional<std::string> key;

  std::vector<Flag> flags();
};

/// What a command has to work with.
struct Context {
  Console& console;
  const Cancel& interrupted;
  const CommonFlags& flags;
  std::string program;
  Places places{interrupted};
  LocalTransport local;

  /// Checks the common flags, applies them to `places`, and opens the log.
  Status prepare();
  [[nodiscard]] const Config& config() const { return places.access.config; }

  /// For another process to run. A bare name is found on the PATH, as the shell did.
  [[nodiscard]] std::string own_path() const;

  State state();
};

}  // namespace stage::cli
