#include "sync/upkeep/read_copies.hpp"

#include <fmt/format.h>

#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "base/ticker.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/packs.hpp"
#include "sync/store/plain_files.hpp"
#include "sync/store/store_writer.hpp"
#include "sync/upkeep/sealed_packs.hpp"

namespace stage::backup {
namespace {

constexpr Millis kRecordInterval{500};

class CopyReader final : private ReadSink {
public:
  CopyReader(const Store& store, CheckTurns* turns, std::uint64_t& bytes_read,
             const Endpoints& ends)
      : store_(store), turns_(turns), bytes_read_(bytes_read), ends_(ends) {}

  Status read_all(const Spool<CopyToRead>& copies) {
    Status status;
    {
      // A time limit may end in a kill. If this fails, so will the last try, which says so.
      const Ticker recording(kRecordInterval, [this] { (void)record(ends_.cancel); });
      for (Cursor<CopyToRead> next = copies.read(); status && next.front() != nullptr;)
        status = read(next.take(kPathsAtOnce));
    }
    const Cancel unstoppable;
    STAGE_TRY(first_cause(status, record(unstoppable)));
    // Only now, as a note may be of several copies.
    std::vector<std::string> ended;
    for (const auto& [note, stands] : notes_) {
      if (!stands) ended.push_back(store_.at(note));
    }
    return remove_own_files(store_.place, ended, ends_.cancel);
  }

private:
  Status read(std::vector<CopyToRead> copies) {
    batch_ = std::move(copies);
    is_read_.assign(batch_.size(), false);
    first_unread_ = 0;
    return store_.place.reads_content() ? read_content() : read_sealed();
  }

  Status read_sealed() {
    std::map<PackId, std::vector<JobId>> members;
    std::vector<PackId> unread;
    for (JobId job = 0; job < batch_.size(); ++job) {
      const PackId pack = batch_[job].version.stored.pack;
      if (verdicts_.contains(pack)) {
        on_end(job, verdicts_.at(pack));
        continue;
      }
      if (members[pack].empty()) unread.push_back(pack);
      members[pack].push_back(job);
    }
    const auto judged = [&](PackId pack, const Status& verdict) {
      verdicts_[pack] = verdict;
      for (const JobId job : members.at(pack)) on_end(job, verdict);
    };
    return check_sealed_packs(store_, unread, {std::bind_front(&CopyReader::count, this), judged},
                              ends_);
  }

  Status read_content() {
    Archive archive(store_.place, store_.root.path);
    archive.keep_order();
    std::vector<ReadRequest> requests;
    for (const CopyToRead& copy : batch_) {
      const Location location{store_.at(copy.location.path), copy.location.offset};
      requests.push_back({requests.size(), archive.add_copy(copy.version, location)});
    }
    Queue<ReadRequest> queue(std::move(requests));
    return archive.get(queue, *this, ends_.cancel);
  }

  void on_open(JobId /*job*/, const Entry& /*opened*/, std::uint64_t /*offset*/) override {}

  bool on_data(JobId /*job*/, std::string data) override {
    count(data.size());
    return true;
  }

  void count(std::uint64_t bytes) {
    ends_.throttle.admit(bytes, ends_.cancel);
    ends_.observer.on_bytes(bytes);
    const std::lock_guard lock(mutex_);
    bytes_read_ += bytes;
  }

  void on_end(JobId job, Status outcome) override {
    if (ends_the_run(outcome)) return;
    const CopyToRead& copy = batch_[job];
    ends_.observer.on_examined(1);
    if (!outcome && !copy.may_be_wrong) {
      Error cause = about_damaged(copy.version, outcome.error().message);
      // A copy that was only refused to us is not sent again.
      if (!outcome.is(ErrorKind::damaged) && !outcome.is(ErrorKind::not_found))
        cause.hint = outcome.error().hint;
      ends_.observer.on_problem({Problem::What::damaged, copy.version.path, cause});
    }
    const std::lock_guard lock(mutex_);
    if (copy.is_doubted) {
      notes_[copy.note] |= !outcome;
    } else if (outcome.is(ErrorKind::damaged) && notes_.emplace(copy.note, true).second) {
      new_notes_.push_back(store_.at(copy.note));
    }
    is_read_[job] = true;
    for (; first_unread_ < batch_.size() && is_read_[first_unread_]; ++first_unread_) {
      if (turns_ != nullptr) turns_->note_read(batch_[first_unread_].key);
    }
  }

  [[nodiscard]] std::uint64_t read_ahead() const override { return ends_.throttle.read_ahead(); }

  /// The notes come first, as the next turn will not read those copies.
  Status record(const Cancel& cancel) {
    std::unique_lock lock(mutex_);
    const auto fresh = new_notes_;
    const auto turns = turns_ == nullptr ? std::nullopt : std::optional(*turns_);
    lock.unlock();
    STAGE_TRY(note_damage(store_, fresh, ends_.observer, cancel));
    if (const Status saved = turns ? turns->save() : Status{}; !saved)
      ends_.observer.on_note(
          "a check that is stopped will start over, as its progress cannot be recorded: " +
          saved.error().message);
    lock.lock();
    new_notes_.erase(new_notes_.begin(), new_notes_.begin() + std::ssize(fresh));
    return {};
  }

  const Store& store_;
  CheckTurns* turns_;
  std::uint64_t& bytes_read_;
  const Endpoints& ends_;
  std::mutex mutex_;
  std::vector<CopyToRead> batch_;
  std::vector<bool> is_read_;
  std::size_t first_unread_ = 0;
  std::vector<std::string> new_notes_;
  /// Whether each that was met is still true.
  std::map<std::string, bool> notes_;
  std::map<PackId, Status> verdicts_;
};

}  // namespace

CopyToRead CopyToRead::of(const Store& store, const Version& version, const StoredCopy& copy) {
  const auto& [in, pack, offset, copy_time] = version.stored;
  // A loose file keeps its key when it moves to versions.
  const std::string key =
      copy.in == Stored::In::pack
          ? number_key(pack.snapshot, std::uint64_t{pack.index} << 32 | pack.salt, offset)
          : number_key(version.first, version.digest.high, 0);
  return {to_hex(key), version, copy.location(store, version), copy.damage_note(store, version),
          copy.state == StoredCopy::State::doubted};
}

Error about_damaged(const Version& version, const std::string& what) {
  if (version.is_live())
    return {ErrorKind::damaged, what, "the next backup sends it again if the source still has it"};
  return {ErrorKind::damaged, fmt::format("in snapshot {}, {}", version.last, what)};
}

Status read_copies(const Store& store, const Spool<CopyToRead>& copies, CheckTurns* turns,
                   std::uint64_t& bytes_read, const Endpoints& ends) {
  return copies.empty() ? Status{} : CopyReader(store, turns, bytes_read, ends).read_all(copies);
}

Status note_damage(const Store& store, const std::vector<std::string>& notes, Observer& observer,
                   const Cancel& cancel) {
  if (notes.empty()) return {};
  const FileStyle style{style_of(store).writer, 0600};
  std::vector<Piece> pieces;
  pieces.reserve(notes.size());
  for (const std::string& path : notes)
    pieces.push_back({pieces.size(), std::make_unique<WriteTarget>(style.target(path)),
                      "stage-damage\t2\n", Piece::Then::publish});
  struct Sink final : WriteSink {
    void on_written(std::uint64_t /*bytes*/) override {}
    void on_safe(JobId /*job*/, std::uint64_t /*length*/) override {}
    void on_done(JobId /*job*/, Result<Outcome> outcome) override {
      if (!outcome && !outcome.is(ErrorKind::changed)) refused = true;
    }
    std::atomic<bool> refused = false;
  } sink;
  Change folder = Change::make_folder(store.at(kDamaged));
  const Entry* manifests = find_named(store.inventory.folders, kManifests);
  folder.mode = manifests == nullptr ? 0700 : manifests->mode & 0777;
  STAGE_TRY(tidy_up(store.place, {folder}, cancel));
  Queue<Piece> queue(std::move(pieces));
  STAGE_TRY(store.place.put(queue, sink, cancel));
  if (sink.refused)
    observer.on_note(
        "the damage cannot be noted for the next backup, as this one cannot be written to");
  return {};
}

}  // namespace stage::backup
