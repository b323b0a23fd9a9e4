#include "sync/backup/check.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "sync/backup/plain_files.hpp"
#include "sync/copy/fingerprints.hpp"
#include "sync/copy/temporary_names.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/pack_writer.hpp"

namespace stage::backup {
namespace {

struct Copy {
  const Version* version;
  Location location;
};

Error cause_for(const Version& version, const std::string& what) {
  if (version.is_live())
    return {ErrorKind::damaged, what, "the next backup sends it again if the source still has it"};
  return {ErrorKind::damaged, fmt::format("in snapshot {}, {}", version.last, what)};
}

Status note_damage(const Store& store, const std::vector<Copy>& wrong, const Cancel& cancel) {
  if (wrong.empty()) return {};
  STAGE_TRY(apply_one(store.place, Change::make_folder(store.at(kDamaged)), cancel));
  const FileStyle style{writer_id(store.root.path)};
  std::vector<Piece> notes;
  for (const auto& [version, location] : wrong) {
    const std::string path = tidy_path("./" + location.path.substr(store.root.path.size()));
    notes.push_back(
        {notes.size(),
         std::make_unique<WriteTarget>(
             style.target(store.at(join_path(kDamaged, damage_note(path, version->digest))))),
         fmt::format("stage-damage\t1\n{}\t{}\n", escape_field(path), version->digest.hex()),
         Piece::Then::publish});
  }
  struct Sink final : WriteSink {
    void on_written(std::uint64_t /*bytes*/) override {}
    void on_safe(JobId /*job*/, std::uint64_t /*length*/) override {}
    void on_done(JobId /*job*/, Result<Outcome> outcome) override {
      if (!outcome && !outcome.is(ErrorKind::changed)) refused = true;
    }
    std::atomic<bool> refused = false;
  } sink;
  Queue<Piece> queue(std::move(notes));
  STAGE_TRY(store.place.put(queue, sink, cancel));
  return sink.refused ? Error{ErrorKind::failed, "its folder cannot be written"} : Status{};
}

Status read_copies(const Store& store, const std::vector<Copy>& copies, CheckResult& result,
                   const Endpoints& ends) {
  Archive archive(store.place, store.root.path);
  std::vector<FingerprintRequest> requests;
  for (const auto& [version, location] : copies) {
    requests.push_back({archive.add_copy(*version, location), Archive::entry_for(*version)});
    result.bytes_read += version->stamp.size;
  }
  ends.observer.on_phase(Phase::comparing, requests.size(), result.bytes_read);
  STAGE_ASSIGN(const auto answers,
               take_fingerprints(archive, requests, ends.observer, ends.throttle, ends.cancel));
  std::vector<Copy> wrong;
  for (std::size_t i = 0; i < copies.size(); ++i) {
    if (answers[i]) continue;
    const Version& version = *copies[i].version;
    if (answers[i].is(ErrorKind::damaged)) wrong.push_back(copies[i]);
    ends.observer.on_problem(
        {Problem::What::damaged, version.path, cause_for(version, answers[i].error().message)});
  }
  const Status noted = note_damage(store, wrong, ends.cancel);
  if (ends_the_run(noted)) return noted.error();
  if (!noted)
    ends.observer.on_note("the damage cannot be noted for the next backup: " +
                          noted.error().message);
  return {};
}

}  // namespace

Status check(const Store& store, bool read_data, CheckResult& result, Observer& observer,
             const Cancel& cancel) {
  result = {};
  STAGE_ASSIGN(const auto summaries, store.summarize(cancel));
  result.snapshots = summaries.size();
  for (const SnapshotSummary& summary : summaries) {
    if (!summary.damage) continue;
    observer.on_problem({Problem::What::damaged,
                         join_path(kSnapshots, summary.id.file_name()),
                         {ErrorKind::damaged, summary.damage->message,
                          "once a newer snapshot exists, prune removes it"}});
  }
  if (store.may_hold_strays())
    observer.on_note(
        "some data may be in no snapshot yet; restore finds it, and the next backup records it");
  Throttle unlimited(0);
  const Endpoints ends{store.place, store.place, observer, unlimited, cancel};
  STAGE_ASSIGN(const Tree plain, store.scan_plain(observer, cancel));
  STAGE_ASSIGN(const ByName<Digest> plain_digests, identify_plain(store, plain, nullptr, ends));

  std::vector<Copy> copies;
  for (const auto& [path, history] : store.manifest.paths) {
    for (const Version& version : history) {
      if (!version.is_file()) continue;
      ++result.versions;
      std::vector<Location> locations = store.stored_copies(version);
      // Other members with this content are read for their own paths' sake.
      locations.resize(std::min<std::size_t>(locations.size(), store.has_version(version) ? 2 : 1));
      const Digest* own = find_named(plain_digests, path);
      if (own != nullptr && *own == version.digest) locations.push_back({store.at(path)});
      for (Location& location : locations) copies.push_back({&version, std::move(location)});
      if (!locations.empty()) continue;
      const bool something_is_there = store.versions.contains(version.digest) ||
                                      store.packed.contains(version.digest) ||
                                      (&version == &history.back() && plain.entries.contains(path));
      observer.on_problem({something_is_there ? Problem::What::damaged : Problem::What::missing,
                           path,
                           cause_for(version, something_is_there ? "its stored copy is damaged"
                                                                 : "its stored copy is missing")});
    }
  }
  return read_data ? read_copies(store, copies, result, ends) : Status{};
}

}  // namespace stage::backup
