#include "sync/store/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace stage::backup {
namespace {

constexpr std::int64_t kClockSlack = kHour;
constexpr std::array<std::string_view, 3> kSnapshotStates{"complete", "partial", "damaged"};

/// The most snapshots whose times agree with their order. Of two equally good choices it takes the
/// later times, as those make nothing seem older than it is.
std::set<std::uint32_t> most_in_order(const std::vector<const Snapshot*>& snapshots) {
  // From the newest back: for each length, the chain of that many that starts latest.
  std::vector<const Snapshot*> starts;
  std::map<const Snapshot*, const Snapshot*> followed_by;
  for (auto snapshot = snapshots.rbegin(); snapshot != snapshots.rend(); ++snapshot) {
    const auto place =
        std::ranges::upper_bound(starts, (*snapshot)->time, std::greater(), &Snapshot::time);
    followed_by[*snapshot] = place == starts.begin() ? nullptr : *std::prev(place);
    if (place == starts.end()) {
      starts.push_back(*snapshot);
    } else {
      *place = *snapshot;
    }
  }
  std::set<std::uint32_t> numbers;
  for (const Snapshot* next = starts.empty() ? nullptr : starts.back(); next != nullptr;
       next = followed_by[next])
    numbers.insert(next->number);
  return numbers;
}

/// For each snapshot that is not believed, the time of the next that is.
std::map<std::uint32_t, std::int64_t> limits_for_the_rest(const Snapshots& snapshots,
                                                          const std::set<std::uint32_t>& believed,
                                                          std::int64_t now) {
  std::map<std::uint32_t, std::int64_t> limits;
  for (auto later = snapshots.rbegin(); later != snapshots.rend(); ++later) {
    if (believed.contains(later->first)) {
      now = later->second.time;
    } else {
      limits[later->first] = now;
    }
  }
  return limits;
}

}  // namespace

std::optional<Snapshot> Snapshot::parse(const Row& row) {
  const bool is_a_removal = row.size() == 11 && row[10] == "rm";
  if (row.size() != 10 && !is_a_removal) return std::nullopt;
  const auto number = parse_integer<std::uint32_t>(row[1]);
  const auto time = parse_integer<std::int64_t>(row[2]);
  const auto* state = std::ranges::find(kSnapshotStates, row[3]);
  if (!number || !time || state == kSnapshotStates.end()) return std::nullopt;
  const auto text = [&row](std::size_t field) { return unescape_field(row[field]).value_or(""); };
  const auto count = [&row](std::size_t field) {
    return parse_integer<std::uint64_t>(row[field]).value_or(0);
  };
  return Snapshot{*number,     *time,    static_cast<State>(state - kSnapshotStates.begin()),
                  text(4),     text(5),  count(6),
                  count(7),    count(8), text(9),
                  is_a_removal};
}

std::string Snapshot::row() const {
  return fmt::format("run\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}{}", number, time,
                     kSnapshotStates.at(static_cast<std::size_t>(state)), escape_field(host),
                     escape_field(source), added, changed, vanished, escape_field(tag),
                     is_a_removal ? "\trm" : "");
}

std::uint32_t last_finished_in(const Snapshots& snapshots) {
  for (auto next = snapshots.rbegin(); next != snapshots.rend(); ++next) {
    if (next->second.is_complete()) return next->first;
  }
  return 0;
}

std::uint32_t number_for(const Version& version, const Snapshots& snapshots) {
  for (auto next = snapshots.lower_bound(version.first);
       next != snapshots.end() && version.was_in(next->first); ++next) {
    if (next->second.state != Snapshot::State::damaged) return next->first;
  }
  return std::min(version.last, snapshots.empty() ? 0 : snapshots.rbegin()->first);
}

Timeline::Timeline(const Snapshots& snapshots, std::int64_t now) {
  const auto is_future = [now](const auto& numbered) {
    return numbered.second.time > now + kClockSlack;
  };
  // If several agree that they are all still to come, the wrong clock is our own.
  const bool we_are_behind = snapshots.size() > 1 && std::ranges::all_of(snapshots, is_future);
  std::vector<const Snapshot*> possible;
  std::set<std::uint32_t> never_back;
  std::int64_t latest = 0;
  for (const auto& numbered : snapshots) {
    const Snapshot& snapshot = numbered.second;
    if (snapshot.time == 0 || (!we_are_behind && is_future(numbered))) continue;
    possible.push_back(&snapshot);
    if (snapshot.time >= latest) never_back.insert(snapshot.number);
    latest = std::max(latest, snapshot.time);
  }
  now = std::max(now, latest);
  doubted_ = limits_for_the_rest(snapshots, most_in_order(possible), now);
  doubted_for_losses_ = limits_for_the_rest(snapshots, never_back, now);
}

std::int64_t Timeline::latest_time_of(const Snapshot& snapshot) const {
  return believes(snapshot.number) ? snapshot.time : doubted_.at(snapshot.number);
}

std::int64_t Timeline::latest_time_of_loss(const Version& gone) const {
  const std::int64_t noted = gone.gone_at.value_or(0);
  const auto doubted = doubted_for_losses_.find(gone.last + 1);
  return doubted == doubted_for_losses_.end() ? noted : std::max(noted, doubted->second);
}

}  // namespace stage::backup
