#include "sync/restore/view.hpp"

#include <fmt/format.h>

#include "base/local_time.hpp"
#include "base/text.hpp"

namespace stage::backup {
namespace {

constexpr const char* kSeeSnapshots = "stage snapshots lists them";

Result<SnapshotNumber> last_before(const Snapshots& snapshots, std::int64_t moment,
                                   Observer& observer) {
  const std::int64_t now = wall_clock().seconds;
  const Timeline timeline(snapshots, moment < now - kLongestLogin ? now : std::min(now, moment));
  auto after = snapshots.begin();
  while (after != snapshots.end() && timeline.latest_time_of(after->second) <= moment) ++after;
  if (after != snapshots.end() && !timeline.believes(after->first)) {
    if (after->second.state == Snapshot::State::damaged) {
      observer.on_problem(damaged_snapshot(after->first));
    } else {
      observer.on_note(fmt::format(
          "snapshot {} may be the one you mean: its clock said {}, which cannot be right",
          after->first, local_text(after->second.time)));
    }
  }
  if (after == snapshots.begin())
    return usage_error("there is no snapshot that old", kSeeSnapshots);
  return SnapshotNumber{std::prev(after)->first};
}

Result<SnapshotNumber> number_for(const Snapshots& snapshots, const When& when,
                                  Observer& observer) {
  if (const auto* tag = std::get_if<Tag>(&when)) return find_tagged(snapshots, *tag);
  if (const auto* moment = std::get_if<std::int64_t>(&when))
    return last_before(snapshots, *moment, observer);
  return std::get<SnapshotNumber>(when);
}

}  // namespace

History View::of(History history) const {
  std::erase_if(history, [this](const Version& version) {
    return is_pruned ? !version.gone_at || !version.is_file() || !version.was_in(number)
                     : version.first > number;
  });
  if (!history.empty() && history.back().was_in(number)) {
    history.back().last = Version::kStillLive;
    history.back().come_back();
  }
  return history;
}

Result<SnapshotNumber> find_tagged(const Snapshots& snapshots, const Tag& tag) {
  for (auto snapshot = snapshots.rbegin(); snapshot != snapshots.rend(); ++snapshot) {
    if (snapshot->second.tag == tag.name) return SnapshotNumber{snapshot->first};
  }
  return usage_error(
      "'" + printable(tag.name) + "' is not a date, an age, or the number or tag of a snapshot",
      "write 2026-12-01, '2026-12-01 14:30' or 3d; stage snapshots lists the others");
}

Result<View> find_view(const Store& store, const std::optional<When>& when, bool may_be_pruned,
                       Observer& observer) {
  const Snapshots snapshots = store.snapshots();
  if (!when && snapshots.empty()) return View();
  STAGE_ASSIGN(
      const SnapshotNumber number,
      number_for(snapshots, when.value_or(SnapshotNumber{store.newest_snapshot()}), observer));
  const auto found = snapshots.find(number.value);
  if (found == snapshots.end()) {
    const View remains{number.value, true};
    for (auto histories = store.catalog.histories(); may_be_pruned && histories.front() != nullptr;
         histories.pop()) {
      if (remains.of(*histories.front()).empty()) continue;
      observer.on_note(fmt::format(
          "snapshot {} was pruned; of its files, only those that vanished later are kept",
          number.value));
      return remains;
    }
    return usage_error(fmt::format("there is no snapshot {}", number.value), kSeeSnapshots);
  }
  if (found->second.state == Snapshot::State::damaged)
    observer.on_problem(damaged_snapshot(number.value));
  if (found->second.state == Snapshot::State::partial)
    observer.on_note(fmt::format(
        "snapshot {} is of a run that did not finish, so some files may be older than others",
        number.value));
  return View{number.value};
}

}  // namespace stage::backup
