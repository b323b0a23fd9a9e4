#include "sync/backup/swap.hpp"

#include "sync/safety/checks.hpp"

namespace stage::backup {

Error cannot_make_way(const Error& cause) {
  return cause.within("its copy in the backup cannot be moved out of the way");
}

Status move_to_versions(BackupRun& run, const std::vector<const Displacement*>& files,
                        const std::function<void(const Displacement&, const Error&)>& failed) {
  Store& store = run.store;
  const auto evidence_for = [&](const Displacement& file) {
    const std::lock_guard lock(run.mutex);
    return Checks::kept_as_version(store, file.path, file.entry, *file.digest);
  };
  // Of files with one content, one is moved and the others are then removed.
  std::vector<const Displacement*> moving;
  std::vector<const Displacement*> others;
  std::vector<Change> moves;
  std::set<Digest> claimed;
  for (const Displacement* file : files) {
    if (evidence_for(*file) || !claimed.insert(*file->digest).second) {
      others.push_back(file);
      continue;
    }
    moving.push_back(file);
    moves.push_back(Change::rename(store.at(file->path), store.at(version_path(*file->digest))));
  }
  const auto moved = [&](std::size_t index, const Result<Outcome>& outcome) {
    if (!outcome) return failed(*moving[index], outcome.error());
    const std::lock_guard lock(run.mutex);
    store.versions[*moving[index]->digest] = moving[index]->entry;
  };
  STAGE_TRY(store.place.apply(moves, moved, run.ends.cancel));

  std::vector<const Displacement*> removing;
  std::vector<Change> removals;
  for (const Displacement* file : others) {
    if (const auto evidence = evidence_for(*file)) {
      removing.push_back(file);
      removals.push_back(Change::remove(*evidence));
    } else {
      failed(*file, {ErrorKind::failed, "an equal file could not be kept"});
    }
  }
  const auto removed = [&](std::size_t index, const Result<Outcome>& outcome) {
    if (!outcome) failed(*removing[index], outcome.error());
  };
  return store.place.apply(removals, removed, run.ends.cancel);
}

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
  for (const Arrival& arrival : arrivals) old_files.push_back(arrival.upload->predecessor);
  std::set<const Displacement*> staying;
  STAGE_TRY(move_to_versions(run_, old_files, [&](const Displacement& old, const Error& cause) {
    staying.insert(&old);
    run_.fail(*old.successor, Problem::What::failed, cannot_make_way(cause));
  }));

  std::vector<std::string> litter;
  std::vector<const Arrival*> named;
  std::vector<Change> renames;
  for (const Arrival& arrival : arrivals) {
    if (staying.contains(arrival.upload->predecessor)) {
      litter.push_back(arrival.temporary);
      continue;
    }
    named.push_back(&arrival);
    renames.push_back(Change::rename(arrival.temporary, run_.store.at(arrival.upload->path)));
  }
  const auto renamed = [&](std::size_t index, const Result<Outcome>& outcome) {
    const Arrival& arrival = *named[index];
    if (!outcome) {
      litter.push_back(arrival.temporary);
      return run_.fail(*arrival.upload, Problem::What::failed,
                       outcome.error().within("cannot write the backup"));
    }
    const std::lock_guard lock(run_.mutex);
    run_.landed(*arrival.upload, arrival.item, arrival.entry.stamp.mtime.seconds);
  };
  STAGE_TRY(run_.store.place.apply(renames, renamed, run_.ends.cancel));
  return remove_own_files(run_.store.place, litter, run_.ends.cancel);
}

}  // namespace stage::backup
