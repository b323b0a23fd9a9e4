#include "sync/store/update.hpp"

#include <algorithm>

namespace stage::backup {
namespace {

Update::What difference(const Version* live, const Item& item) {
  using What = Update::What;
  if (live == nullptr) return What::added;
  if (live->kind != item.kind || live->digest != item.digest || live->target != item.target)
    return What::replaced;
  if (live->mode != item.mode) return What::metadata;
  if (item.kind == Kind::link || same_time(live->stamp.mtime, item.stamp.mtime))
    return What::nothing;
  return item.is_file() ? What::metadata : What::folder_time;
}

/// A restore may give a file the present time, and so may `touch`. That does not make it newer.
std::optional<Time> first_time_of(const Item& item, const History& history) {
  if (history.empty() || !item.is_file()) return std::nullopt;
  for (const Version* before : {&history.back(), &stand_in_for(history, history.back())}) {
    if (before->digest == item.digest && before->time_of_content() < item.stamp.mtime)
      return before->time_of_content();
  }
  return std::nullopt;
}

/// Content that was not looked at this time is as whole as it was before.
Item with_wholeness(Item item, const History& history) {
  if (!item.is_file()) return item;
  item.wholeness = wholeness_after(history, item.stamp.size, item.wholeness);
  for (const Version& old : history) {
    if (item.wholeness == Wholeness::unknown && item.stamp.size > 0 && old.digest == item.digest)
      item.wholeness = old.wholeness;
  }
  return item;
}

}  // namespace

Version vanished(Version live, Moment moment) {
  live.last = moment.snapshot - 1;
  live.gone_at = moment.time;
  return live;
}

Update record(const History& history, const Item& found, const Stored& stored, Moment moment,
              bool has_only_grown) {
  const Item item = with_wholeness(found, history);
  const Version* live = live_version(history);
  Update update{difference(live, item)};
  const bool stays = update.what == Update::What::nothing;
  // A whole version keeps its own copy, and its name, beside a cut one.
  has_only_grown &= live != nullptr && !(item.is_cut() && live->outranks_cut());
  for (const Version& old : history) {
    if (&old == live && old.kind != item.kind) update.rows.push_back(vanished(old, moment));
    if (has_only_grown && old.has_content() && old.digest == live->digest) {
      Version& start = update.rows.emplace_back(old);
      start.stored = {Stored::In::longer};
      start.longer = {item.digest, item.stamp.size, stored};
    }
    if (old.kind != item.kind || old.digest != item.digest || old.target != item.target) continue;
    const bool is_restamped =
        stays && &old == live && item.is_file() &&
        (old.stamp != item.stamp || item.stamp.refines(old.stamp) || old.trusted != item.trusted);
    if (!is_restamped && !old.gone_at && old.stored == stored) continue;
    // One that comes back, as after a restore, is no longer gone. All share the newest copy.
    Version& amended = update.rows.emplace_back(old);
    if (is_restamped) static_cast<Item&>(amended) = item;
    amended.come_back();
    amended.stored = stored;
  }
  if (!stays)
    update.rows.push_back({item, moment.snapshot, Version::kStillLive, stored, std::nullopt,
                           Fate::lost, first_time_of(item, history)});
  return update;
}

History with_rows(History history, const std::vector<Version>& rows) {
  for (const Version& row : rows) {
    const auto place = std::ranges::lower_bound(history, row.first, {}, &Version::first);
    if (place != history.end() && place->first == row.first) {
      *place = row;
    } else {
      history.insert(place, row);
    }
  }
  complete(history);
  return history;
}

void complete(History& history) {
  for (std::size_t i = 1; i < history.size(); ++i)
    history[i - 1].last = std::min(history[i - 1].last, history[i].first - 1);
  link_starts(history);
}

}  // namespace stage::backup
