#include "sync/backup/retention.hpp"

#include <algorithm>

#include "base/local_time.hpp"

namespace stage::backup {
namespace {

using State = Version::State;
using Numbers = std::set<std::uint32_t>;

Numbers kept_by_age(const std::vector<const SnapshotSummary*>& newest_first,
                    const Retention& retention) {
  Numbers kept;
  for (std::size_t i = 0; i < newest_first.size(); ++i) {
    if (!retention.thins() || i < std::max<std::size_t>(retention.last, 1))
      kept.insert(newest_first[i]->id.number);
  }
  for (const auto& [count, format] : {std::pair{retention.daily, "%F"},
                                      {retention.weekly, "%G %V"},
                                      {retention.monthly, "%Y %m"}}) {
    std::set<std::string> periods;
    for (const SnapshotSummary* snapshot : newest_first) {
      if (periods.size() < count && periods.insert(local_text(snapshot->run.time, format)).second)
        kept.insert(snapshot->id.number);
    }
  }
  return kept;
}

/// The last of `numbers` that had the version live.
std::optional<std::uint32_t> last_holder(const Numbers& numbers, const Version& version) {
  const auto after = numbers.upper_bound(version.last);
  if (after == numbers.begin() || *std::prev(after) < version.first) return std::nullopt;
  return *std::prev(after);
}

void drop_if(Manifest& manifest, Retained& retained,
             const std::function<bool(const History&, const Version&)>& goes) {
  for (auto& [path, history] : manifest.paths) {
    const auto stays = [&, all = history](const Version& version) { return !goes(all, version); };
    const auto first_dropped = std::stable_partition(history.begin(), history.end(), stays);
    std::move(first_dropped, history.end(), std::back_inserter(retained.dropped));
    history.erase(first_dropped, history.end());
  }
  std::erase_if(manifest.paths, [](const auto& path) { return path.second.empty(); });
}

}  // namespace

Retained apply_retention(Manifest& manifest, const std::vector<SnapshotSummary>& snapshots,
                         const Retention& retention) {
  std::vector<const SnapshotSummary*> newest_first;
  Numbers sound;
  for (auto snapshot = snapshots.rbegin(); snapshot != snapshots.rend(); ++snapshot) {
    if (snapshot->damage) continue;
    newest_first.push_back(&*snapshot);
    sound.insert(snapshot->id.number);
  }
  Retained retained{kept_by_age(newest_first, retention)};

  const auto long_gone = [&retention](const Version& version) {
    return version.state == State::gone && retention.forget_gone_before &&
           version.gone_at <= *retention.forget_gone_before;
  };
  drop_if(manifest, retained, [&](const History& history, const Version& version) {
    if (long_gone(version) || (version.state == State::replaced && long_gone(history.back())))
      return true;
    return !retention.forget.empty() &&
           retention.forget.covers(version.path, version.kind == Kind::folder);
  });

  // A vanished version whose name has been taken can be reached only through a snapshot.
  for (const auto& [path, history] : manifest.paths) {
    for (const Version& version : history) {
      if (version.state != State::gone || !version.is_file() || &version == &history.back() ||
          last_holder(retained.snapshots, version))
        continue;
      if (const auto holder = last_holder(sound, version)) retained.snapshots.insert(*holder);
    }
  }
  drop_if(manifest, retained, [&](const History& history, const Version& version) {
    const bool is_last =
        version.first == history.back().first && version.state == history.back().state;
    return version.state == State::replaced && !is_last &&
           !last_holder(retained.snapshots, version);
  });
  if (!retained.dropped.empty()) manifest.note(Manifest::Edit::stamps);
  return retained;
}

}  // namespace stage::backup
