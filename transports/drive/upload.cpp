#include "transports/drive/upload.hpp"

#include "base/paths.hpp"
#include "transports/http/uploads.hpp"

namespace stage::drive {
namespace {

/// Google's advice.
constexpr std::uint64_t kLargestInOneRequest = 5 * kMiB;
constexpr int kMostStarts = 6;

}  // namespace

Upload::Upload(Drive& drive, JobId job, WriteTarget target, WriteSink& sink)
    : drive_(drive),
      job_(job),
      target_(std::move(target)),
      sink_(sink),
      md5_(target_.resume_at > 0 ? target_.checksum_so_far : std::make_shared<Md5>()),
      offset_(target_.resume_at),
      reported_(offset_),
      safe_(offset_) {}

void Upload::add(std::string_view data) { buffer_ += data; }

Status Upload::start(const Cancel& cancel) {
  STAGE_ASSIGN(const Spot spot, find_spot(drive_, target_.path, target_.replaced_stamp(), cancel));
  if (target_.resume_at > 0) return take_up(spot, cancel);
  open_ = {spot.folder_id, std::string(name_of(target_.temporary)), spot.old ? spot.old->id : "",
           spot.old.has_value()};
  // Only a resumable file's size is more than a guess.
  const auto size = target_.resumable ? std::optional(target_.size) : std::nullopt;
  for (int starts = 1; open_.url.empty(); ++starts) {
    if (!spot.old) {
      STAGE_ASSIGN(open_.file_id, drive_.items.new_id_in(spot.folder_id, cancel));
    }
    Metadata metadata =
        spot.old ? Metadata() : Metadata::of_new(spot.folder_id, open_.temporary).id(open_.file_id);
    if (spot.old && spot.old->entry.kind == Kind::link) metadata.link(std::nullopt);
    metadata.mode(target_.mode).mtime(target_.mtime).content("", std::nullopt);
    drive_.extra_metadata(metadata, target_.path, Kind::file);
    const auto url =
        drive_.items.start_upload(spot.old ? open_.file_id : "", metadata, size, cancel);
    if (url) {
      open_.url = *url;
    } else if (url.is(ErrorKind::changed) && !spot.old && starts < kMostStarts) {
      // An earlier try took the id, and its address was lost with its reply.
      STAGE_TRY(drive_.items.erase(open_.file_id, cancel));
    } else if (!url.is(ErrorKind::failed) || spot.old || starts > 1 ||
               !drive_.items.id_stayed_unused(open_.file_id, cancel)) {
      return url.error();
    }
  }
  chunks_.emplace(drive_.items, open_.url, open_.file_id);
  remembered_ = target_.resumable && drive_.open_uploads.remember(open_);
  return {};
}

Status Upload::take_up(const Spot& spot, const Cancel& cancel) {
  const auto found = drive_.open_uploads.find(name_of(target_.temporary));
  if (!found) return http::upload_has_gone();
  open_ = *found;
  chunks_.emplace(drive_.items, open_.url, open_.file_id);
  remembered_ = true;
  if (!md5_ || (spot.old ? spot.old->id != open_.file_id : open_.replaces))
    return http::upload_has_gone();
  const Status probed = chunks_->probe(cancel);
  return probed.is(ErrorKind::not_found) ? http::upload_has_gone() : probed;
}

Status Upload::send(bool last, const Cancel& cancel) {
  const std::uint64_t end = offset_ + buffer_.size();
  const std::function report = [this](std::uint64_t sent) {
    if (sent > reported_) sink_.on_written(sent - std::exchange(reported_, sent));
  };
  const Status sent = chunks_->send(offset_, buffer_, last, report, cancel);
  const std::uint64_t stored = std::clamp(chunks_->stored(), offset_, end);
  report(stored);
  md5_->add(std::string_view(buffer_).substr(0, stored - offset_));
  buffer_ = buffer_.substr(stored - offset_);
  buffer_.shrink_to_fit();
  offset_ = stored;
  if (const std::uint64_t safe = stored / kBlockSize * kBlockSize;
      remembered_ && safe > safe_ && !chunks_->file()) {
    safe_ = safe;
    sink_.on_safe(job_, safe);
  }
  failed_in_passing_ = sent.is(ErrorKind::failed);
  return sent.is(ErrorKind::not_found) ? http::upload_has_gone() : sent;
}

Status Upload::flush(const Cancel& cancel) {
  if (!chunks_) STAGE_TRY(start(cancel));
  return send(/*last=*/false, cancel);
}

Result<Outcome> Upload::publish(const std::optional<Digest>& digest, const Cancel& cancel) {
  if (target_.base) {
    STAGE_ASSIGN(Node copy, publish_copy(drive_, target_, digest, cancel));
    return Outcome{std::move(copy.entry)};
  }
  if (chunks_ || offset_ > 0 || buffer_.size() > kLargestInOneRequest)
    return publish_chunks(digest, cancel);
  STAGE_ASSIGN(Node node, publish_whole(drive_, target_, buffer_, Kind::file, cancel));
  sink_.on_written(buffer_.size());
  return Outcome{std::move(node.entry)};
}

/// An upload can take hours, so this looks again just before it takes effect.
Result<Spot> Upload::confirm_spot(const Cancel& cancel) {
  STAGE_ASSIGN(Spot spot, find_spot(drive_, target_.path, target_.replaced_stamp(), cancel));
  const bool as_at_start = spot.old ? spot.old->id == open_.file_id : !open_.replaces;
  if (!as_at_start || spot.folder_id != open_.folder_id) return changed_since_scan();
  return spot;
}

Result<Outcome> Upload::publish_chunks(const std::optional<Digest>& digest, const Cancel& cancel) {
  const Folders::Claim claim(drive_.folders, target_.path);
  if (!chunks_) STAGE_TRY(start(cancel));
  STAGE_TRY(confirm_spot(cancel));
  STAGE_TRY(send(/*last=*/true, cancel));
  const Node& file = *chunks_->file();
  const std::string md5 = md5_->finish_hex();
  const bool sound = file.md5 == md5 && buffer_.empty();
  if (!sound && !open_.replaces)
    return Error{ErrorKind::damaged, checksum_differs().message, checksum_differs().hint};

  // The checksum is recorded even if a replacement went wrong, so that the file then lists as
  // altered.
  Metadata metadata;
  metadata.content(md5, digest).mtime(target_.mtime);
  if (!open_.replaces) metadata.name(name_of(target_.path));
  STAGE_ASSIGN(Node node, drive_.items.update(open_.file_id, metadata, std::nullopt, cancel));
  drive_.open_uploads.forget(open_.temporary);
  if (!open_.replaces) {
    Node as_temporary = file;
    as_temporary.parent = open_.folder_id;
    drive_.folders.drop(target_.temporary, as_temporary);
  }
  node = drive_.folders.add(target_.path, open_.folder_id, std::move(node));
  if (!sound) return checksum_differs();
  if (target_.exclusive && !open_.replaces)
    STAGE_TRY(yield_to_rivals(drive_, target_.path, node, cancel));
  return Outcome{std::move(node.entry)};
}

void Upload::abandon(bool keep_progress, const Cancel& cancel) {
  if ((keep_progress || failed_in_passing_) && safe_ > 0) return;
  if (target_.resumable) sink_.on_safe(job_, 0);
  if (!chunks_ && target_.resume_at > 0)
    open_ = drive_.open_uploads.find(name_of(target_.temporary)).value_or(OpenUpload());
  if (!open_.url.empty()) abandon_upload(drive_, open_, cancel);
}

void abandon_upload(Drive& drive, const OpenUpload& upload, const Cancel& cancel) {
  drive.open_uploads.forget(upload.temporary);
  Chunks(drive.items, upload.url, upload.file_id).abandon(cancel);
  // Only while it has its temporary name: a killed run may have got further than it recorded.
  auto file = drive.items.get(upload.file_id, cancel);
  if (!file || file->entry.name != upload.temporary || !drive.items.erase(file->id, cancel)) return;
  file->parent = upload.folder_id;
  drive.folders.drop(upload.temporary, *file);
}

}  // namespace stage::drive
