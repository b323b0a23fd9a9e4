#include "transports/local/list.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/platform/file_times.hpp"
#include "transports/local/posix.hpp"
#include "transports/local/slow_disk.hpp"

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

/// Fewer than a batch only at the end.
Result<std::vector<std::string>> next_names(DIR* folder) {
  std::vector<std::string> names;
  while (names.size() < kSeenBatch) {
    errno = 0;
    const dirent* item = ::readdir(folder);
    if (item == nullptr && errno != 0) return error_from_errno(errno);
    if (item == nullptr) break;
    if (is_plain_name(item->d_name)) names.emplace_back(item->d_name);
  }
  return names;
}

Result<Entry> look_at_name(const ListRequest& request, int folder_fd, const std::string& name) {
  auto entry = entry_at(folder_fd, name);
  // A refusal is the folder's, and would come for every name.
  if (!entry && request.is_a_source && !entry.is(ErrorKind::denied) &&
      !entry.is(ErrorKind::not_found))
    return unseen_entry(name, entry.error().message);
  if (!entry) return entry;
  if (request.follow_links && entry->kind == Kind::link)
    follow(join_path(request.path, name), *entry);
  entry->name = name;
  return entry;
}

Result<Listing> list_folder(const ListRequest& request, ListSink& sink, const Cancel& cancel) {
  Fd fd(open_noatime(request.path, O_DIRECTORY));
  STAGE_TRY(checked(fd.get()));
  const std::unique_ptr<DIR, CloseFolder> folder(::fdopendir(fd.get()));
  if (!folder) return error_from_errno(errno);
  const int folder_fd = fd.release();

  Listing listing;
  for (;;) {
    STAGE_ASSIGN(const std::vector<std::string> names, next_names(folder.get()));
    std::vector<Result<Entry>> entries(names.size(), Entry());
    call_for_each(
        names.size(),
        [&](std::size_t i) { entries[i] = look_at_name(request, folder_fd, names[i]); }, cancel);
    if (cancel.requested()) return cancelled_error();
    for (Result<Entry>& entry : entries) {
      if (entry.is(ErrorKind::not_found)) continue;
      STAGE_TRY(entry);
      listing.push_back(std::move(*entry));
    }
    sink.on_seen(names.size());
    const bool is_done = names.size() < kSeenBatch;
    if (!is_done && (!request.in_parts || listing.size() < kNamesInAPart)) continue;
    sort_listing(listing);
    if (is_done) return listing;
    sink.on_part(request.job, std::exchange(listing, {}));
  }
}

}  // namespace

Status list_folders(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) {
  const auto work = [&] {
    while (const auto request = folders.pop(cancel)) {
      auto listing = list_folder(*request, sink, cancel);
      if (!listing.is(ErrorKind::cancelled)) sink.on_listed(request->job, std::move(listing));
    }
  };
  return run_workers(work, cancel, kCallsInFlight);
}

}  // namespace stage::local
