#include "transports/drive/open_uploads.hpp"

#include <unistd.h>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/folder_items.hpp"
#include "base/paths.hpp"
#include "base/units.hpp"
#include "transports/drive/api.hpp"

namespace stage::drive {
namespace {

constexpr int kUploadVersion = 1;
/// Drive keeps an upload open for a week.
constexpr std::chrono::days kLife{8};

}  // namespace

OpenUploads::OpenUploads(std::string folder, std::string drive)
    : folder_(std::move(folder)), drive_(std::move(drive)) {
  for (const auto& item : items_in(folder_)) {
    if (is_older_than(item, kLife)) ::unlink(item.c_str());
    // A kill can leave a note under its temporary name, where `forget` would never find it.
    if (item.extension() != ".json") continue;
    const auto text = read_file(item, kMiB);
    const auto file = text ? Json::parse(*text) : std::nullopt;
    if (!file || file->integer("/version") != kUploadVersion || file->text("/drive") != drive_ ||
        !file->text("/url").starts_with(kApiHost))
      continue;
    uploads_[file->text("/temporary")] = {file->text("/folder_id"), file->text("/temporary"),
                                          file->text("/file_id"), file->text("/replaces") == "true",
                                          file->text("/url")};
  }
}

std::string OpenUploads::path_for(const std::string& temporary) const {
  return join_path(folder_, Digest::of(temporary).hex() + ".json");
}

std::vector<OpenUpload> OpenUploads::in(const std::string& folder_id) const {
  const std::lock_guard lock(mutex_);
  std::vector<OpenUpload> found;
  for (const auto& [name, upload] : uploads_) {
    if (upload.folder_id == folder_id) found.push_back(upload);
  }
  return found;
}

std::optional<OpenUpload> OpenUploads::find(std::string_view temporary) const {
  const std::lock_guard lock(mutex_);
  const auto found = uploads_.find(temporary);
  return found == uploads_.end() ? std::nullopt : std::optional(found->second);
}

Status OpenUploads::remember(const OpenUpload& upload) {
  Json file;
  file.integer("/version", kUploadVersion)
      .text("/drive", drive_)
      .text("/folder_id", upload.folder_id)
      .text("/temporary", upload.temporary)
      .text("/file_id", upload.file_id)
      .text("/url", upload.url);
  if (upload.replaces) file.flag("/replaces", true);
  STAGE_TRY(replace_private_file(path_for(upload.temporary), file.compact()));
  const std::lock_guard lock(mutex_);
  uploads_[upload.temporary] = upload;
  return {};
}

void OpenUploads::forget(const std::string& temporary) {
  const std::lock_guard lock(mutex_);
  if (uploads_.erase(temporary) > 0) ::unlink(path_for(temporary).c_str());
}

}  // namespace stage::drive
