#include "transports/s3/open_uploads.hpp"

#include <sys/time.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/folder_items.hpp"
#include "base/json.hpp"
#include "base/paths.hpp"

namespace stage::s3 {
namespace {

constexpr int kNoteVersion = 1;
constexpr std::chrono::days kForsakenAfter{7};

}  // namespace

std::optional<OpenUpload> OpenUpload::parse(std::string_view note, const std::string& store) {
  const auto fields = Json::parse(note);
  if (!fields || fields->integer("version") != kNoteVersion || fields->text("store") != store)
    return std::nullopt;
  return OpenUpload{http::url_decoded(fields->text("path")),
                    http::url_decoded(fields->text("temporary")),
                    fields->text("id"),
                    static_cast<std::uint64_t>(fields->integer("size").value_or(0)),
                    static_cast<std::uint16_t>(fields->integer("mode").value_or(0)),
                    fields->integer("begun").value_or(0)};
}

Entry OpenUpload::entry() const {
  return {.name = std::string(name_of(temporary)), .mode = 0600, .stamp = {size, {begun}}};
}

OpenUploads::OpenUploads(Api& api, std::string folder, std::string store)
    : api_(api), folder_(std::move(folder)), store_(std::move(store)) {
  for (const auto& note : items_in(folder_)) {
    // A kill can leave a note under its temporary name, where `forget` would never find it.
    if (note.extension() != ".json") continue;
    const auto text = read_file(note, kMiB);
    const auto upload = text ? OpenUpload::parse(*text, store_) : std::nullopt;
    if (!upload) continue;
    uploads_[upload->temporary] = *upload;
    if (is_older_than(note, kForsakenAfter)) forsaken_.push_back(upload->temporary);
  }
}

std::string OpenUploads::note_for(const std::string& temporary) const {
  return join_path(folder_, Digest::of(store_ + temporary).hex() + ".json");
}

std::vector<OpenUpload> OpenUploads::in(std::string_view folder) const {
  const std::lock_guard lock(mutex_);
  std::vector<OpenUpload> found;
  for (const auto& [temporary, upload] : uploads_) {
    if (parent_of(temporary) == folder) found.push_back(upload);
  }
  return found;
}

std::optional<OpenUpload> OpenUploads::find(const std::string& temporary) const {
  const std::lock_guard lock(mutex_);
  return uploads_.contains(temporary) ? std::optional(uploads_.at(temporary)) : std::nullopt;
}

Status OpenUploads::remember(const OpenUpload& upload) {
  {
    const std::lock_guard lock(mutex_);
    uploads_[upload.temporary] = upload;
  }
  Json note;
  note.integer("version", kNoteVersion)
      .text("store", store_)
      .text("path", http::url_encoded(upload.path))
      .text("temporary", http::url_encoded(upload.temporary))
      .text("id", upload.id)
      .count("size", upload.size)
      .count("mode", upload.mode)
      .integer("begun", upload.begun);
  return replace_private_file(note_for(upload.temporary), note.compact());
}

void OpenUploads::touch(const std::string& temporary) const {
  ::utimes(note_for(temporary).c_str(), nullptr);
}

void OpenUploads::forget(const std::string& temporary) {
  ::unlink(note_for(temporary).c_str());
  const std::lock_guard lock(mutex_);
  uploads_.erase(temporary);
}

Status OpenUploads::abort(const std::string& temporary, bool is_tried_once, const Cancel& cancel) {
  const auto upload = find(temporary);
  if (!upload) return {};
  STAGE_ASSIGN(const Key key, Key::of(upload->path));
  Status aborted = Multipart{api_, key, upload->id}.abort(is_tried_once, cancel);
  // Its bucket may have gone.
  if (aborted || aborted.is(ErrorKind::usage)) forget(temporary);
  return aborted;
}

void OpenUploads::abort_forsaken(const Cancel& cancel) {
  std::unique_lock lock(mutex_);
  const std::vector<std::string> forsaken = std::exchange(forsaken_, {});
  lock.unlock();
  for (const std::string& temporary : forsaken) (void)abort(temporary, true, cancel);
}

}  // namespace stage::s3
