#pragma once

#include "cluster/purge.hpp"
#include "places/config.hpp"
#include "sync/fates/shift.hpp"
#include "sync/state/ledger_keeper.hpp"

// What a backup must know of the folder that it saves, beyond what the command line says.

namespace stage {

backup::FateRules fate_rules_for(const Config& config,
                                 const std::optional<cluster::PurgeRule>& purge);

/// For Filter::is_own_folder: this machine's state and credentials, and their usual places on any.
Result<std::function<bool(std::string_view)>> own_folder_test(const State& state,
                                                              const Cancel& cancel);

}  // namespace stage
