#include "sync/backup/backup_run.hpp"

#include "sync/plan/run.hpp"

namespace stage::backup {

Effect effect_for(const Upload& upload, std::uint64_t size) {
  return {upload.replaces_a_version ? Effect::What::replace : Effect::What::create, upload.path,
          size};
}

void BackupRun::landed(Upload& upload, const Item& item, std::optional<std::int64_t> copy_time) {
  upload.done = true;
  store.manifest.record(item, copy_time, number);
  ends.observer.on_effect(effect_for(upload, item.stamp.size));
}

void BackupRun::fail(Upload& upload, Problem::What what, const Error& cause) {
  const std::lock_guard guard(mutex);
  upload.done = true;
  ends.observer.on_problem({what, upload.path, cause});
}

void BackupRun::fail_reading(Upload& upload, const Error& cause) {
  const Problem problem = unreadable_source({}, cause);
  fail(upload, problem.what, problem.cause);
}

void BackupRun::note_no_space(const Error& cause) {
  const std::lock_guard guard(mutex);
  why_out_of_space = cause.message;
}

std::vector<Upload*> BackupRun::unsent(bool packed) {
  std::vector<Upload*> uploads;
  for (Upload& upload : plan.uploads) {
    if (!upload.done && upload.packed == packed && (upload.at_risk || !at_risk_only))
      uploads.push_back(&upload);
  }
  return uploads;
}

void note_all_but_uploads(BackupRun& run) {
  Manifest& manifest = run.store.manifest;
  for (const std::string& path : run.plan.vanished) {
    manifest.mark_gone(path, run.number);
    const Version& gone = *manifest.newest(path);
    if (gone.kind != Kind::folder) run.result.gone.push_back(gone);
    run.result.gone_names_reused |= run.survey.source.entries.contains(path);
  }
  std::uint64_t unchanged = 0;
  for (const auto& [item, copy_time] : run.plan.present) {
    const RunInfo& counts = manifest.run;
    const std::pair before(counts.added, counts.changed);
    manifest.record(item, copy_time, run.number);
    if (item.kind == Kind::folder) continue;
    if (before == std::pair(counts.added, counts.changed)) {
      ++unchanged;
    } else if (!item.is_file()) {
      run.ends.observer.on_effect(
          {counts.added > before.first ? Effect::What::create : Effect::What::replace, item.path});
    } else if (counts.changed > before.second) {
      run.ends.observer.on_effect({Effect::What::metadata, item.path});
    } else {
      ++unchanged;
    }
  }
  run.plan.present = {};
  for (const std::string& path : run.plan.special)
    run.ends.observer.on_problem(skipped_special(path, run.survey.source.entries.at(path).target));
  run.ends.observer.on_left_alone(unchanged, 0);
}

void note_moves(BackupRun& run) {
  // A move keeps the time, which tells it from a new file that happens to be alike.
  const auto looks_of = [](const Item& item) {
    return std::tuple(item.digest, item.stamp.mtime.seconds, item.target);
  };
  std::multimap<decltype(looks_of({})), const Item*> gone;
  for (const Item& item : run.result.gone) gone.emplace(looks_of(item), &item);
  for (const auto& [path, history] : run.store.manifest.paths) {
    if (gone.empty()) break;
    const Version& now = history.back();
    if (!now.is_live() || now.first != run.number || now.kind == Kind::folder) continue;
    const auto looks = looks_of(now);
    if (const auto old = gone.lower_bound(looks); old != gone.end() && old->first == looks)
      run.result.moved_to[gone.extract(old).mapped()->path] = path;
  }
}

}  // namespace stage::backup
