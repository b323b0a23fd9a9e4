#include "sync/backup/databases.hpp"

#include <algorithm>
#include <span>

#include "base/paths.hpp"
#include "sync/backup/send_plain.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/scan/tree_reader.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

bool has_arrived(const PlannedDatabase& database) {
  return std::ranges::all_of(database.uploads,
                             [](const auto& file) { return file.second.has_value(); });
}

class DatabaseSettler {
public:
  explicit DatabaseSettler(BackupRun& run)
      : run_(run), store_(run.store), databases_(run.plan.databases), cancel_(run.ends.cancel) {}

  Status settle() {
    STAGE_ASSIGN(const std::set<std::string> stirred, find_stirred());
    std::vector<PlannedDatabase*> sound;
    for (auto& [path, database] : databases_) {
      if (!stirred.contains(path)) sound.push_back(&database);
    }
    STAGE_TRY(record_all(sound));
    STAGE_ASSIGN(ByName<PathFacts> members, look_at_members(stirred));
    for (const std::string& path : stirred) {
      PlannedDatabase& database = databases_.at(path);
      Status sent = send_captured(path, database, members);
      if (ends_the_run(sent)) return sent;
      if (!sent) run_.report_unreadable(path, sent.error());
      STAGE_TRY(sent && has_arrived(database) ? record_all({&database}) : discard(database, ""));
    }
    return {};
  }

private:
  [[nodiscard]] std::string in_source(std::string_view path) const {
    return join_path(run_.request.from.path, path);
  }

  /// The others stood still from their listing until their logs had been read.
  [[nodiscard]] Result<std::set<std::string>> find_stirred() const {
    std::vector<const std::pair<const std::string, PlannedDatabase>*> all;
    std::vector<Change> looks;
    for (const auto& database : databases_) {
      all.push_back(&database);
      looks.push_back(Change::inspect(in_source(database.first)));
    }
    std::set<std::string> stirred;
    const auto seen = [&](std::size_t index, const Result<Outcome>& now) {
      const auto& [path, database] = *all[index];
      if (!now || now->entry.stamp != database.listed.stamp || !has_arrived(database))
        stirred.insert(path);
    };
    STAGE_TRY(run_.ends.source.apply(looks, seen, cancel_));
    return stirred;
  }

  Status record_all(const std::vector<PlannedDatabase*>& databases) {
    std::vector<Arrival> arrivals;
    Spool<Displacement> old_parts;
    for (PlannedDatabase* database : databases) {
      for (auto& [path, arrival] : database->uploads) arrivals.push_back(std::move(*arrival));
      for (const Displacement& part : database->old_parts) old_parts.add(part);
    }
    STAGE_TRY(displace(run_.writer, old_parts, cancel_));
    STAGE_ASSIGN(const auto places, put_in_place(run_, arrivals));
    std::size_t first = 0;
    for (const PlannedDatabase* database : databases) {
      const auto own = std::span(places).subspan(first, database->uploads.size());
      if (std::ranges::all_of(own, [](const auto& place) { return place.has_value(); })) {
        for (std::size_t i = first; i < first + own.size(); ++i)
          run_.landed(arrivals[i].upload, arrivals[i].item, *places[i]);
        run_.plan.changes.add(*database);
      } else {
        run_.has_left_a_stray = true;
      }
      first += own.size();
    }
    return {};
  }

  /// Forgets all that was planned or has landed, but for the path `kept`.
  Status discard(PlannedDatabase& database, const std::string& kept) const {
    std::vector<std::string> litter;
    std::vector<std::string> packed;
    for (const auto& [path, arrival] : database.uploads) {
      if (!arrival || path == kept) continue;
      if (!arrival->pack) litter.push_back(store_.at(arrival->temporary));
      for (const auto& [file, entry] : arrival->pack.value_or(LonePack()).files)
        packed.push_back(file);
    }
    const auto goes = [&kept](const auto& change) { return change.first != kept; };
    std::erase_if(database.uploads, goes);
    std::erase_if(database.updates, goes);
    database.gone.clear();
    database.old_parts.clear();
    STAGE_TRY(remove_unnamed_packs(store_, packed, cancel_));
    return remove_own_files(store_.place, litter, cancel_);
  }

  /// What the backup has of each file that a database may have, unless that is excluded.
  [[nodiscard]] Result<ByName<PathFacts>> look_at_members(
      const std::set<std::string>& databases) const {
    ByName<PathFacts> members;
    if (databases.empty()) return members;
    std::map<std::string, std::pair<std::string, std::string>> in_order;
    for (const std::string& database : databases) {
      in_order[tree_order_key(database)] = {database, database};
      for (const std::string_view suffix : sqlite::kPartSuffixes)
        in_order[tree_order_key(database).append(suffix)] = {database + std::string(suffix),
                                                             database};
    }
    TreeReader source(run_.source);
    Cursor<History> histories = store_.catalog.histories();
    std::vector<PathFacts*> asked;
    std::vector<Change> looks;
    for (const auto& [key, member] : in_order) {
      const auto& [path, database] = member;
      if (!source.entry_at(path) && !source.confirms_absent(path, false)) continue;
      PathFacts& facts = members[path] = {.path = path, .history = take_history(histories, path)};
      facts.is_hidden = databases_.at(database).is_hidden;
      // Even to ask would tell the store a name.
      if (facts.is_hidden) continue;
      asked.push_back(&facts);
      looks.push_back(Change::inspect(store_.at(path)));
    }
    const auto seen = [&](std::size_t index, const Result<Outcome>& copy) {
      if (!copy) return;
      asked[index]->copy = copy->entry;
      asked[index]->copy_digest = known_content(store_, asked[index]->history, copy->entry);
    };
    STAGE_TRY(store_.place.apply(looks, seen, cancel_));
    return members;
  }

  Status send_captured(const std::string& path, PlannedDatabase& database,
                       ByName<PathFacts>& members) {
    CaptureRequest request{in_source(path), run_.request.options.filter.reads_through_links()};
    const auto* own_upload = find_named(database.uploads, path);
    if (own_upload == nullptr || own_upload->has_value()) request.held = database.listed.stamp;
    for (const std::string_view suffix : sqlite::kPartSuffixes) {
      if (members.contains(path + std::string(suffix))) request.suffixes.insert(suffix);
    }
    STAGE_ASSIGN(const Capture capture, capture_database(run_.ends.source, request, cancel_));
    STAGE_TRY(discard(database, capture.contains("") ? "" : path));
    if (capture.contains("")) request.suffixes.insert("");

    std::vector<Sending> uploads;
    Spool<Displacement> in_the_way;
    for (const std::string_view suffix : request.suffixes) {
      PathFacts& facts = members.at(path + std::string(suffix));
      const auto* file = find_named(capture, suffix);
      facts.is_absent = file == nullptr;
      if (file != nullptr) facts.source = (*file)->entry;
      // That one is without an ACL's mask.
      if (file != nullptr) facts.source->mode &= database.listed.mode;
      const PathPlan step = plan_path(facts, *run_.rules);
      database.add(facts, step);
      if (step.send == PathPlan::Send::nothing) continue;
      Sending& upload = uploads.emplace_back(
          Sending{{{facts.path, *facts.source, facts.history, database.mode}}, *file});
      upload.database = path;
      upload.is_hidden = database.is_hidden;
      if (step.copy == PathPlan::Copy::aside) in_the_way.add({facts.path, *facts.copy});
      if (step.copy == PathPlan::Copy::to_versions)
        upload.predecessor = {facts.path, *facts.copy, facts.copy_digest};
    }
    if (!database.is_hidden) STAGE_TRY(make_folders_above(path));
    STAGE_TRY(displace(run_.writer, in_the_way, cancel_));
    std::ranges::sort(uploads, {}, [](const Sending& upload) { return upload.entry.stamp.size; });
    STAGE_TRY(send_together(run_, std::move(uploads)));
    return {};
  }

  /// It may have been meant for a pack.
  Status make_folders_above(std::string_view path) {
    std::vector<NewFolder> folders;
    while (!(path = parent_of(path)).empty()) folders.push_back({std::string(path)});
    const auto failed = [this](const std::string& folder, const Error& cause) {
      run_.unmade_folders.emplace(folder, cause);
    };
    return run_.writer.make_folders(folders, failed, cancel_);
  }

  BackupRun& run_;
  Store& store_;
  ByName<PlannedDatabase>& databases_;
  const Cancel& cancel_;
};

}  // namespace

Status settle_databases(BackupRun& run) {
  if (run.plan.databases.empty()) return {};
  STAGE_TRY(run.marked.get());
  return DatabaseSettler(run).settle();
}

}  // namespace stage::backup
