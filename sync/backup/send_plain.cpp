#include "sync/backup/send_plain.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "sync/backup/swap.hpp"
#include "sync/copy/temporary_names.hpp"
#include "sync/plan/modes.hpp"

namespace stage::backup {
namespace {

/// One pass over files that go under their own names, or into versions.
class PlainPass final : public CopyClient {
public:
  PlainPass(BackupRun& run, std::vector<Upload*> uploads, bool last_try)
      : run_(run), uploads_(std::move(uploads)), last_try_(last_try) {
    if (last_try) return;
    run.ledger.for_each_file([this](std::string_view, std::string_view, const Record& record) {
      if (record.digest) blocks_by_digest_.emplace(*record.digest, record.blocks);
    });
  }

  /// Whether everything fitted.
  Result<bool> send() {
    const Status sent = copy_files(run_.ends, *this, uploads_.size());
    const Status swapped = swapper_.finish();
    if (!sent.is(ErrorKind::no_space)) STAGE_TRY(sent);
    STAGE_TRY(swapped);
    if (fitted_) return true;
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
    const Upload& upload = *uploads_[id];
    const std::lock_guard lock(run_.mutex);
    CopyJob job{.from = join_path(run_.request.from.path, upload.path),
                .to = destination_of(upload),
                .seen = *upload.entry,
                .replaces = upload.over,
                .mode = static_cast<std::uint16_t>(
                    ModeRules().mode_for({.mode = run_.survey.source.usable_mode(upload.path)},
                                         run_.writer.is_shared()) |
                    0400),
                .writer = run_.writer.style().writer,
                .follow_links = run_.request.options.filter.reads_through_links(),
                .durable = true,
                .needs_digest = true};
    if (upload.predecessor != nullptr)
      job.to = waiting_as_[id] = temporary_beside(job.to, job.writer);
    if (auto progress = run_.resumable.extract(upload.path)) {
      progress_[id] = resumed_path(job.to, progress.mapped()->first);
      job.resume = std::move(progress.mapped());
    }
    if (!last_try_) job.delta_base = delta_base_for(upload, job.resume == nullptr);
    return job;
  }

  Status before_publishing(JobId id, const Content& content) override {
    const std::optional<Digest>& name = uploads_[id]->hidden_as;
    return !name || name == content.digest ? Status{} : changed_while_read();
  }

  void on_partial(JobId id, const std::optional<Partial>& partial) override {
    run_.ledger.set_partial(uploads_[id]->path, partial);
    const std::lock_guard lock(run_.mutex);
    progress_.erase(id);
    if (partial) progress_[id] = resumed_path(destination_of(*uploads_[id]), *partial);
  }

  void on_published(JobId id, const Content& content, const Outcome& outcome) override {
    Upload& upload = *uploads_[id];
    Item item = Item::from(upload.path, content.opened);
    item.mode = upload.entry->mode;
    item.trusted = content.stamp_trusted;
    item.digest = *content.digest;
    const std::lock_guard lock(run_.mutex);
    if (!content.blocks.empty())
      run_.ledger.agree(upload.path,
                        {Kind::file, content.digest, {content.opened.stamp}, {}, content.blocks});
    if (upload.predecessor != nullptr)
      return swapper_.add({&upload, item, waiting_as_.at(id), outcome.entry});
    if (upload.hidden_as) run_.store.versions[item.digest] = outcome.entry;
    run_.landed(upload, item,
                upload.hidden_as ? std::nullopt : std::optional(outcome.entry.stamp.mtime.seconds));
  }

  void on_read_failed(JobId id, const Error& error) override {
    if (last_try_ || error.kind != ErrorKind::changed) run_.fail_reading(*uploads_[id], error);
  }

  void on_write_failed(JobId id, const Error& error) override {
    if (error.kind == ErrorKind::no_space) {
      run_.note_no_space(error);
      fitted_ = false;
    } else if (last_try_ || (!uploads_[id]->hidden_as && error.kind != ErrorKind::damaged)) {
      run_.fail(*uploads_[id], Problem::What::failed, error.within("cannot write the backup"));
    }
  }

private:
  /// Where the backup has this content as a file that this run leaves alone.
  std::optional<Base> find_stored(Digest digest, std::uint64_t size) {
    if (run_.store.has_version({.stamp = {size}, .digest = digest})) {
      return Base{run_.store.at(version_path(digest)), run_.store.versions.at(digest).stamp};
    }
    if (!plain_by_digest_) {
      plain_by_digest_.emplace();
      for (const auto& [path, its_digest] : run_.survey.plain_digests) {
        if (run_.survey.plain.entries.at(path).stamp.size >= kWorthCopying)
          plain_by_digest_->emplace(its_digest, path);
      }
    }
    const auto plain = plain_by_digest_->find(digest);
    if (plain == plain_by_digest_->end() || run_.store.versions.contains(digest))
      return std::nullopt;
    return Base{run_.store.at(plain->second), run_.survey.plain.entries.at(plain->second).stamp};
  }

  std::shared_ptr<const DeltaBase> delta_base_for(const Upload& upload, bool may_be_whole) {
    const Capabilities there = run_.ends.destination.capabilities();
    const Entry& file = *upload.entry;
    if (there.local || !there.copies || file.stamp.size < kWorthCopying) return nullptr;
    const Digest* digest = find_named(run_.survey.source_digests, upload.path);
    if (const auto duplicate = digest != nullptr && may_be_whole && !file.sparse &&
                                       (there.copies_parts || !upload.over)
                                   ? find_stored(*digest, file.stamp.size)
                                   : std::nullopt)
      return std::make_shared<DeltaBase>(
          DeltaBase{*duplicate, blocks_by_digest_[*digest], *digest});
    const Record* old =
        find_named(run_.ledger.folder(parent_of(upload.path)).agreed, name_of(upload.path));
    const auto base = old != nullptr && old->digest && sends_changes_only(run_.ends)
                          ? find_stored(*old->digest, old->source.stamp.size)
                          : std::nullopt;
    return base ? std::make_shared<DeltaBase>(DeltaBase{*base, old->blocks}) : nullptr;
  }

  [[nodiscard]] std::string destination_of(const Upload& upload) const {
    return run_.store.at(upload.hidden_as ? version_path(*upload.hidden_as) : upload.path);
  }

  BackupRun& run_;
  const std::vector<Upload*> uploads_;
  const bool last_try_;
  std::map<JobId, std::string> progress_;
  std::optional<std::map<Digest, std::string>> plain_by_digest_;
  std::map<Digest, std::vector<Digest>> blocks_by_digest_;
  std::atomic<bool> fitted_ = true;
  std::map<JobId, std::string> waiting_as_;
  Swapper swapper_{run_};
};

/// Smallest first. Hidden files whose content has arrived meanwhile are done on the way.
std::vector<Upload*> left_to_send(BackupRun& run) {
  for (Upload* upload : run.unsent(false)) {
    if (!is_hidden(upload->path)) continue;
    if (!upload->hidden_as) {
      run.fail(*upload, Problem::What::failed,
               {ErrorKind::failed, "it could not be read, or changed meanwhile", "rerun"});
      continue;
    }
    Item item = Item::from(upload->path, *upload->entry);
    item.digest = *upload->hidden_as;
    if (const std::lock_guard lock(run.mutex); run.store.has_version(item))
      run.landed(*upload, item, std::nullopt);
  }
  std::vector<Upload*> uploads = run.unsent(false);
  std::stable_sort(uploads.begin(), uploads.end(), [](const Upload* a, const Upload* b) {
    return a->entry->stamp.size < b->entry->stamp.size;
  });
  return uploads;
}

Status make_plain_folders(BackupRun& run) {
  std::set<std::string> folders;
  for (const Upload* upload : run.unsent(false)) {
    if (is_hidden(upload->path)) continue;
    for (std::string_view above = parent_of(upload->path); !above.empty();
         above = parent_of(above)) {
      const Entry* there = find_named(run.survey.plain.entries, above);
      if ((there != nullptr && there->kind == Kind::folder) || !folders.emplace(above).second)
        break;
    }
  }
  // What has a folder's name may be a link, so nothing is written below one that failed.
  ByName<Error> failures;
  STAGE_TRY(run.writer.make_folders(
      folders, [&](const std::string& path, const Error& cause) { failures.emplace(path, cause); },
      run.ends.cancel));
  for (Upload* upload : run.unsent(false)) {
    if (const Error* cause = find_named(failures, parent_of(upload->path))) {
      run.fail(*upload, Problem::What::failed,
               cause->within("cannot make its folder in the backup"));
    }
  }
  return {};
}

/// Files that are written side by side can all fail where one would fit, so these go in turn.
Status send_what_fits(BackupRun& run) {
  const std::vector<Upload*> uploads = left_to_send(run);
  for (auto next = uploads.begin(); next != uploads.end();) {
    std::vector<Upload*> batch{*next++};
    for (std::uint64_t bytes = batch[0]->entry->stamp.size;
         next != uploads.end() && batch.size() < 64; batch.push_back(*next++)) {
      bytes += (*next)->entry->stamp.size;
      if (bytes > 256 * kKiB) break;
    }
    STAGE_ASSIGN(const bool fitted, PlainPass(run, std::move(batch), true).send());
    if (!fitted) break;
  }
  return {};
}

}  // namespace

Status send_plain(BackupRun& run) {
  if (run.unsent(false).empty()) return {};
  STAGE_TRY(run.marked.get());
  STAGE_TRY(make_plain_folders(run));
  for (const bool last_try : {false, true}) {
    const std::vector<Upload*> uploads = left_to_send(run);
    if (uploads.empty()) break;
    if (last_try && !run.ends.cancel.sleep_until(Steady::now() + kRest)) return cancelled_error();
    // The small ones land before a large one can take their room.
    const auto large = std::partition_point(
        uploads.begin(), uploads.end(),
        [](const Upload* upload) { return upload->entry->stamp.size < kSmallFile; });
    for (std::vector<Upload*> group :
         {std::vector(uploads.begin(), large), std::vector(large, uploads.end())}) {
      STAGE_ASSIGN(const bool fitted, PlainPass(run, std::move(group), last_try).send());
      if (fitted) continue;
      run.out_of_space = true;
      return send_what_fits(run);
    }
  }
  return {};
}

}  // namespace stage::backup
