#include "sync/upkeep/retention.hpp"

#include <algorithm>
#include <span>

#include "base/local_time.hpp"
#include "sync/upkeep/old_checkpoints.hpp"

namespace stage::backup {
namespace {

using Numbers = std::set<std::uint32_t>;

void keep_last_of_periods(const std::vector<const Snapshot*>& newest_first,
                          const Timeline& timeline, std::size_t count, const char* format,
                          Numbers& kept) {
  std::set<std::string> finished_in;
  for (const bool finished : {true, false}) {
    std::set<std::string> periods;
    for (const Snapshot* snapshot : newest_first) {
      if (periods.size() == count) break;
      if (finished && !snapshot->is_complete()) continue;
      const std::string period = local_text(snapshot->time, format);
      if (!timeline.believes(snapshot->number) ||
          (periods.insert(period).second && !finished_in.contains(period)))
        kept.insert(snapshot->number);
    }
    finished_in = std::move(periods);
  }
}

class Retainer {
public:
  Retainer(const Catalog& catalog, const Retention& retention, std::int64_t now)
      : catalog_(catalog),
        result_{.annals = catalog.annals(), .erased_names = read_globs(catalog, retention.forget)},
        timeline_(result_.annals.snapshots, now),
        retired_names_(read_globs(catalog, retention.retire)),
        retires_standing_loss_(retention.retires_standing_loss),
        is_for_exec_(retention.is_for_exec),
        unmatched_(retention.forget.begin(), retention.forget.end()) {
    if (retention.rotated > 0) old_checkpoints_ = {catalog, retention.fates, retention.rotated};
    unmatched_.insert(retention.retire.begin(), retention.retire.end());
    for (auto& [number, snapshot] : result_.annals.snapshots) {
      if (std::ranges::count(retention.untag, snapshot.tag) > 0) snapshot.tag.clear();
      if (snapshot.state != Snapshot::State::damaged) sound_.insert(number);
    }
    pinned_ = retention.pinned_in(result_.annals.snapshots);
    kept_ = wanted_snapshots(result_.annals.snapshots, retention, now);
    if (retention.forget_gone_before) forget_gone_before_ = retention.forget_gone_before(now);
  }

  Retained retain() && {
    if (kept_ != sound_) {
      for (const History& history : catalog_.histories()) keep_ways_to_what_vanished(history);
    }
    for (History& history : catalog_.histories()) sift(history);
    std::erase_if(result_.annals.snapshots,
                  [this](const auto& snapshot) { return !kept_.contains(snapshot.first); });
    for (const Glob& name : result_.erased_names) {
      if (name.is_literal) result_.annals.literal_names.insert(Digest::of(name.typed));
    }
    result_.unmatched.assign(unmatched_.begin(), unmatched_.end());
    return std::move(result_);
  }

private:
  [[nodiscard]] bool is_long_gone(const Version& version) const {
    return version.gone_at && forget_gone_before_ &&
           timeline_.latest_time_of_loss(version) <= *forget_gone_before_ &&
           !version.last_among(pinned_);
  }

  /// Whether it is kept only for the snapshots that have it.
  [[nodiscard]] bool is_history(const History& history, const Version& version) const {
    // A job may make and remove one name for ever.
    return version.is_replaced() || version.is_dropped() ||
           (is_for_exec_ && version.is_retired() && &version != &history.back());
  }

  bool is_erased(const Version& version) { return is_among(result_.erased_names, version); }

  void retire_if_meant(Version& version) {
    const bool is_named = is_among(retired_names_, version);
    if (!version.gone_at || version.is_retired() ||
        (!is_named && (!retires_standing_loss_ || version.fate != Fate::lost_with_most)))
      return;
    version.fate = Fate::meant;
    result_.has_retired = true;
    result_.files_retired += version.kind == Kind::folder ? 0 : 1;
  }

  bool is_among(const std::vector<Glob>& names, const Version& version) {
    bool matches = false;
    for (const Glob& name : names) {
      if (!name.covers(version)) continue;
      unmatched_.erase(name.typed);
      matches = true;
    }
    return matches;
  }

  /// A vanished version whose name has been taken can be reached only through a snapshot.
  void keep_ways_to_what_vanished(const History& history) {
    for (const Version& version : std::span(history).first(history.size() - 1)) {
      if (is_history(history, version) || !version.is_file() || version.last_among(kept_) ||
          is_long_gone(version) || is_erased(version) || old_checkpoints_.covers(history, version))
        continue;
      if (const auto holder = version.last_among(sound_)) kept_.insert(*holder);
    }
  }

  enum class Keeps : std::uint8_t { nothing, its_row, all };

  std::vector<Keeps> judge(const History& history) {
    const auto is_pinned = [this](const Version& version) {
      return version.last_among(pinned_).has_value();
    };
    const bool is_all_long_gone =
        is_long_gone(history.back()) && std::ranges::none_of(history, is_pinned);
    std::vector<Keeps> keeps(history.size(), Keeps::nothing);
    std::set<const Version*> stand_ins;
    std::set<Digest> bodies;
    // The latest first, as a stand-in is earlier than the version that needs it.
    for (std::size_t i = history.size(); i-- > 0;) {
      const Version& version = history[i];
      if (is_erased(version) || is_all_long_gone ||
          (&version != &history.back() && is_long_gone(version)))
        continue;
      const bool is_needed = is_pinned(version) || stand_ins.contains(&version);
      const bool is_old = !is_needed && old_checkpoints_.covers(history, version);
      if (!is_needed && !version.last_among(kept_) && (is_old || is_history(history, version)))
        continue;
      keeps[i] = is_old && !version.is_dropped() ? Keeps::its_row : Keeps::all;
      if (keeps[i] == Keeps::all && version.is_cut())
        stand_ins.insert(&stand_in_for(history, version));
      if (keeps[i] == Keeps::all && version.is_a_start()) bodies.insert(version.body().digest);
    }
    for (std::size_t i = history.size(); !bodies.empty() && i-- > 0;) {
      if (history[i].has_content() && bodies.erase(history[i].digest) > 0) keeps[i] = Keeps::all;
    }
    return keeps;
  }

  void sift(History& history) {
    const std::vector<Keeps> keeps = judge(history);
    std::vector<Retained::Dropped> dropped;
    std::set<Digest> contents;
    for (Version& version : history) {
      const Keeps verdict = keeps[&version - history.data()];
      if (verdict != Keeps::all) dropped.push_back({version, false, is_erased(version)});
      if (verdict == Keeps::nothing) continue;
      if (verdict == Keeps::its_row) version.stored = {Stored::In::dropped};
      // The snapshot by which its time is judged may go.
      if (version.gone_at) version.gone_at = timeline_.latest_time_of_loss(version);
      if (history.size() > 1 && version.has_content()) contents.insert(version.digest);
      retire_if_meant(version);
      result_.has_a_standing_loss |= &version == &history.back() && version.kind != Kind::folder &&
                                     version.fate == Fate::lost_with_most;
      result_.kept.add(version);
    }
    for (Retained::Dropped& row : dropped) {
      row.with_its_content =
          row.version.has_content() && contents.insert(row.version.digest).second;
      result_.dropped.add(row);
    }
  }

  const Catalog& catalog_;
  Retained result_;
  const Timeline timeline_;
  const std::vector<Glob> retired_names_;
  const bool retires_standing_loss_;
  const bool is_for_exec_;
  std::set<std::string> unmatched_;
  OldCheckpoints old_checkpoints_;
  Numbers sound_;
  Numbers pinned_;
  Numbers kept_;
  std::optional<std::int64_t> forget_gone_before_;
};

}  // namespace

Numbers Retention::pinned_in(const Snapshots& snapshots) const {
  Numbers pinned;
  for (const auto& [number, snapshot] : snapshots) {
    // A killed run's snapshot names no source.
    const bool is_anothers = is_for_exec && !snapshot.is_of_exec() && !snapshot.source.empty();
    if (!snapshot.tag.empty() || is_anothers) pinned.insert(number);
  }
  return pinned;
}

Numbers wanted_snapshots(const Snapshots& snapshots, const Retention& retention, std::int64_t now) {
  Numbers kept = retention.pinned_in(snapshots);
  std::vector<const Snapshot*> newest_first;
  std::size_t finished = 0;
  const std::size_t last =
      retention.thins() ? std::max<std::size_t>(retention.last, 1) : snapshots.size();
  for (auto next = snapshots.rbegin(); next != snapshots.rend(); ++next) {
    const Snapshot& snapshot = next->second;
    if (snapshot.state == Snapshot::State::damaged) continue;
    if ((snapshot.is_complete() ? finished++ : newest_first.size()) < last)
      kept.insert(snapshot.number);
    newest_first.push_back(&snapshot);
  }
  const Timeline timeline(snapshots, now);
  for (const auto& [count, format] : {std::pair{retention.daily, "%F"},
                                      {retention.weekly, "%G %V"},
                                      {retention.monthly, "%Y %m"}})
    keep_last_of_periods(newest_first, timeline, count, format, kept);
  return kept;
}

Retained apply_retention(const Catalog& catalog, const Retention& retention, std::int64_t now) {
  return Retainer(catalog, retention, now).retain();
}

}  // namespace stage::backup
