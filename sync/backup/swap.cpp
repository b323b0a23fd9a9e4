#include "sync/backup/swap.hpp"

#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"

namespace stage::backup {

bool must_stand_back(const PlainUpload& upload, const Item& item) {
  return upload.predecessor && outranks_cut(upload.history, upload.predecessor->digest) &&
         wholeness_after(upload.history, item.stamp.size, item.wholeness) == Wholeness::cut;
}

namespace {

class Placer {
public:
  Placer(BackupRun& run, std::vector<Arrival>& arrivals)
      : run_(run), store_(run.store), arrivals_(arrivals), places_(arrivals.size()) {}

  Result<std::vector<std::optional<Stored>>> place() && {
    std::vector<Displacement*> predecessors;
    for (Arrival& arrival : arrivals_) {
      if (arrival.upload.predecessor && !must_stand_back(arrival.upload, arrival.item))
        predecessors.push_back(&*arrival.upload.predecessor);
    }
    STAGE_TRY(link_into_versions(store_, predecessors, run_.ends.cancel));
    STAGE_TRY(fill_versions());
    STAGE_TRY(give_names());
    std::vector<std::string> litter;
    for (std::size_t i = 0; i < arrivals_.size(); ++i) {
      if (!places_[i]) litter.push_back(store_.at(arrivals_[i].temporary));
    }
    STAGE_TRY(remove_own_files(store_.place, litter, run_.ends.cancel));
    return std::move(places_);
  }

private:
  /// Empty unless its predecessor is in versions too, and can be replaced in one step.
  [[nodiscard]] std::optional<Evidence> replaceable_by(const Arrival& arrival) const {
    const auto& old = arrival.upload.predecessor;
    if (!old || !store_.place.capabilities().renames_over) return std::nullopt;
    return Checks::kept_as_version(store_, old->path, old->entry, *old->digest);
  }

  /// With the cut arrivals, and the predecessors that could not be linked there.
  Status fill_versions() {
    std::deque<Displacement> files;
    std::vector<const Displacement*> moving;
    for (const Arrival& arrival : arrivals_) {
      replaceable_.push_back(replaceable_by(arrival));
      if (must_stand_back(arrival.upload, arrival.item)) {
        files.push_back({arrival.temporary, arrival.entry, arrival.item.digest});
        moving.push_back(&files.back());
      } else if (arrival.upload.predecessor && !replaceable_.back()) {
        moving.push_back(&*arrival.upload.predecessor);
      }
    }
    const auto stays = [this](const Displacement& file, const Error& cause) {
      staying_.emplace(file.path, cause);
    };
    return move_to_versions(store_, moving, stays, run_.ends.cancel);
  }

  Status give_names() {
    std::vector<std::size_t> named;
    std::vector<Change> renames;
    for (std::size_t i = 0; i < arrivals_.size(); ++i) {
      const auto& [upload, item, temporary, entry, pack] = arrivals_[i];
      if (pack) {
        places_[i] = take_in(store_, *pack);
      } else if (const Error* old_stays = find_named(staying_, upload.path)) {
        run_.fail(upload, cannot_make_way(*old_stays));
      } else if (const Error* new_stays = find_named(staying_, temporary)) {
        run_.fail(upload, new_stays->within("cannot write the backup"));
      } else if (must_stand_back(upload, item)) {
        places_[i] = {Stored::In::versions};
      } else {
        named.push_back(i);
        renames.push_back(replaceable_[i]
                              ? Change::rename_over(store_.at(temporary), *replaceable_[i])
                              : Change::rename(store_.at(temporary), store_.at(upload.path)));
      }
    }
    const auto renamed = [&](std::size_t index, const Result<Outcome>& outcome) {
      const Arrival& arrival = arrivals_[named[index]];
      if (outcome) places_[named[index]] = Stored::under_its_name(arrival.entry);
      if (!outcome) run_.fail(arrival.upload, outcome.error().within("cannot write the backup"));
    };
    return store_.place.apply(renames, renamed, run_.ends.cancel);
  }

  BackupRun& run_;
  Store& store_;
  std::vector<Arrival>& arrivals_;
  std::vector<std::optional<Stored>> places_;
  std::vector<std::optional<Evidence>> replaceable_;
  ByName<Error> staying_;
};

}  // namespace

Result<std::vector<std::optional<Stored>>> put_in_place(BackupRun& run,
                                                        std::vector<Arrival>& arrivals) {
  return Placer(run, arrivals).place();
}

void Swapper::add(Arrival arrival) {
  arrivals_.push(std::move(arrival));
  std::call_once(started_, [this] {
    swapping_ = std::async(std::launch::async, [this]() -> Status {
      while (auto first = arrivals_.pop(run_.ends.cancel)) {
        std::vector<Arrival> batch{std::move(*first)};
        while (auto more = arrivals_.try_pop()) batch.push_back(std::move(*more));
        STAGE_ASSIGN(const auto places, put_in_place(run_, batch));
        for (std::size_t i = 0; i < batch.size(); ++i) {
          if (places[i]) run_.landed(batch[i].upload, batch[i].item, *places[i]);
        }
      }
      return run_.ends.cancel.requested() ? cancelled_error() : Status{};
    });
  });
}

Status Swapper::finish() {
  arrivals_.close();
  return swapping_.valid() ? swapping_.get() : Status{};
}

}  // namespace stage::backup
