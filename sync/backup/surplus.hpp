#pragma once

#include "sync/backup/backup.hpp"
#include "sync/store/store.hpp"

namespace stage::backup {

/// The versions that a run lets go.
struct Surplus {
  Spool<Version> rows;
  std::uint64_t versions = 0;
};

/// Each path keeps as many whole contents as --keep-versions says, its newest cut one, any that
/// vanished or that a pinned snapshot has, and those of which any of these is the start.
Surplus surplus_in(const Catalog& catalog, const BackupOptions& options);

/// How many versions the prune that follows a run will remove. Empty if none is needed.
std::optional<std::uint64_t> foresee_prune(const Store& store, const BackupOptions& options);

/// What a lost manifest named looks like garbage. Only a prune that was asked for may take that.
bool has_a_damaged_snapshot(const Store& store);

}  // namespace stage::backup
