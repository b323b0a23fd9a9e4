#include "sync/backup/plain_pass.hpp"

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"
#include "sync/store/displace.hpp"

namespace stage::backup {
namespace {

class PlainPass final : public UploadPass {
public:
  PlainPass(BackupRun& run, std::vector<Sending*> uploads, bool last_try)
      : UploadPass(run, std::move(uploads), last_try) {
    if (last_try) return;
    run.ledger.for_each_file([this](std::string_view, std::string_view, const Record& record) {
      if (record.digest) blocks_by_digest_.emplace(*record.digest, record.blocks);
    });
  }

  Result<bool> send() {
    STAGE_TRY(keep_predecessors_first());
    const Status sent = copy_files(run_.ends, *this, uploads_.size());
    const Status swapped = swapper_.finish();
    if (!sent.is(ErrorKind::no_space)) STAGE_TRY(sent);
    STAGE_TRY(swapped);
    if (fitted_) return true;
    STAGE_TRY(remove_needless_copies());
    // The start of a file that does not fit would only take the room of those that do.
    std::vector<std::string> litter;
    for (const auto& [id, temporary] : progress_) {
      run_.ledger.set_partial(uploads_[id]->path, std::nullopt);
      litter.push_back(temporary);
    }
    STAGE_TRY(remove_own_files(run_.ends.destination, litter, run_.ends.cancel));
    return false;
  }

  CopyJob job(JobId id) override {
    const Sending& upload = *uploads_[id];
    const std::lock_guard lock(mutex_);
    CopyJob job = job_for(upload);
    job.to = run_.store.at(upload.path);
    if (upload.predecessor) job.similar = job.to;
    if (in_place_.contains(id))
      job.replaces = in_place_.at(id);
    else if (upload.must_wait())
      job.to = run_.store.at(waiting_as_[id] = temporary_beside(upload.path, job.writer));
    if (auto progress = run_.resumable.extract(upload.path)) {
      progress_[id] = resumed_path(job.to, progress.mapped()->first);
      job.resume = std::move(progress.mapped());
    }
    if (!last_try_) job.delta_base = delta_base_for(upload, job.resume == nullptr);
    return job;
  }

  Status before_publishing(JobId id, const Content& content) override {
    const Sending& upload = *uploads_[id];
    // The second try waits under a temporary name.
    return in_place_.contains(id) && must_stand_back(upload, item_of(upload, content))
               ? changed_while_read()
               : Status{};
  }

  void on_partial(JobId id, const std::optional<Partial>& partial) override {
    run_.ledger.set_partial(uploads_[id]->path, partial);
    const std::lock_guard lock(mutex_);
    progress_.erase(id);
    if (partial) progress_[id] = resumed_path(run_.store.at(uploads_[id]->path), *partial);
  }

  void on_published(JobId id, const Content& content, const Outcome& outcome) override {
    Sending& upload = *uploads_[id];
    const Item item = item_of(upload, content);
    const std::lock_guard lock(mutex_);
    upload.done = true;
    upload.note_start(content.digest_at_mark);
    if (!content.blocks.empty())
      run_.ledger.agree(upload.path,
                        {Kind::file, content.digest, {content.opened.stamp}, {}, content.blocks});
    if (waiting_as_.contains(id)) {
      Arrival arrival{upload, item, waiting_as_.at(id), outcome.entry};
      if (upload.database.empty()) return swapper_.add(std::move(arrival));
      run_.plan.databases.at(upload.database).uploads.at(upload.path) = std::move(arrival);
      return;
    }
    run_.landed(upload, item, Stored::under_its_name(outcome.entry));
  }

private:
  /// Where there is no rename, an old version is copied to versions, and its successor is then
  /// written straight over it.
  Status keep_predecessors_first() {
    if (last_try_ || run_.store.place.capabilities().renames) return {};
    std::vector<Displacement*> predecessors;
    for (Sending* upload : uploads_) {
      if (!upload->predecessor || !upload->database.empty()) continue;
      predecessors.push_back(&*upload->predecessor);
      if (!run_.store.inventory.versions.find(*upload->predecessor->digest))
        copied_.insert(*upload->predecessor->digest);
    }
    STAGE_TRY(link_into_versions(run_.store, predecessors, run_.ends.cancel));
    for (JobId id = 0; id < uploads_.size(); ++id) {
      const auto& old = uploads_[id]->predecessor;
      if (!old || !uploads_[id]->database.empty()) continue;
      if (auto kept = Checks::kept_as_version(run_.store, old->path, old->entry, *old->digest))
        in_place_.emplace(id, std::move(*kept));
    }
    return {};
  }

  /// A version whose successor did not fit still has its name, and must not take its room twice.
  Status remove_needless_copies() {
    Store& store = run_.store;
    const Cancel& cancel = run_.ends.cancel;
    for (const auto& [id, old] : in_place_) {
      const auto now = apply_one(store.place, Change::inspect(old.path()), cancel);
      if (uploads_[id]->done || !now || now->entry.stamp != old.seen()->stamp)
        copied_.erase(*uploads_[id]->predecessor->digest);
    }
    for (const Digest digest : copied_) {
      const std::string path = store.at(version_path(digest));
      const auto copy = apply_one(store.place, Change::inspect(path), cancel);
      if (!copy) continue;
      STAGE_TRY(run_.writer.confirm_alone(cancel));
      store.inventory.versions.remove(digest);
      STAGE_TRY(tidy_up(store.place, {Change::remove(Checks::just_written(path, *copy))}, cancel));
    }
    return {};
  }

  /// Where the backup has this content as a file that stays while the upload is sent.
  [[nodiscard]] std::optional<Base> find_stored(const Sending& upload, Digest digest,
                                                std::uint64_t size) const {
    const Store& store = run_.store;
    if (const auto loose = store.inventory.versions.find(digest)) {
      if (!is_in_versions(store, digest, size)) return std::nullopt;
      return Base{store.at(version_path(digest)), loose->stamp};
    }
    if (upload.predecessor && upload.predecessor->digest == digest)
      return Base{store.at(upload.path), upload.predecessor->entry.stamp};
    const auto other = run_.identities.large_copies.find(digest);
    return other == run_.identities.large_copies.end() ? std::nullopt
                                                       : std::optional(other->second);
  }

  std::shared_ptr<const DeltaBase> delta_base_for(const Sending& upload, bool may_be_whole) {
    const Capabilities there = run_.ends.destination.capabilities();
    const Entry& file = upload.entry;
    if (there.local || !there.copies || file.stamp.size < kWorthCopying) return nullptr;
    if (upload.digest && may_be_whole && !file.sparse) {
      if (const auto duplicate = find_stored(upload, *upload.digest, file.stamp.size))
        return std::make_shared<DeltaBase>(
            DeltaBase{*duplicate, blocks_by_digest_[*upload.digest], upload.digest});
    }
    const Record* old = run_.ledger.find(upload.path);
    const auto base = old != nullptr && old->digest && sends_changes_only(run_.ends)
                          ? find_stored(upload, *old->digest, old->source.stamp.size)
                          : std::nullopt;
    return base ? std::make_shared<DeltaBase>(DeltaBase{*base, old->blocks}) : nullptr;
  }

  std::map<JobId, std::string> progress_;
  std::map<Digest, std::vector<Digest>> blocks_by_digest_;
  std::map<JobId, std::string> waiting_as_;
  std::map<JobId, Evidence> in_place_;
  std::set<Digest> copied_;  ///< To versions, by this pass.
  Swapper swapper_{run_};
};

}  // namespace

Result<bool> send_under_own_names(BackupRun& run, std::vector<Sending*> uploads, bool last_try) {
  return uploads.empty() ? true : PlainPass(run, std::move(uploads), last_try).send();
}

}  // namespace stage::backup
