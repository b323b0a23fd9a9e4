#include "sync/packs/tar_writing.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>

#include "base/text.hpp"

namespace stage::backup {

std::shared_ptr<archive> open_tar(std::function<bool(std::string_view)> take) {
  using Take = decltype(take);
  const auto taker = std::make_shared<Take>(std::move(take));
  const auto write = [](archive*, void* self, const void* data, std::size_t size) -> la_ssize_t {
    const bool is_taken = (*static_cast<Take*>(self))({static_cast<const char*>(data), size});
    return is_taken ? static_cast<la_ssize_t>(size) : -1;
  };
  // Freeing it writes, so it keeps its taker until then.
  std::shared_ptr<archive> tar(archive_write_new(),
                               [taker](archive* done) { archive_write_free(done); });
  // GNU's format takes any bytes as a name, at any length, without a word about character sets.
  archive_write_set_format_gnutar(tar.get());
  archive_write_set_bytes_per_block(tar.get(), 0);
  archive_write_open(tar.get(), taker.get(), nullptr, write, nullptr);
  return tar;
}

Status write_tar_header(archive& tar, const Item& item) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_copy_pathname(entry.get(), item.path.c_str());
  archive_entry_set_filetype(entry.get(), item.is_file()            ? AE_IFREG
                                          : item.kind == Kind::link ? AE_IFLNK
                                                                    : AE_IFDIR);
  archive_entry_set_perm(entry.get(), item.mode);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(item.stamp.size));
  // The header has room for 1970 to 2242. The index has the true time.
  archive_entry_set_mtime(entry.get(),
                          std::clamp<std::int64_t>(item.stamp.mtime.seconds, 0, 077777777777), 0);
  if (item.kind == Kind::link) archive_entry_copy_symlink(entry.get(), item.target.c_str());
  if (archive_write_header(&tar, entry.get()) >= ARCHIVE_WARN) return {};
  const char* cause = archive_error_string(&tar);
  return Error{ErrorKind::failed,
               "tar cannot hold it: " + printable(cause == nullptr ? "" : cause)};
}

Result<std::string> tar_start(const Item& file) {
  std::string header;
  bool is_complete = false;
  const auto tar = open_tar([&](std::string_view bytes) {
    if (!is_complete) header += bytes;
    return !is_complete;
  });
  const Status written = write_tar_header(*tar, file);
  is_complete = true;
  STAGE_TRY(written);
  return std::string(header);
}

std::string tar_end(std::uint64_t size) {
  std::string zeros((kTarBlock - size % kTarBlock) % kTarBlock + 2 * kTarBlock, '\0');
  return zeros;
}

}  // namespace stage::backup
