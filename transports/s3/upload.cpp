#include "transports/s3/upload.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "transports/http/retries.hpp"
#include "transports/http/uploads.hpp"

namespace stage::s3 {

Upload::Upload(Store& store, JobId job, WriteTarget target, WriteSink& sink)
    : store_(store),
      job_(job),
      target_(std::move(target)),
      sink_(sink),
      part_size_(Multipart::part_size_for(target_.size)),
      multipart_{store.api},
      safe_parts_(target_.resume_at / part_size_) {}

Entry Upload::entry() const { return {.mode = target_.mode, .stamp = {0, target_.mtime}}; }

Spot Upload::spot() const { return {target_.path, target_.temporary, target_.replaced_stamp()}; }

std::function<void(std::uint64_t)> Upload::progress() {
  return [this, told = std::make_shared<std::uint64_t>(0)](std::uint64_t sent) {
    if (sent > *told) sink_.on_written(sent - std::exchange(*told, sent));
  };
}

Status Upload::create(const Cancel& cancel) {
  STAGE_TRY(multipart_.create(metadata_for(entry()), cancel));
  is_noted_ = static_cast<bool>(
      store_.open_uploads.remember({target_.path, target_.temporary, multipart_.id, target_.size,
                                    target_.mode, wall_clock().seconds}));
  return {};
}

Status Upload::take_up(const Cancel& cancel) {
  const auto noted = store_.open_uploads.find(target_.temporary);
  if (!noted || noted->id.empty() || noted->path != target_.path || noted->size != target_.size ||
      noted->mode != target_.mode || target_.resume_at % part_size_ != 0)
    return http::upload_has_gone();
  multipart_.id = noted->id;
  is_noted_ = true;
  auto stored = multipart_.stored_parts(cancel);
  if (!stored) return ends_the_run(stored) ? stored.error() : http::upload_has_gone();
  for (std::size_t number = 1; number <= safe_parts_; ++number) {
    parts_[number] = (*stored)[number];
    if (parts_[number].size != part_size_) return http::upload_has_gone();
  }
  return {};
}

Status Upload::begin(const Cancel& cancel) {
  std::call_once(beginning_, [&] {
    const auto key = Key::of(target_.path);
    if (key) multipart_.key = *key;
    begun_ = !key ? key.error() : target_.resume_at > 0 ? take_up(cancel) : create(cancel);
  });
  return begun_;
}

void Upload::note_safe() {
  const std::size_t before = safe_parts_;
  while (parts_.contains(safe_parts_ + 1) && parts_[safe_parts_ + 1].size == part_size_ &&
         (safe_parts_ + 1) * part_size_ < target_.size)
    ++safe_parts_;
  if (safe_parts_ == before || !is_noted_) return;
  store_.open_uploads.touch(target_.temporary);
  if (target_.resumable) sink_.on_safe(job_, safe_parts_ * part_size_);
}

Status Upload::send_part(std::size_t number, std::string_view data, const Cancel& cancel) {
  const std::string md5 = Md5::of(data);
  STAGE_TRY(begin(cancel));
  const auto report = progress();
  const auto part = multipart_.send(number, data, md5, report, cancel);
  if (part.is(ErrorKind::not_found))
    return target_.exclusive ? changed_since_scan() : http::upload_has_gone();
  STAGE_TRY(part);
  report(data.size());
  const std::lock_guard lock(mutex_);
  parts_[number] = *part;
  note_safe();
  return {};
}

// This is what makes a write exclusive on a server that heeds no condition. Of two uploads to one
// key, at least one is begun before the other's writer lists them. That writer aborts it, and only
// then looks at the key: so either it can never be completed, however long its writer has slept, or
// its object is seen.
Status Upload::abort_rivals(const Cancel& cancel) {
  const auto uploads = Multipart::unfinished(store_.api, multipart_.key, cancel);
  if (!uploads)
    return ends_the_run(uploads) ? uploads.error()
                                 : uploads.error().within("cannot list the bucket's uploads");
  const auto own = std::ranges::find(*uploads, multipart_.id, &Multipart::Unfinished::id);
  if (own == uploads->end()) return changed_since_scan();
  for (const Multipart::Unfinished& other : *uploads) {
    if (other.key == own->key && other.id != own->id)
      STAGE_TRY((Multipart{store_.api, multipart_.key, other.id}.abort(false, cancel)));
  }
  return {};
}

Status Upload::confirm_name(const Cancel& cancel) {
  const auto replaces = target_.replaced_stamp();
  if (!target_.exclusive || !replaces)
    return confirm_spot(store_.objects, multipart_.key, replaces, cancel);
  // If a lock has gone, another run has had it since.
  const auto there = store_.objects.describe(multipart_.key, cancel);
  if (!there && !there.is(ErrorKind::not_found)) return there.error();
  return there && there->holds(*replaces) ? Status{} : changed_since_scan();
}

Result<Entry> Upload::publish_parts(const Cancel& cancel) {
  STAGE_TRY(begin(cancel));
  if (target_.exclusive) {
    // A writer that is too late must not disturb the one that has the name.
    STAGE_TRY(confirm_name(cancel));
    STAGE_TRY(abort_rivals(cancel));
  }
  STAGE_TRY(confirm_name(cancel));
  const auto etag = multipart_.complete(parts_, cancel);
  if (etag.is(ErrorKind::not_found)) {
    if (!target_.exclusive) return http::upload_has_gone();
    // Two that have aborted each other must not try again at the same moment.
    cancel.sleep_until(Steady::now() + http::jitter(store_.api.timeout() / 30));
    return changed_since_scan();
  }
  STAGE_TRY(etag);
  store_.open_uploads.forget(target_.temporary);
  Entry file = entry();
  for (const auto& [number, part] : parts_) file.stamp.size += part.size;
  return Object::written(std::move(file), *etag).entry;
}

Result<Entry> Upload::publish_at_once(std::string_view content, const Cancel& cancel) {
  if (target_.base) {
    STAGE_ASSIGN(const Key from, Key::of(target_.base->path));
    auto base = store_.objects.describe(from, cancel);
    if (ends_the_run(base)) return base.error();
    if (!base || !base->holds(target_.base->stamp)) return base_unusable();
    base->metadata.clear();
    auto copy = publish_copy(store_, spot(), entry(), from, *base, cancel);
    return copy || ends_the_run(copy) || copy.is(ErrorKind::no_space) ? copy : base_unusable();
  }
  const auto report = progress();
  STAGE_ASSIGN(Entry file, publish_whole(store_, spot(), entry(), content, cancel, report));
  report(content.size());
  return file;
}

void Upload::abandon(bool keep_progress) {
  const bool has_progress = is_noted_ ? safe_parts_ > 0 : target_.resume_at > 0;
  if (keep_progress && target_.resumable && has_progress) return;
  if (target_.resumable) sink_.on_safe(job_, 0);
  (void)store_.open_uploads.abort(target_.temporary, /*is_tried_once=*/keep_progress, Cancel());
}

}  // namespace stage::s3
