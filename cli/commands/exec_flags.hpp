#pragma once

#include "cli/context.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "exec/in/input.hpp"
#include "exec/supervisor.hpp"

namespace stage::cli {

/// The flags of `exec`, and the places that they name.
struct ExecFlags {
  std::vector<std::string> in;
  std::optional<std::string> out;
  std::optional<std::string> dir;
  std::optional<std::string> every;
  std::optional<std::string> ahead;
  bool requeue = false;
  bool encrypt = false;
  std::optional<std::string> keep_rotated;
  std::optional<std::string> keep_versions;
  std::optional<std::string> keep_last;
  FilterFlags filter;

  std::vector<Flag> flags();
  /// It also refuses flags that do not go together.
  [[nodiscard]] Result<exec::Policy> policy(const exec::Allocation& allocation);
  /// These log in.
  [[nodiscard]] Result<std::vector<exec::Input>> inputs(Context& context) const;
  [[nodiscard]] Result<exec::OutputRequest> output(Context& context) const;
};

}  // namespace stage::cli
