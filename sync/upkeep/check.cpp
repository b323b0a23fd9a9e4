#include "sync/upkeep/check.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "sync/copy/whole_files.hpp"
#include "sync/relayed_observer.hpp"
#include "sync/store/key_files.hpp"
#include "sync/store/members.hpp"
#include "sync/store/plain_files.hpp"
#include "sync/upkeep/read_copies.hpp"

namespace stage::backup {
namespace {

class Checker {
public:
  Checker(const CheckRequest& request, const Reading& reading, CheckResult& result)
      : request_(request),
        reading_(reading),
        store_(reading.store),
        ends_(reading.ends),
        result_(result),
        turns_(request.state_folder, store_.place.identity() + ':' + store_.root.path) {}

  Status check(Observer& observer) {
    if (is_first_look()) {
      result_ = {};
      report_snapshots(observer);
      STAGE_TRY(read_spares(observer));
      STAGE_TRY(check_key_files(store_, observer, ends_.cancel));
      if (request_.read_data && store_.place.is_encrypted()) STAGE_TRY(read_all_indexes(observer));
    }
    STAGE_ASSIGN(const Tree plain, store_.scan_plain(ends_.observer, ends_.cancel));
    const auto is_wanted = [this](const History& history) {
      return reading_.concerns(history[0].path);
    };
    STAGE_TRY(for_each_path(
        store_, plain, is_wanted, [this](const PathInBackup& path) { look_at(path); }, ends_));
    const Spool<CopyToRead> copies = to_read_.finish();
    result_.bytes_to_read += bytes_;
    store_.place.expect_work(copies.size(), bytes_);
    ends_.observer.on_phase(Phase::comparing, copies.size(), bytes_);
    STAGE_TRY(read_copies(store_, copies, is_first_look() && request_.read_data ? &turns_ : nullptr,
                          result_.bytes_read, ends_));
    std::vector<std::string> idle;
    for (const std::string& note : idle_notes_) idle.push_back(store_.at(note));
    return is_first_look() ? remove_own_files(store_.place, idle, ends_.cancel) : Status{};
  }

private:
  [[nodiscard]] bool is_first_look() const { return reading_.suspects == nullptr; }

  void report_snapshots(Observer& observer) const {
    for (const auto& [number, snapshot] : store_.snapshots()) {
      ++result_.snapshots;
      if (snapshot.state == Snapshot::State::damaged) observer.on_problem(damaged_snapshot(number));
    }
    if (store_.catalog.has_unwritten() && !store_.is_version_1)
      observer.on_note(
          "some data is in no snapshot yet; restore finds it, and the next backup records it");
    for (const auto& [id, pack] : store_.inventory.packs) {
      if (!pack.index)
        observer.on_note(index_of(id) + " is lost; " + next_backup() + " writes it again");
    }
  }

  [[nodiscard]] std::string index_of(PackId pack) const {
    return store_.table(pack.stem() += kIndexSuffix);
  }

  [[nodiscard]] const char* next_backup() const {
    return store_.place.is_encrypted() ? "a backup with the backup key" : "the next backup";
  }

  /// A changed one may be the only sign that someone has been at the store.
  Status read_all_indexes(Observer& observer) const {
    std::vector<std::string> changed;
    const auto has_one = [this](PackId id) {
      return store_.inventory.packs.at(id).index.has_value();
    };
    const auto look = [&](PackId id, const Pack& pack) {
      if (!pack.bad_index || pack.bad_index->kind != ErrorKind::damaged) return Status{};
      observer.on_problem({Problem::What::damaged, index_of(id),
                           pack.bad_index->with_hint(fmt::format(
                               "it is removed, and {} writes it again", next_backup()))});
      changed.push_back(store_.at(index_of(id)));
      return Status{};
    };
    STAGE_TRY(for_each_pack(store_, has_one, look, ends_.cancel));
    return remove_own_files(store_.place, changed, ends_.cancel);
  }

  Status read_spares(Observer& observer) {
    std::vector<TableFile> spares;
    std::vector<std::string> paths;
    for (const Manifest& layer : store_.catalog.layers) {
      if (layer.serial == 0) continue;
      paths.push_back(store_.table(manifest_path(layer.serial, kSpares)));
      spares.push_back({store_.at(paths.back()), {}, [](const Row&) { return true; }});
    }
    STAGE_TRY(read_tables(store_.place, kManifestFormat, spares, ends_.cancel));
    std::vector<std::string> notes;
    for (std::size_t i = 0; i < spares.size(); ++i) {
      if (spares[i].outcome) continue;
      Problem problem = unusable_manifest(paths[i], spares[i].outcome.error());
      problem.cause.hint = "it is only a spare, and the next backup writes it again";
      // That is also how a run leaves it that is killed, or has no room.
      if (spares[i].outcome.is(ErrorKind::not_found)) {
        observer.on_note(problem.path + ": " + problem.cause.sentence());
        continue;
      }
      observer.on_problem(problem);
      idle_notes_.erase(damage_note_path(paths[i], {}));
      notes.push_back(store_.at(damage_note_path(paths[i], {})));
    }
    return note_damage(store_, notes, observer, ends_.cancel);
  }

  void look_at(const PathInBackup& path) {
    const History versions = distinct_versions(path.history);
    if (is_first_look()) result_.versions += std::ranges::count_if(versions, &Version::is_file);
    std::set<Digest> seen;
    for (auto version = versions.rbegin(); version != versions.rend(); ++version) {
      if (!version->is_file() || !seen.insert(version->digest).second) continue;
      const std::vector<StoredCopy> copies = locate(store_, *version, path.copy_digest);
      const StoredCopy::State best = copies[0].state;
      // A run that was stopped may have put the next version under that name, looking just the
      // same.
      const bool may_be_replaced =
          (!store_.inventory.unfinished.empty() || store_.inventory.copying_after) &&
          copies[0].in == Stored::In::versions;
      for (const StoredCopy& copy : copies) {
        // A start is read as a part of the longer version.
        if (!version->is_a_start() && (copy.in != Stored::In::own_name || !may_be_replaced))
          queue_for_reading(*version, copy, best);
      }
      if (best == StoredCopy::State::there || best == StoredCopy::State::doubted) continue;
      const bool is_damaged =
          best == StoredCopy::State::damaged || (path.copy && version == versions.rbegin());
      ends_.observer.on_problem(
          {is_damaged ? Problem::What::damaged : Problem::What::missing, version->path,
           about_damaged(*version,
                         fmt::format("its stored copy{} is {}",
                                     copies[0].in == Stored::In::pack
                                         ? " in " + copies[0].location(store_, *version).path
                                         : "",
                                     is_damaged ? "damaged" : "missing"))});
    }
  }

  /// One that is in doubt is always read, as it may have been repaired.
  void queue_for_reading(const Version& version, const StoredCopy& copy, StoredCopy::State best) {
    const bool is_doubted = copy.state == StoredCopy::State::doubted;
    if (!is_doubted && (copy.state != StoredCopy::State::there || !request_.read_data)) return;
    CopyToRead read = CopyToRead::of(store_, version, copy);
    read.may_be_wrong = is_doubted && best == StoredCopy::State::there;
    if (is_doubted) idle_notes_.erase(read.note);
    bytes_ += version.stamp.size;
    to_read_.add(number_key(turns_.turn_of(read.key)) + read.key, read);
  }

  const CheckRequest& request_;
  const Reading& reading_;
  const Store& store_;
  const Endpoints& ends_;
  CheckResult& result_;
  CheckTurns turns_;
  Sorter<CopyToRead> to_read_;
  std::uint64_t bytes_ = 0;
  /// Those of copies that no version uses any more.
  std::set<std::string, std::less<>> idle_notes_ = store_.inventory.damage_notes;
};

}  // namespace

Status check(const CheckRequest& request, CheckResult& result, Observer& observer,
             const Cancel& cancel) {
  const ReadingOptions options{.depth = Depth::all_snapshots,
                               .bytes_per_second = request.bytes_per_second,
                               .is_strict = true};
  FailureWatcher verdict(observer);
  Store checked{request.backup.place, request.backup.root};
  Standing standing;
  STAGE_TRY(read_backup(request.backup, options, verdict, cancel, [&](const Reading& reading) {
    standing = standing_of(reading.store);
    checked.inventory.visits = reading.store.inventory.visits;
    checked.is_version_1 = reading.store.is_version_1;
    return Checker(request, reading, result).check(verdict);
  }));
  standing.is_damaged = verdict.has_failed;
  standing.last_check = note_visit(checked,
                                   verdict.has_failed  ? Visit::Of::fault
                                   : request.read_data ? Visit::Of::read
                                                       : Visit::Of::check,
                                   cancel);
  result.standing = standing;
  return {};
}

}  // namespace stage::backup
