#include "sync/store/reading.hpp"

#include "sync/reconnect.hpp"
#include "sync/relayed_observer.hpp"
#include "sync/store/strays.hpp"

namespace stage::backup {
namespace {

constexpr int kMostLooks = 3;

class DamageHolder final : public RelayedObserver {
public:
  using RelayedObserver::RelayedObserver;

  void on_problem(const Problem& problem) override {
    if (problem.cause.kind != ErrorKind::damaged) return RelayedObserver::on_problem(problem);
    const std::lock_guard lock(mutex_);
    held.push_back(problem);
  }

  std::vector<Problem> held;

private:
  std::mutex mutex_;
};

Status load_to_read(Store& store, const BackupFolder& backup, const ReadingOptions& options,
                    const Endpoints& ends) {
  STAGE_TRY(store.load(options.depth, ends.cancel));
  STAGE_TRY(require_backup(store, backup.shown));
  if (!options.reads_content_for.empty() && !store.inventory.packs.empty())
    STAGE_TRY(store.place.require_content(options.reads_content_for, ends.cancel));
  if (options.is_strict) {
    for (const auto& [serial, flaw] : std::exchange(store.flaws, {}))
      ends.observer.on_problem(flaw);
  }
  report_lost_manifests(store, ends.observer);
  return take_up_strays(store, Purpose::reading, nullptr, ends);
}

}  // namespace

Status read_backup(const BackupFolder& backup, const ReadingOptions& options, Observer& observer,
                   const Cancel& cancel, const std::function<Status(const Reading&)>& use) {
  Transport& destination = options.destination == nullptr ? backup.place : *options.destination;
  std::vector<Transport*> places{&backup.place};
  if (&destination.beneath() != &backup.place.beneath()) places.push_back(&destination);
  Throttle throttle(options.bytes_per_second);
  return with_reconnects(places, observer, cancel, [&]() -> Status {
    observer.on_phase(Phase::scanning, 0, 0);
    std::set<std::string, std::less<>> suspects;
    for (int look = 1;; ++look) {
      Store store{backup.place, backup.root, options.reads_everything};
      STAGE_TRY(load_to_read(store, backup, options,
                             {backup.place, destination, observer, throttle, cancel}));
      DamageHolder holder(observer);
      const Endpoints ends{backup.place, destination, holder, throttle, cancel};
      Status outcome = use({store, ends, look == 1 ? nullptr : &suspects});
      const auto moved_on =
          outcome && !holder.held.empty() && look < kMostLooks ? store.has_moved_on(cancel) : false;
      if (!moved_on || !*moved_on) {
        for (const Problem& problem : holder.held) observer.on_problem(problem);
        return outcome;
      }
      suspects.clear();
      for (const Problem& problem : holder.held) suspects.insert(problem.path);
    }
  });
}

}  // namespace stage::backup
