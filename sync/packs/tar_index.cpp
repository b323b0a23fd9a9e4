#include "sync/packs/tar_index.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <future>

#include "base/paths.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage::backup {
namespace {

/// Reads a tar's members from a stream of its bytes.
class TarIndexer {
public:
  TarIndexer(Queue<std::string>& bytes, const Cancel& cancel) : bytes_(bytes), cancel_(cancel) {
    archive_read_support_format_tar(reader_.get());
  }

  bool read_into(std::vector<Member>& members) {
    if (archive_read_open(reader_.get(), this, nullptr, next_bytes, nullptr) != ARCHIVE_OK)
      return false;
    bool understood = true;
    for (archive_entry* header = nullptr;;) {
      const int status = archive_read_next_header(reader_.get(), &header);
      if (status != ARCHIVE_OK) return understood && status == ARCHIVE_EOF;
      std::optional<Member> member = member_for(header);
      if (member && member->is_file() && !take_data(*member)) return false;
      understood &= member.has_value();
      if (member) members.push_back(std::move(*member));
    }
  }

private:
  static la_ssize_t next_bytes(archive* /*reader*/, void* self, const void** buffer) {
    auto& indexer = *static_cast<TarIndexer*>(self);
    indexer.current_ = indexer.bytes_.pop(indexer.cancel_).value_or("");
    *buffer = indexer.current_.data();
    return std::ssize(indexer.current_);
  }

  std::optional<Member> member_for(archive_entry* header) const {
    const char* name = archive_entry_pathname(header);
    if (name == nullptr || archive_entry_hardlink(header) != nullptr ||
        archive_entry_sparse_count(header) > 0)
      return std::nullopt;
    // A header has no nanoseconds and no inode, so its stamp proves nothing.
    Member member{{.path = tidy_path(name),
                   .mode = static_cast<std::uint16_t>(archive_entry_perm(header) & 07777),
                   .stamp = {0, {archive_entry_mtime(header), 0}},
                   .trusted = false},
                  static_cast<std::uint64_t>(archive_filter_bytes(reader_.get(), 0))};
    switch (archive_entry_filetype(header)) {
      case AE_IFREG: member.stamp.size = archive_entry_size(header); break;
      case AE_IFDIR: member.kind = Kind::folder; break;
      case AE_IFLNK:
        if (archive_entry_symlink(header) == nullptr) return std::nullopt;
        member.kind = Kind::link;
        member.target = archive_entry_symlink(header);
        break;
      default: return std::nullopt;
    }
    return is_plain_path(member.path) ? std::optional(std::move(member)) : std::nullopt;
  }

  bool take_data(Member& member) const {
    Hasher hasher;
    Glimpse glimpse(member.stamp.size);
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    int status = ARCHIVE_OK;
    while ((status = archive_read_data_block(reader_.get(), &block, &size, &offset)) ==
           ARCHIVE_OK) {
      hasher.add({static_cast<const char*>(block), size});
      glimpse.add({static_cast<const char*>(block), size});
    }
    member.digest = hasher.digest();
    member.wholeness = glimpse.appearance().wholeness;
    return status == ARCHIVE_EOF;
  }

  Queue<std::string>& bytes_;
  const Cancel& cancel_;
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(),
                                                                       archive_read_free};
  std::string current_;
};

}  // namespace

Result<bool> index_from_tar(Transport& place, const std::string& folder, Pack& pack,
                            const Cancel& cancel) {
  Queue<std::string> bytes(kBlockSize);
  auto reading = std::async(std::launch::async, [&] {
    const auto pass_on = [&bytes](std::string data) {
      const std::size_t size = data.size();
      return size == 0 || bytes.push(std::move(data), size);
    };
    const std::string tar = join_path(folder, pack.tar_name);
    Status status = read_through(place, {.path = tar, .follow_links = true}, pass_on, cancel);
    bytes.close();
    return status;
  });
  std::vector<Member> members;
  const bool understood = TarIndexer(bytes, cancel).read_into(members);
  bytes.close();
  // Closing the queue before the tar's end cancels the read, which is no failure.
  const Status read = reading.get();
  if (cancel.requested()) return cancelled_error();
  // What lies before a damaged frame or a cut counts.
  const bool broke_off = pack.shape && (read.is(ErrorKind::damaged) || read.is(ErrorKind::changed));
  if (!read && !read.is(ErrorKind::cancelled) && !broke_off) return read.error();
  pack.members = std::move(members);
  return understood;
}

}  // namespace stage::backup
