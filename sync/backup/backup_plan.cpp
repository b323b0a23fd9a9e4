#include "sync/backup/backup_plan.hpp"

#include "base/paths.hpp"
#include "sync/backup/loose_folders.hpp"
#include "sync/formats/sqlite.hpp"

namespace stage::backup {
namespace {

class BackupPlanner {
public:
  BackupPlanner(const Survey& survey, const PlanRules& rules, LooseFolders loose)
      : survey_(survey), rules_(rules), loose_(std::move(loose)) {}

  BackupPlan plan(Cursor<PathFacts> paths) && {
    plan_.unchanged = survey_.unchanged;
    for (PathFacts& facts : paths) take(facts, plan_path(facts, rules_));
    for (std::size_t turn = 0; turn < plan_.uploads.size(); ++turn)
      plan_.uploads[turn] = {packed_[turn].finish(), plain_[turn].finish()};
    return std::move(plan_);
  }

private:
  /// A folder of the source that holds the present path.
  struct Holder {
    NewFolder folder;
    bool is_in_the_backup;
  };

  void take(PathFacts& facts, const PathPlan& step) {
    while (!holders_.empty() && !is_within(facts.path, holders_.back().folder.path))
      holders_.pop_back();
    if (facts.source_is(Kind::folder))
      holders_.push_back({{facts.path, mode_of_copy(facts, rules_)},
                          facts.path.empty() || facts.copy_is(Kind::folder)});
    if (facts.source_is(Kind::special))
      plan_.remarks.push_back(skipped_special(facts.path, facts.source->target));
    note_ended_damage(facts, step);
    const std::string database = database_for(facts);
    if (!database.empty()) {
      const PlannedDatabase fresh{survey_.databases.at(database), mode_for(facts, false),
                                  facts.is_hidden};
      plan_.databases.try_emplace(database, fresh).first->second.add(facts, step);
    } else if (step.gone) {
      plan_.changes.add_gone(*step.gone);
      plan_.gone_names_reused |= facts.source.has_value();
      facts.history.back() = *step.gone;
    }

    const bool is_packed = database.empty() && step.send == PathPlan::Send::packable &&
                           (facts.is_hidden || !loose_.contains(parent_of(facts.path)));
    std::optional<Displacement> predecessor;
    if (step.copy == PathPlan::Copy::remove_folder) {
      plan_.folders_to_remove.push_back(facts.path);
    } else if (step.copy == PathPlan::Copy::aside) {
      plan_.displacements.add({facts.path, *facts.copy});
    } else if (step.copy == PathPlan::Copy::to_versions) {
      predecessor = {facts.path, *facts.copy, facts.copy_digest};
      if (step.send == PathPlan::Send::nothing || is_packed) plan_.displacements.add(*predecessor);
    }
    if (step.send != PathPlan::Send::nothing) {
      take_upload(facts, is_packed, std::move(predecessor), database);
    } else if (facts.source && !facts.source_is(Kind::special)) {
      if (database.empty()) take_update(facts, step.update);
      if (!facts.source_is(Kind::folder)) describe_update(facts, step.update);
    }
  }

  [[nodiscard]] std::uint16_t mode_for(const PathFacts& facts, bool is_packed) const {
    return is_packed || facts.is_hidden ? mode_of_pack(facts, rules_) : mode_of_copy(facts, rules_);
  }

  /// Empty unless it is a file, and is a database with side files or one of those.
  [[nodiscard]] std::string database_for(const PathFacts& facts) const {
    if (survey_.databases.empty() || facts.last_kind() != Kind::file ||
        (facts.source && facts.vanishes()))
      return {};
    if (survey_.databases.contains(facts.path)) return facts.path;
    const std::string_view database = sqlite::database_of(facts.path).value_or(facts.path);
    return survey_.databases.contains(database) ? std::string(database) : "";
  }

  /// The file under its name has been read and found sound, or is about to go aside.
  void note_ended_damage(const PathFacts& facts, const PathPlan& step) {
    const auto& notes = rules_.store.inventory.damage_notes;
    if (notes.empty() || !facts.source) return;
    for (const Version& version : facts.history) {
      const std::string note = damage_note_path(facts.path, version.digest);
      if (notes.contains(note) && (facts.copy_digest == version.digest ||
                                   step.copy != PathPlan::Copy::stays || !facts.copy))
        plan_.obsolete_notes.push_back(rules_.store.at(note));
    }
  }

  void take_update(const PathFacts& facts, const Update& update) {
    using What = Update::What;
    if (update.what == What::folder_time) {
      for (const Version& row : update.rows) plan_.folder_times.add(row);
      return;
    }
    plan_.changes.add(update, facts.source->kind);
    if (facts.source_is(Kind::folder) && update.what == What::added)
      plan_.intents.add(update.rows.back());
  }

  void describe_update(const PathFacts& facts, const Update& update) {
    using What = Update::What;
    const bool is_new = update.what == What::added || update.what == What::replaced;
    if (is_new && update.rows.back().is_cut()) plan_.remarks.push_back(cut_file(facts.path));
    if (is_new && facts.source_is(Kind::link)) {
      plan_.effects.add(
          {update.what == What::added ? Effect::What::create : Effect::What::replace, facts.path});
    } else if (update.what == What::replaced || update.what == What::metadata) {
      plan_.effects.add({Effect::What::metadata, facts.path});
    } else {
      ++plan_.unchanged;
    }
  }

  [[nodiscard]] BackupPlan::Turn turn_of(const PathFacts& facts) const {
    const auto repository = git::repository_of(facts.path, survey_.repositories);
    if (repository && git::points_to_objects(facts.path, *repository)) return BackupPlan::refs;
    const auto& is_at_risk = rules_.options.is_at_risk;
    return is_at_risk && is_at_risk(facts.path, *facts.source) ? BackupPlan::at_risk
                                                               : BackupPlan::usual;
  }

  void take_upload(PathFacts& facts, bool is_packed, std::optional<Displacement> predecessor,
                   const std::string& database) {
    const Entry& file = *facts.source;
    ++plan_.upload_count;
    plan_.demand.files += is_packed ? 0 : 1;
    plan_.demand.bytes += file.stamp.size;

    const BackupPlan::Turn turn = turn_of(facts);
    Upload upload{facts.path,
                  file,
                  std::move(facts.history),
                  mode_for(facts, is_packed),
                  facts.source_digest,
                  facts.source_wholeness,
                  facts.is_hidden};
    if (is_packed) return packed_[turn].add(number_key(~upload.mode), upload);
    plain_[turn].add(number_key(file.stamp.size),
                     {std::move(upload), std::move(predecessor), database});
    if (facts.is_hidden) return;
    // After a kill, one of a database's files must not be taken up without the others.
    if (database.empty()) plan_.intents.add(Item::from(facts.path, file));
    for (Holder& holder : holders_) {
      if (!std::exchange(holder.is_in_the_backup, true)) plan_.folders_to_make.add(holder.folder);
    }
  }

  const Survey& survey_;
  const PlanRules& rules_;
  const LooseFolders loose_;
  BackupPlan plan_;
  std::vector<Holder> holders_;
  std::array<Sorter<Upload>, BackupPlan::refs + 1> packed_;
  std::array<Sorter<PlainUpload>, BackupPlan::refs + 1> plain_;
};

}  // namespace

void Changes::add(const Update& update, Kind kind) {
  for (const Version& row : update.rows) rows.add(row.key(), row);
  if (update.what == Update::What::nothing) return;
  need_a_snapshot = true;
  if (kind != Kind::folder) ++(update.what == Update::What::added ? added : changed);
}

void Changes::add_gone(const Version& version) {
  rows.add(version.key(), version);
  need_a_snapshot = true;
  if (version.kind != Kind::folder) ++vanished;
}

void Changes::add(const PlannedDatabase& database) {
  for (const Version& version : database.gone) add_gone(version);
  for (const auto& [path, update] : database.updates) add(update, Kind::file);
}

void PlannedDatabase::add(const PathFacts& facts, const PathPlan& step) {
  if (step.gone) gone.push_back(*step.gone);
  if (step.gone && facts.copy && facts.copy_digest)
    old_parts.push_back({facts.path, *facts.copy, facts.copy_digest});
  if (step.send != PathPlan::Send::nothing) uploads.try_emplace(facts.path);
  if (!step.update.rows.empty()) updates[facts.path] = step.update;
}

Problem cut_file(const std::string& path) {
  return {Problem::What::cut,
          path,
          {ErrorKind::failed, "it was not written to its end",
           "the backup keeps it, but never in a whole version's place"}};
}

BackupPlan plan_backup(const Survey& survey, Identities& identities, const PlanRules& rules) {
  return BackupPlanner(survey, rules, choose_loose_folders(identities.added_to(survey), rules))
      .plan(identities.added_to(survey));
}

}  // namespace stage::backup
