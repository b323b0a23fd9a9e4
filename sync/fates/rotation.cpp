#include "sync/fates/rotation.hpp"

#include <algorithm>

#include "base/paths.hpp"

namespace stage::backup {
namespace {

bool is_usable(const Version& file) { return file.stamp.size > 0 && !file.is_cut(); }

/// It may have been there at the last run, and still being written.
bool has_become_whole(const Shift& shift) {
  return shift.now && !shift.returns && is_usable(*shift.now) &&
         (shift.is_new() || !is_usable(*shift.before));
}

}  // namespace

void Rotation::Series::add_arrival(const Item& checkpoint) {
  ++arrived;
  furthest = std::max(furthest, progress_of(checkpoint));
}

void Rotation::note(const Version& gone) {
  if (gone.fate == Fate::moved || !rules_.was_young(gone)) return;
  if (is_a_checkpoint(gone, rules_)) {
    const std::string series = series_of(gone);
    if (gone.is_file()) series_[series].went += is_usable(gone) ? 1 : 0;
    if (!gone.is_file()) gone_folders_.emplace(gone.path, GoneFolder{series});
  }
  if (!gone.is_file() || gone.stamp.size == 0 || gone_folders_.empty()) return;
  for (std::string_view above = parent_of(gone.path); !above.empty(); above = parent_of(above)) {
    const auto folder = gone_folders_.find(above);
    if (folder != gone_folders_.end() && !std::exchange(folder->second.counts, true))
      series_.try_emplace(folder->second.series);
  }
}

void Rotation::see(const Shift& shift) {
  if (series_.empty()) return;
  while (!open_.empty() && !is_within(shift.path(), open_.back().first)) open_.pop_back();
  for (const auto& [path, folder] : open_) {
    if (shift.before && shift.before->kind != Kind::folder) folder->before.add(path, *shift.before);
    if (shift.now && shift.now->kind != Kind::folder) folder->now.add(path, *shift.now);
    folder->has_news |= has_become_whole(shift) ||
                        (shift.is_new() && !shift.returns && shift.now->kind != Kind::folder);
  }
  const Version& item = shift.now ? *shift.now : *shift.before;
  if (item.kind != Kind::folder && !has_become_whole(shift)) return;
  const auto series = series_.find(series_of(item));
  if (series == series_.end()) return;
  if (item.kind != Kind::folder) {
    series->second.add_arrival(item);
  } else {
    auto& [path, folder] = *series->second.folders.try_emplace(item.path).first;
    open_.emplace_back(path, &folder);
  }
}

void Rotation::count_folders(Series& series) const {
  const auto fullest = [](const Folder& folder) -> const FolderContents& {
    return folder.now.empty() ? folder.before : folder.now;
  };
  std::map<std::string, std::string> oldest_first;
  for (const auto& [path, folder] : series.folders) {
    if (!fullest(folder).empty()) oldest_first[recency_key(fullest(folder).time(), path)] = path;
  }
  const FolderContents* predecessor = nullptr;
  const FolderContents* last_that_went = nullptr;
  for (const auto& [key, path] : oldest_first) {
    const Folder& folder = series.folders.at(path);
    const GoneFolder* gone = find_named(gone_folders_, path);
    if (folder.before.is_whole_after(predecessor)) {
      if (gone != nullptr && gone->counts) {
        ++series.went;
        last_that_went = &folder.before;
      }
    } else if (folder.has_news && folder.now.is_whole_after(predecessor) &&
               folder.now.is_whole_after(last_that_went)) {
      series.add_arrival({path});
    }
    predecessor = &fullest(folder);
  }
}

void Rotation::conclude() {
  open_.clear();
  for (auto& [name, series] : series_) count_folders(series);
  std::erase_if(series_, [](const auto& series) {
    return series.second.arrived < std::max<std::uint64_t>(series.second.went, 1);
  });
  std::erase_if(gone_folders_, [this](const auto& folder) {
    return !folder.second.counts || !is_superseded(folder.second.series, {folder.first});
  });
}

bool Rotation::is_superseded(const std::string& series, const Item& checkpoint) const {
  const Series* rotated = find_named(series_, series);
  return rotated != nullptr && progress_of(checkpoint) <= rotated->furthest;
}

bool Rotation::explains(const Version& gone) const {
  if (series_.empty()) return false;
  for (std::string_view path = gone.path; !path.empty(); path = parent_of(path)) {
    if (gone_folders_.contains(path)) return true;
  }
  return gone.is_file() && rules_.was_young(gone) && is_superseded(series_of(gone), gone) &&
         is_a_checkpoint(gone, rules_);
}

}  // namespace stage::backup
