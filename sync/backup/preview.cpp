#include "sync/backup/preview.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/backup/departures.hpp"
#include "sync/backup/surplus.hpp"
#include "sync/copy/probes.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

void record_as_if_sent(BackupRun& run, const Upload& upload) {
  Item item = Item::from(upload.path, upload.entry);
  item.digest = upload.digest.value_or(Digest::of(upload.path + format_stamp(item.stamp)));
  item.wholeness = upload.wholeness;
  run.plan.changes.add(record(upload.history, item, {Stored::In::versions}, run.rules->moment),
                       Kind::file);
}

/// What is retired and what is dropped depend on which of the new files are whole.
template <class AnUpload>
Status record_probed(BackupRun& run, std::vector<AnUpload> uploads) {
  std::vector<Probe> probes;
  probes.reserve(uploads.size());
  for (const Upload& upload : uploads)
    probes.push_back({join_path(run.request.from.path, upload.path), upload.entry.stamp.size});
  STAGE_ASSIGN(const auto found, probe_wholeness(run.ends.source, probes, run.ends.cancel));
  for (std::size_t i = 0; i < uploads.size(); ++i) {
    if (found[i] != Wholeness::unknown) uploads[i].wholeness = found[i];
    record_as_if_sent(run, uploads[i]);
  }
  return {};
}

Status add_to_catalog(BackupRun& run) {
  for (const Uploads& uploads : run.plan.uploads) {
    for (Cursor<Upload> next = uploads.packed.read(); next.front() != nullptr;)
      STAGE_TRY(record_probed(run, next.take(kPathsAtOnce)));
    for (Cursor<PlainUpload> next = uploads.plain.read(); next.front() != nullptr;)
      STAGE_TRY(record_probed(run, next.take(kPathsAtOnce)));
  }
  for (const auto& [path, database] : run.plan.databases) run.plan.changes.add(database);
  run.store.catalog.add(run.plan.changes.rows.finish());
  return {};
}

}  // namespace

Status preview(BackupRun& run, const Survey& survey) {
  Sorter<Effect> effects;
  const auto add = [&effects](const Upload& upload) {
    effects.add(upload.path, upload.effect(upload.entry.stamp.size));
  };
  for (const Uploads& uploads : run.plan.uploads) {
    for (const Upload& upload : uploads.packed.read()) add(upload);
    for (const PlainUpload& upload : uploads.plain.read()) add(upload);
  }
  for (const Effect& effect : effects.finish().read()) run.ends.observer.on_effect(effect);
  for (const Displacement& file : run.plan.displacements.read()) {
    if (!file.digest)
      run.ends.observer.on_note(
          printable(file.path) +
          " in the backup is damaged or not its own, and would be moved aside");
  }

  const BackupOptions& options = run.request.options;
  if (!options.keep_versions && options.retention.rotated == 0 && !survey.has_departures) return {};
  STAGE_TRY(add_to_catalog(run));
  STAGE_TRY(judge_the_run(run, survey, run.ends.cancel));
  if (options.keep_versions) {
    const Surplus surplus = surplus_in(run.store.catalog, options);
    run.result.versions_dropped = surplus.versions;
    run.store.catalog.add(surplus.rows);
  }
  run.result.versions_dropped += foresee_prune(run.store, options).value_or(0);
  return {};
}

}  // namespace stage::backup
