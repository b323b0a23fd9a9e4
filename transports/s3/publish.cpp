#include "transports/s3/publish.hpp"

#include "base/digest.hpp"
#include "transports/http/workers.hpp"

namespace stage::s3 {
namespace {

constexpr std::uint64_t kLargestProbe = 64 * kKiB;
constexpr std::uint64_t kLargestCopy = 5'000'000'000;
constexpr std::uint64_t kSmallestCopiedPart = 64 * kMiB;
constexpr std::size_t kPartsCopiedAtOnce = 8;

/// Writes a small new object again, which does no harm whether or not the server refuses.
void try_conditions(Store& store, const Key& key, const Entry& entry, std::string_view content,
                    const Cancel& cancel) {
  auto untried = Store::Conditions::untried;
  if (content.size() > kLargestProbe ||
      !store.conditions.compare_exchange_strong(untried, Store::Conditions::unheeded))
    return;
  if (store.objects.put(key, entry, content, /*only_if_absent=*/true, cancel)
          .is(ErrorKind::changed))
    store.conditions = Store::Conditions::heeded;
}

http::Headers as_source(const Key& key, const Object& object) {
  return {{"x-amz-copy-source", key.url_path()},
          {"x-amz-copy-source-if-match", '"' + object.etag + '"'}};
}

Result<std::string> copy_at_once(Store& store, const Key& key, http::Headers metadata,
                                 http::Headers source, const Cancel& cancel) {
  metadata.merge(source);
  metadata["x-amz-metadata-directive"] = "REPLACE";
  STAGE_ASSIGN(const Reply reply, store.api.call({.method = "PUT",
                                                  .key = key,
                                                  .headers = std::move(metadata),
                                                  .answer = "CopyObjectResult",
                                                  .patience = kPatienceForACopy},
                                                 cancel));
  return reply.text("ETag");
}

Result<std::string> copy_in_parts(Store& store, const Spot& spot, const Multipart& upload,
                                  const http::Headers& source, std::uint64_t size,
                                  const Cancel& cancel) {
  const std::uint64_t part_size = std::max(kSmallestCopiedPart, Multipart::part_size_for(size));
  std::mutex mutex;
  Multipart::Parts parts;
  const auto copy = [&](std::size_t index, const Cancel& stop) -> Status {
    const std::uint64_t offset = index * part_size;
    STAGE_ASSIGN(const Multipart::Part part,
                 upload.copy(index + 1, source, offset, std::min(part_size, size - offset), stop));
    const std::lock_guard lock(mutex);
    parts[index + 1] = part;
    return {};
  };
  STAGE_TRY(
      http::for_each_index((size + part_size - 1) / part_size, cancel, copy, kPartsCopiedAtOnce));
  STAGE_TRY(confirm_spot(store.objects, upload.key, spot.replaces, cancel));
  return upload.complete(parts, cancel);
}

}  // namespace

Result<Entry> publish_whole(Store& store, const Spot& spot, const Entry& entry,
                            std::string_view content, const Cancel& cancel,
                            const std::function<void(std::uint64_t)>& on_sent) {
  STAGE_ASSIGN(const Key key, Key::of(spot.path));
  // Where the server is known to guard a name, that spares a request for each new file.
  const bool is_guarded = !spot.replaces && store.conditions == Store::Conditions::heeded;
  if (!is_guarded) STAGE_TRY(confirm_spot(store.objects, key, spot.replaces, cancel));
  auto written = store.objects.put(key, entry, content, is_guarded, cancel, on_sent);
  if (written.is(ErrorKind::changed)) {
    // It may be our own, from a try whose answer was lost.
    written = store.objects.describe(key, cancel);
    if (ends_the_run(written)) return written.error();
    if (!written || written->md5 != Md5::of(content) || written->entry.kind != entry.kind ||
        written->entry.stamp.mtime != entry.stamp.mtime)
      return changed_since_scan();
  }
  STAGE_TRY(written);
  if (!spot.replaces) try_conditions(store, key, entry, content, cancel);
  return written->entry;
}

Result<Entry> publish_copy(Store& store, const Spot& spot, const Entry& entry, const Key& from,
                           const Object& original, const Cancel& cancel) {
  STAGE_ASSIGN(const Key key, Key::of(spot.path));
  STAGE_TRY(confirm_spot(store.objects, key, spot.replaces, cancel));
  const std::uint64_t size = original.entry.stamp.size;
  const http::Headers source = as_source(from, original);
  http::Headers metadata = metadata_for(entry, original.metadata);
  Result<std::string> etag = Error{};
  if (size <= kLargestCopy) etag = copy_at_once(store, key, metadata, source, cancel);
  // A server may have a lower limit for one request.
  if (etag.is(ErrorKind::failed) && size > kSmallestCopiedPart) {
    if (!original.md5.empty()) metadata["x-amz-meta-md5chksum"] = md5_in_base64(original.md5);
    Multipart upload{store.api, key};
    STAGE_TRY(upload.create(metadata, cancel));
    (void)store.open_uploads.remember(
        {spot.path, spot.temporary, upload.id, size, entry.mode, wall_clock().seconds});
    etag = copy_in_parts(store, spot, upload, source, size, cancel);
    if (etag) store.open_uploads.forget(spot.temporary);
    if (!etag) (void)store.open_uploads.abort(spot.temporary, true, Cancel());
  }
  if (!etag) return etag.is(ErrorKind::changed) ? changed_since_scan() : etag.error();
  Entry copy = entry;
  copy.stamp.size = size;
  return Object::written(std::move(copy), *etag).entry;
}

}  // namespace stage::s3
