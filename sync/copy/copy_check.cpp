#include "sync/copy/copy_check.hpp"

namespace stage {
namespace {

/// Where that costs no traffic.
Status add_sha256_of_originals(const Endpoints& ends, std::vector<CopyToCheck>& copies) {
  std::vector<CopyToCheck*> lacking;
  std::vector<FingerprintRequest> originals;
  for (CopyToCheck& copy : copies) {
    if (!copy.sha256.empty()) continue;
    lacking.push_back(&copy);
    originals.emplace_back(copy.original).algorithm = Algorithm::sha256;
  }
  if (lacking.empty() || !ends.destination.can_checksum(ends.cancel) ||
      !(ends.source.capabilities().local || ends.source.can_checksum(ends.cancel)))
    return {};
  Observer silent;
  STAGE_ASSIGN(const auto found,
               take_fingerprints(ends.source, originals, silent, ends.throttle, ends.cancel));
  for (std::size_t i = 0; i < lacking.size(); ++i) {
    if (found[i]) lacking[i]->sha256 = found[i]->sum;
  }
  return {};
}

}  // namespace

Result<std::vector<bool>> check_copies(const Endpoints& ends, std::vector<CopyToCheck> copies) {
  STAGE_TRY(add_sha256_of_originals(ends, copies));
  std::vector<FingerprintRequest> requests;
  std::vector<Change> looks;
  for (const CopyToCheck& copy : copies) {
    requests.push_back(
        {.path = copy.temporary,
         .algorithm = copy.sha256.empty() ? std::nullopt : std::optional(Algorithm::sha256)});
    looks.push_back(Change::inspect(copy.temporary));
  }
  const auto seen = [&requests](std::size_t index, const Result<Outcome>& outcome) {
    if (outcome) requests[index].seen = outcome->entry;
  };
  STAGE_TRY(ends.destination.apply(looks, seen, ends.cancel));
  Observer silent;
  STAGE_ASSIGN(const auto found,
               take_fingerprints(ends.destination, requests, silent, ends.throttle, ends.cancel));
  std::vector<bool> are_right(copies.size());
  for (std::size_t i = 0; i < copies.size(); ++i)
    are_right[i] = found[i] && (found[i]->digest ? found[i]->digest == copies[i].digest
                                                 : found[i]->sum == copies[i].sha256);
  return are_right;
}

}  // namespace stage
