#include "transports/local/list.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "transports/local/posix.hpp"

namespace stage::local {
namespace {

constexpr std::size_t kSeenBatch = 1000;
constexpr std::size_t kNamesInAPart = 10 * kSeenBatch;

struct CloseFolder {
  void operator()(DIR* folder) const { ::closedir(folder); }
};

void follow(const std::string& path, Entry& link) {
  auto followed = entry_through_links(path);
  if (!followed) return;
  link = std::move(*followed);
  if (link.kind != Kind::folder) link.target.clear();
}

Result<Listing> list_folder(const ListRequest& request, ListSink& sink, const Cancel& cancel) {
  Fd fd(open_noatime(request.path, O_DIRECTORY));
  STAGE_TRY(checked(fd.get()));
  const std::unique_ptr<DIR, CloseFolder> folder(::fdopendir(fd.get()));
  if (!folder) return error_from_errno(errno);
  const int folder_fd = fd.release();

  Listing listing;
  while (!cancel.requested()) {
    errno = 0;
    const dirent* item = ::readdir(folder.get());
    if (item == nullptr && errno != 0) return error_from_errno(errno);
    if (item == nullptr) {
      sink.on_seen(listing.size() % kSeenBatch);
      sort_listing(listing);
      return listing;
    }
    std::string name = item->d_name;
    if (!is_plain_name(name)) continue;
    auto entry = entry_at(folder_fd, name);
    if (entry.is(ErrorKind::not_found)) continue;
    // A refusal is the folder's, and would come for every name.
    if (!entry && request.is_a_source && !entry.is(ErrorKind::denied))
      entry = unseen_entry(name, entry.error().message);
    STAGE_TRY(entry);
    if (request.follow_links && entry->kind == Kind::link) {
      follow(join_path(request.path, name), *entry);
    }
    entry->name = std::move(name);
    listing.push_back(std::move(*entry));
    if (listing.size() % kSeenBatch == 0) sink.on_seen(kSeenBatch);
    if (request.in_parts && listing.size() == kNamesInAPart) {
      sort_listing(listing);
      sink.on_part(request.job, std::exchange(listing, {}));
    }
  }
  return cancelled_error();
}

}  // namespace

Status list_folders(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) {
  const auto work = [&] {
    while (const auto request = folders.pop(cancel)) {
      auto listing = list_folder(*request, sink, cancel);
      if (!listing.is(ErrorKind::cancelled)) sink.on_listed(request->job, std::move(listing));
    }
  };
  return run_workers(work, cancel);
}

}  // namespace stage::local
