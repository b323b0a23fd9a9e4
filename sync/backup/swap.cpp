#include "sync/backup/swap.hpp"

#include "sync/copy/whole_files.hpp"

namespace stage::backup {

void Swapper::add(Arrival arrival) {
  arrivals_.push(std::move(arrival));
  std::call_once(started_, [this] {
    swapping_ = std::async(std::launch::async, [this]() -> Status {
      while (auto first = arrivals_.pop(run_.ends.cancel)) {
        std::vector<Arrival> batch{std::move(*first)};
        while (auto more = arrivals_.try_pop()) batch.push_back(std::move(*more));
        STAGE_TRY(swap(batch));
      }
      return run_.ends.cancel.requested() ? cancelled_error() : Status{};
    });
  });
}

Status Swapper::finish() {
  arrivals_.close();
  return swapping_.valid() ? swapping_.get() : Status{};
}

Status Swapper::swap(const std::vector<Arrival>& arrivals) {
  std::vector<const Displacement*> old_files;
  old_files.reserve(arrivals.size());
  for (const Arrival& arrival : arrivals) old_files.push_back(&*arrival.upload->predecessor);
  ByName<Error> staying;
  const auto stays = [&](const Displacement& old, const Error& cause) {
    staying.emplace(old.path, cause);
  };
  STAGE_TRY(move_to_versions(run_.store, old_files, stays, run_.ends.cancel));

  std::vector<std::string> litter;
  std::vector<const Arrival*> named;
  std::vector<Change> renames;
  for (const Arrival& arrival : arrivals) {
    if (const Error* cause = find_named(staying, arrival.upload->path)) {
      run_.fail(*arrival.upload, cannot_make_way(*cause));
      litter.push_back(arrival.temporary);
      continue;
    }
    named.push_back(&arrival);
    renames.push_back(Change::rename(arrival.temporary, run_.store.at(arrival.upload->path)));
  }
  const auto renamed = [&](std::size_t index, const Result<Outcome>& outcome) {
    const Arrival& arrival = *named[index];
    if (outcome)
      return run_.landed(*arrival.upload, arrival.item, Stored::under_its_name(arrival.entry));
    litter.push_back(arrival.temporary);
    run_.fail(*arrival.upload, outcome.error().within("cannot write the backup"));
  };
  STAGE_TRY(run_.store.place.apply(renames, renamed, run_.ends.cancel));
  return remove_own_files(run_.store.place, litter, run_.ends.cancel);
}

}  // namespace stage::backup
