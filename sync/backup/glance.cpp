#include "sync/backup/glance.hpp"

#include <algorithm>

#include "sync/backup/plain_files.hpp"
#include "sync/backup/store_writer.hpp"

namespace stage::backup {

Status Glance::take(Transport& place, const Resolved& root, const Endpoints& ends) {
  if (!root.entry) return {};
  const Status outcome = read(place, root, ends);
  if (!outcome) discard();
  return ends_the_run(outcome) ? outcome : Status{};
}

Status Glance::read(Transport& place, const Resolved& root, const Endpoints& ends) {
  STAGE_ASSIGN(view_, place.quick_view(root.path, ends.cancel));
  if (!view_) return {};
  store_ = std::make_unique<Store>(Store{*view_, root});
  Observer silent;
  STAGE_TRY(store_->load(silent, ends.cancel));
  STAGE_ASSIGN(survey_.plain, store_->scan_plain(ends.observer, ends.cancel));
  return {};
}

void Glance::discard() {
  survey_ = {};
  store_.reset();
  view_.reset();
}

bool Glance::shows_up_to_date(Tree& source, const BackupOptions& options, const Endpoints& ends) {
  survey_.source = std::move(source);
  const bool up_to_date = needs_nothing(options, ends);
  source = std::move(survey_.source);
  if (!up_to_date) return false;
  std::uint64_t unchanged = 0;
  for (const auto& [path, entry] : source.entries) {
    if (entry.kind == Kind::special) ends.observer.on_problem(skipped_special(path, entry.target));
    if (entry.kind == Kind::file || entry.kind == Kind::link) ++unchanged;
  }
  ends.observer.on_left_alone(unchanged, 0);
  return true;
}

bool Glance::needs_nothing(const BackupOptions& options, const Endpoints& ends) {
  Manifest& manifest = store_->manifest;
  const Capabilities source = ends.source.capabilities();
  const auto needs_mending = [](const Pack& pack) { return pack.bad_index.has_value(); };
  if (manifest.id.number == 0 || !manifest.run.complete || store_->may_hold_strays() ||
      !store_->litter.empty() || !survey_.plain.temporaries.empty() ||
      std::any_of(store_->packs.begin(), store_->packs.end(), needs_mending) ||
      !files_to_hash(*store_, survey_, source).empty())
    return false;

  auto digests = identify_plain(*store_, survey_.plain, &survey_.source, ends);
  if (!digests) return false;
  survey_.plain_digests = std::move(*digests);
  const BackupPlan plan = plan_backup(*store_, survey_, source, options);
  if (plan.has_work() || !plan.vanished.empty()) return false;
  for (const auto& [item, copy_time] : plan.present)
    manifest.record(item, copy_time, store_->next_number());
  if (options.keep_versions) manifest.keep_versions(*options.keep_versions);
  return manifest.edit == Manifest::Edit::none &&
         (!options.keep_versions || garbage_in(*store_, manifest.digests()).empty());
}

}  // namespace stage::backup
