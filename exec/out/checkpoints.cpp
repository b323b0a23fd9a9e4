#include "exec/out/checkpoints.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/probes.hpp"
#include "sync/state/table.hpp"
#include "transports/local/posix.hpp"

namespace stage::exec {
namespace {

/// Where nothing else shows that a checkpoint is finished, it must not have changed for this long.
constexpr Millis kRestOfACheckpoint{5'000};

/// What comes this long after a checkpoint's weights, such as its evaluation, is no part of it.
constexpr std::int64_t kTimeBetweenItsFiles = 30;

/// It may stay open for as long as the job runs.
bool is_a_log(std::string_view path) {
  const std::string_view name = name_of(path);
  return name.ends_with(".log") || name.ends_with(".out") || name.ends_with(".err") ||
         contains(name, ".tfevents.");
}

void describe(const std::string& path, const std::vector<backup::Version>& files,
              const backup::FateRules& rules, Checkpoint& checkpoint) {
  Time newest = files.empty() ? wall_clock() : files[0].stamp.mtime;
  std::optional<Time> newest_weights;
  if (files.empty()) checkpoint.wholeness = Wholeness::cut;
  for (const backup::Version& file : files) {
    const bool is_state = is_saved_state(file.path, file.kind, rules);
    // An empty one has only been opened.
    const Wholeness wholeness = is_state && file.stamp.size == 0 ? Wholeness::cut : file.wholeness;
    if (checkpoint.wholeness != Wholeness::cut && wholeness != Wholeness::whole)
      checkpoint.wholeness = wholeness;
    if (is_state) newest_weights = std::max(newest_weights, std::optional(file.stamp.mtime));
    newest = std::max(newest, file.stamp.mtime);
    checkpoint.stamp = file.stamp;
  }
  newest = newest_weights.value_or(newest);
  backup::FolderContents model;
  for (const backup::Version& file : files) {
    if (checkpoint.kind != Kind::folder || backup::has_a_passing_name(name_of(file.path))) continue;
    checkpoint.contents.add(path, file);
    if (file.stamp.mtime.seconds <= newest.seconds + kTimeBetweenItsFiles) model.add(path, file);
  }
  // A folder that is being removed still shows what the next should have.
  if (!checkpoint.contents.first_lacking_of(checkpoint.model)) checkpoint.model = std::move(model);
  checkpoint.series = backup::series_of({path, checkpoint.kind});
  if (!files.empty() || !checkpoint.was_unbroken)
    checkpoint.recency = backup::recency_key(newest, path);
  checkpoint.is_open = checkpoint.wholeness == Wholeness::unknown;
  checkpoint.changed_at = Steady::now();
}

std::vector<backup::Item> files_of(const std::string& root, const std::string& path, Kind kind) {
  namespace fs = std::filesystem;
  std::vector<backup::Item> files;
  const auto add = [&](const std::string& full) {
    if (kind == Kind::folder && is_a_log(full)) return;
    if (const auto entry = local::entry_at(AT_FDCWD, full); entry && entry->kind != Kind::folder)
      files.push_back(backup::Item::from(path_below(root, full), *entry));
  };
  if (kind == Kind::file) {
    add(join_path(root, path));
    return files;
  }
  std::error_code failure;
  for (fs::recursive_directory_iterator next(join_path(root, path), failure);
       next != fs::recursive_directory_iterator(); next.increment(failure))
    add(next->path());
  std::ranges::sort(files, {}, &backup::Item::path);
  return files;
}

Digest state_of(const std::vector<backup::Item>& files) {
  std::string stamps;
  for (const backup::Item& file : files) stamps += file.path + '\0' + format_stamp(file.stamp);
  return Digest::of(stamps);
}

}  // namespace

bool is_unchanged(const std::string& root, const std::string& path, const Checkpoint& checkpoint) {
  return state_of(files_of(root, path, checkpoint.kind)) == checkpoint.state;
}

std::string Checkpoint::flaw() const {
  if (is_open) return "is open for writing";
  if (wholeness == Wholeness::cut) return "was not written to its end";
  return lacked ? "lacks " + printable(*lacked) + ", unlike the one before it" : "keeps changing";
}

ByName<std::vector<std::string>> in_series(const Checkpoints& checkpoints) {
  ByName<std::vector<std::string>> all;
  for (const auto& [path, checkpoint] : checkpoints) all[checkpoint.series].push_back(path);
  for (auto& [series, paths] : all)
    std::ranges::sort(paths, {}, [&](const std::string& path) -> const std::string& {
      return checkpoints.at(path).recency;
    });
  return all;
}

Status CheckpointWatch::examine(const ByName<std::vector<backup::Item>>& changed, Checkpoints& all,
                                const Cancel& cancel) const {
  std::vector<Probe> probes;
  for (const auto& [path, files] : changed) {
    for (const backup::Item& file : files)
      probes.push_back({join_path(root_, file.path), file.stamp.size});
  }
  STAGE_ASSIGN(const std::vector<Wholeness> found, probe_wholeness(local_, probes, cancel));
  auto wholeness = found.begin();
  for (const auto& [path, files] : changed) {
    std::vector<backup::Version> examined;
    for (const backup::Item& file : files)
      examined.emplace_back(backup::Version{file}).wholeness = *wholeness++;
    describe(path, examined, rules_, all.at(path));
  }
  return {};
}

// Only those are asked about whose format does not show whether they are whole.
Status CheckpointWatch::find_open_ones(Checkpoints& checkpoints, const Cancel& cancel) const {
  if (std::ranges::none_of(checkpoints, [](const auto& one) { return one.second.is_open; }))
    return {};
  STAGE_ASSIGN(std::set<std::string> open, local_.open_for_writing(cancel));
  std::erase_if(open, is_a_log);
  for (auto& [path, checkpoint] : checkpoints) {
    const std::string full = join_path(root_, path);
    const auto inside = open.lower_bound(full + '/');
    checkpoint.is_open &= open.contains(full) || (inside != open.end() && is_within(*inside, full));
  }
  return {};
}

void CheckpointWatch::judge(const std::vector<std::string>& series, Writers writers,
                            Checkpoints& all) {
  const backup::FolderContents* before = find_named(gone_before_, all.at(series[0]).series);
  const auto last_uncut = std::find_if(
      series.rbegin(), series.rend(),
      [&](const std::string& path) { return all.at(path).wholeness != Wholeness::cut; });
  for (const std::string& path : series) {
    Checkpoint& checkpoint = all.at(path);
    const bool is_a_folder = checkpoint.kind == Kind::folder;
    // A job finishes one before it begins the next, so only the newest can be half written.
    checkpoint.lacked.reset();
    if (is_a_folder && last_uncut != series.rend() && path == *last_uncut)
      checkpoint.lacked =
          checkpoint.contents.first_lacking_of(before == nullptr ? checkpoint.model : *before);
    const bool needs_rest =
        path == series.back() &&
        ((is_a_folder && before == nullptr) || checkpoint.is_broken() ||
         (writers == Writers::on_any_node && checkpoint.wholeness == Wholeness::unknown));
    const bool is_busy =
        checkpoint.is_open ||
        (writers >= Writers::on_this_node &&
         (backup::has_a_passing_name(name_of(path)) ||
          (needs_rest && Steady::now() - checkpoint.changed_at < kRestOfACheckpoint)));
    if (!is_busy) checkpoint.busy_since.reset();
    if (is_busy && !checkpoint.busy_since) checkpoint.busy_since = Steady::now();
    if (checkpoint.wholeness != Wholeness::cut || checkpoint.was_unbroken)
      before = &checkpoint.model;
  }
}

Result<std::shared_ptr<const Checkpoints>> CheckpointWatch::look(Writers writers,
                                                                 const Cancel& cancel) {
  const auto now = std::make_shared<Checkpoints>();
  ByName<std::vector<backup::Item>> changed;
  for (const auto& [path, kind] : finder_.find()) {
    std::vector<backup::Item> files = files_of(root_, path, kind);
    if (kind == Kind::file && files.empty()) continue;
    Checkpoint& checkpoint = (*now)[path] = {.kind = kind, .state = state_of(files)};
    const Checkpoint* before = find_named(*last_, path);
    if (before != nullptr && before->state == checkpoint.state) {
      checkpoint = *before;
      continue;
    }
    if (before != nullptr) {
      checkpoint.busy_since = before->busy_since;
      checkpoint.model = before->model;
      checkpoint.recency = before->recency;
      checkpoint.was_unbroken = before->was_unbroken || !before->is_broken();
    }
    changed.emplace(path, std::move(files));
  }
  STAGE_TRY(examine(changed, *now, cancel));
  for (const auto& [path, checkpoint] : *last_) {
    if (checkpoint.kind == Kind::folder && (!checkpoint.is_broken() || checkpoint.was_unbroken) &&
        !now->contains(path))
      gone_before_[checkpoint.series] = checkpoint.model;
  }
  if (writers == Writers::none) {
    for (auto& [path, checkpoint] : *now) checkpoint.is_open = false;
  }
  STAGE_TRY(find_open_ones(*now, cancel));
  for (const auto& [name, series] : in_series(*now)) judge(series, writers, *now);
  return last_ = now;
}

}  // namespace stage::exec
