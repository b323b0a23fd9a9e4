#include "cli/commands/tape_rules.hpp"

namespace stage::cli {

const cluster::Tape* tape_of(const cluster::SiteFolder& folder) {
  const cluster::Area* area = folder.area();
  return area != nullptr && area->tape ? &*area->tape : nullptr;
}

void keep_rules_of(const cluster::Tape& tape, std::string remedy, SyncOptions& options) {
  if (options.force) return;
  options.admits_first = true;
  options.admit = [&tape, remedy = std::move(remedy),
                   shard_size = options.pack ? std::optional(options.shard_size) : std::nullopt,
                   fits_the_quota = options.admit](const Demand& demand) -> Status {
    STAGE_TRY(tape.admit({demand.files, demand.bytes, demand.largest, shard_size}, remedy));
    return fits_the_quota(demand);
  };
}

}  // namespace stage::cli
