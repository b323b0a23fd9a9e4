#include "sync/backup/repositories.hpp"

#include "base/paths.hpp"

namespace stage::backup {

namespace {

template <class AnUpload>
void hold_back(BackupRun& run, const git::Repositories& lacking, Spool<AnUpload>& uploads) {
  for (const AnUpload& upload : std::exchange(uploads, {}).read()) {
    if (!lacking.contains(*git::repository_of(upload.path, run.repositories))) {
      uploads.add(upload);
      continue;
    }
    run.fail(upload,
             {ErrorKind::failed, "it waits for objects of its repository that were not saved"});
  }
}

}  // namespace

void hold_back_refs(BackupRun& run, Uploads& refs) {
  git::Repositories lacking = run.lacking_repositories;
  for (const std::string& path : run.unfitted.read()) {
    if (const auto repository = git::repository_of(path, run.repositories))
      lacking.emplace(*repository);
  }
  if (lacking.empty()) return;
  hold_back(run, lacking, refs.packed);
  hold_back(run, lacking, refs.plain);
}

Result<BackupPlan> plan_late_objects(BackupRun& run, const Tree& plain) {
  Filter filter = run.request.options.filter;
  filter.selection.emplace();
  for (const std::string& repository : run.stirred_repositories)
    STAGE_TRY(filter.selection->add(join_path(repository, "objects")));
  Observer silent;
  STAGE_ASSIGN(const Tree objects,
               scan_tree(run.ends.source, run.request.from, filter, silent, run.ends.cancel));
  const std::string& from = run.request.from.path;
  STAGE_ASSIGN(const Survey all, take_survey(objects, from, plain, *run.rules, run.ends));
  Survey lacking;
  for (const PathFacts& facts : all.open_paths.read()) {
    if (facts.source && (live_version(facts.history) == nullptr ||
                         (facts.source_is(Kind::folder) && !facts.vanishes())))
      lacking.open_paths.add(facts);
  }
  STAGE_ASSIGN(Identities identities, identify(lacking, from, plain, *run.rules, run.ends));
  return plan_backup(lacking, identities, *run.rules);
}

}  // namespace stage::backup
