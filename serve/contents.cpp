#include "serve/contents.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/compression.hpp"
#include "base/files.hpp"
#include "base/platform/file_times.hpp"
#include "base/platform/flush.hpp"
#include "sync/copy/delta_encoder.hpp"
#include "transports/local/posix.hpp"

namespace stage::serve {
namespace {

/// Gives whether its file is sparse.
Result<bool> append_borrowed(std::string& out, const Borrowed& part) {
  const Fd file(open_noatime(part.path, O_NONBLOCK));
  const auto bytes = read_at(file.get(), part.offset, std::min(part.length, kBlockSize));
  if (!bytes || bytes->size() != part.length || Digest::of(*bytes) != part.digest)
    return Error{ErrorKind::damaged, "its source changed while it was copied", "rerun"};
  out += *bytes;
  const auto entry = local::entry_of(file.get());
  return entry && entry->sparse;
}

Status fill_and_publish(Fd written, const sftp::helper::SmallWrite& file, std::string_view data,
                        std::optional<Error>& refused) {
  STAGE_TRY(file.borrowed.empty() ? write_all(written.get(), data)
                                  : write_spliced(written.get(), 0, data, file.borrowed));
  refused = local::set_mode_and_time(written.get(), file.mode, file.mtime);
  if (file.durable) STAGE_TRY(flush_to_disk(written.get()));
  STAGE_TRY(written.close());
  return local::publish(file.temporary, file.path, file.replaces);
}

Status write_frames(const Compression& work, std::vector<std::uint64_t>& frame_ends) {
  STAGE_ASSIGN(const Fd from, open_file(work.from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  STAGE_ASSIGN(const Entry original, local::entry_of(from.get()));
  STAGE_ASSIGN(Fd to, open_file(work.to, O_WRONLY | O_CREAT | O_EXCL));
  const std::size_t frame_size = std::clamp<std::size_t>(work.frame_size, 1, kBlockSize);
  for (std::uint64_t at = 0, written = 0; at < original.stamp.size; at += frame_size) {
    STAGE_ASSIGN(const std::string plain, read_at(from.get(), at, frame_size));
    const std::string frame = framed(plain);
    STAGE_TRY(write_all(to.get(), frame));
    frame_ends.push_back(written += frame.size());
  }
  // A disk that has no modes refuses, and that is no fault.
  (void)::fchmod(to.get(), original.mode);
  STAGE_TRY(flush_to_disk(to.get()));
  return to.close();
}

}  // namespace

sftp::helper::Compressed compress(const Compression& work) {
  sftp::helper::Compressed result;
  if (const Status written = write_frames(work, result.frame_ends); !written)
    return {written.error()};
  return result;
}

Status write_spliced(int fd, std::uint64_t offset, std::string_view data,
                     const std::vector<Borrowed>& borrowed) {
  std::string whole;
  std::size_t taken = 0;
  bool leaves_holes = false;
  for (const Borrowed& part : borrowed) {
    if (part.after < taken || part.after > data.size() || whole.size() > 2 * kBlockSize)
      return Error{ErrorKind::failed, "the request is malformed"};
    whole += data.substr(taken, part.after - taken);
    taken = part.after;
    STAGE_ASSIGN(const bool is_sparse, append_borrowed(whole, part));
    leaves_holes |= is_sparse;
  }
  whole += data.substr(taken);
  for (const Piece& piece : DeltaEncoder({}, leaves_holes).add(std::move(whole), nullptr, true)) {
    STAGE_TRY(write_at(fd, offset + piece.hole, piece.data));
    offset += piece.hole + piece.data.size();
  }
  return {};
}

sftp::helper::SmallWritten write_small(const sftp::helper::SmallWrite& file,
                                       std::string_view data) {
  auto opened = open_file(file.temporary, O_WRONLY | O_CREAT | O_EXCL, (file.mode & 0777) | 0600);
  if (!opened) return {opened.error()};
  std::optional<Error> refused;
  if (const Status published = fill_and_publish(std::move(*opened), file, data, refused);
      !published) {
    ::unlink(file.temporary.c_str());
    return {published.error()};
  }
  if (!refused) return {};
  const auto left = local::entry_at(AT_FDCWD, file.path);
  if (!left) return {left.error()};
  return {.refused = refused, .as_left = *left};
}

std::optional<std::string> read_small(const sftp::helper::SmallRead& file) {
  if (file.stamp.size > sftp::helper::kLargestInABatch) return std::nullopt;
  const Fd opened(open_noatime(file.path, O_NONBLOCK));
  auto content = read_at(opened.get(), 0, file.stamp.size);
  const auto now = local::entry_of(opened.get());
  if (!content || content->size() != file.stamp.size || !now || now->kind != Kind::file ||
      now->stamp != file.stamp)
    return std::nullopt;
  return std::move(*content);
}

}  // namespace stage::serve
