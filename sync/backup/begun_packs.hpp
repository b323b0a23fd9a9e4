#pragma once

#include "sync/backup/backup_plan.hpp"
#include "sync/store/new_packs.hpp"

// This machine notes how far each large hidden file has got. If a note is lost, the file starts
// over.
namespace stage::backup {

struct BegunPack {
  LonePack pack;
  Partial partial;
};

/// What a note says: all but where the parts lie.
std::optional<BegunPack> parse_progress(std::string_view note);
void note_progress(const State& state, const BegunPack& begun);
void forget_progress(const State& state, PackId pack);

/// By their paths, the plan's uploads that a stopped run has begun. What else lies unfinished among
/// the packs is removed, which takes the lock.
Result<ByName<BegunPack>> take_up_begun_packs(const Store& store, const BackupPlan& plan,
                                              const State& state, const Cancel& cancel);

}  // namespace stage::backup
