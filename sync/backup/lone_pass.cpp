#include "sync/backup/lone_pass.hpp"

namespace stage::backup {
namespace {

class LonePass final : public UploadPass {
public:
  using UploadPass::UploadPass;

  Result<bool> send() {
    const Endpoints& ends = run_.ends;
    const Status sent = copy_files({ends.source, packs_, ends.observer, ends.throttle, ends.cancel},
                                   *this, uploads_.size());
    if (!sent.is(ErrorKind::no_space)) STAGE_TRY(sent);
    std::vector<std::string> litter = packs_.leftovers();
    // The start of a file that does not fit would only take the room of those that do.
    for (const auto& [id, pack] : progress_) {
      forget_progress(run_.request.state, pack);
      for (const auto& [path, entry] : packs_.pack_of(id).files) litter.push_back(path);
    }
    STAGE_TRY(remove_unnamed_packs(run_.store, litter, ends.cancel));
    return static_cast<bool>(fitted_);
  }

  CopyJob job(JobId id) override {
    const Sending& upload = *uploads_[id];
    const std::lock_guard lock(mutex_);
    const PackId fresh = PackId::fresh(run_.rules->moment.snapshot, ++run_.packs_opened);
    CopyJob job = job_for(upload);
    job.to = run_.store.at(fresh.stem());
    std::optional<LonePack> begun;
    if (auto found = run_.begun_packs.extract(upload.path)) {
      job.resume = std::make_shared<std::pair<Partial, Entry>>(found.mapped().partial, Entry());
      begun = std::move(found.mapped().pack);
      progress_[id] = id_of(*begun);
    }
    packs_.expect(
        id,
        {job.to, upload.mode, !upload.database.empty(), {Item::from(upload.path, upload.entry)}},
        std::move(begun));
    return job;
  }

  Status before_publishing(JobId id, const Content& content) override {
    packs_.describe(id, item_of(*uploads_[id], content));
    return {};
  }

  void on_partial(JobId id, const std::optional<Partial>& partial) override {
    const std::lock_guard lock(mutex_);
    if (partial) {
      const LonePack pack = packs_.pack_of(id);
      progress_[id] = id_of(pack);
      note_progress(run_.request.state, {pack, *partial});
    } else if (const auto noted = progress_.extract(id)) {
      forget_progress(run_.request.state, noted.mapped());
    }
  }

  void on_published(JobId id, const Content& content, const Outcome& /*outcome*/) override {
    Sending& upload = *uploads_[id];
    const LonePack pack = packs_.pack_of(id);
    const std::lock_guard lock(mutex_);
    upload.done = true;
    upload.note_start(content.digest_at_mark);
    if (upload.database.empty()) return run_.landed(upload, pack.member, take_in(run_.store, pack));
    run_.plan.databases.at(upload.database).uploads.at(upload.path) =
        Arrival{.upload = upload, .item = pack.member, .pack = pack};
  }

private:
  LonePacks packs_{run_.store.place, run_.writer.style()};
  /// The files that are partly there.
  std::map<JobId, PackId> progress_;
};

}  // namespace

Result<bool> send_in_lone_packs(BackupRun& run, std::vector<Sending*> uploads, bool last_try) {
  return uploads.empty() ? true : LonePass(run, std::move(uploads), last_try).send();
}

}  // namespace stage::backup
