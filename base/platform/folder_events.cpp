#include "base/platform/folder_events.hpp"

#ifdef __linux__
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#endif

#include "base/platform/sockets.hpp"

namespace stage {

#ifdef __linux__

FolderEvents::FolderEvents() : events_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {}

bool FolderEvents::watch(const std::string& folder) {
  const int id =
      ::inotify_add_watch(events_.get(), folder.c_str(),
                          IN_CLOSE_WRITE | IN_MOVE | IN_DELETE | IN_ATTRIB | IN_CREATE | IN_MODIFY);
  // A folder that was renamed keeps its id.
  if (id >= 0) folders_[id] = folder;
  // One that has gone, or cannot be read, has nothing to send.
  return id >= 0 || errno == ENOENT || errno == EACCES;
}

std::vector<FolderEvent> FolderEvents::wait(Steady::time_point deadline, const Cancel& cancel) {
  for (bool has_news = false; !has_news;) {
    const auto left = std::chrono::ceil<Millis>(deadline - Steady::now());
    if (cancel.requested() || left <= 0ms) return {};
    has_news = becomes_readable(events_.get(), std::min(left, 4 * kCancelPoll));
  }
  std::array<char, 65'536> bytes;
  const ssize_t size = ::read(events_.get(), bytes.data(), bytes.size());
  std::vector<FolderEvent> events;
  inotify_event head{};
  for (std::size_t at = 0; static_cast<ssize_t>(at) < size; at += sizeof head + head.len) {
    std::memcpy(&head, &bytes[at], sizeof head);
    if ((head.mask & IN_Q_OVERFLOW) != 0) events.push_back({FolderEvent::What::overflow});
    if ((head.mask & IN_IGNORED) != 0) folders_.erase(head.wd);
    const auto folder = folders_.find(head.wd);
    if (folder == folders_.end() || head.len == 0) continue;
    const bool is_folder = (head.mask & IN_ISDIR) != 0;
    const bool goes_on = !is_folder && (head.mask & (IN_CREATE | IN_MODIFY)) != 0;
    events.push_back({goes_on ? FolderEvent::What::written : FolderEvent::What::finished,
                      folder->second, &bytes[at + sizeof head], is_folder});
  }
  return events;
}

#else

FolderEvents::FolderEvents() = default;

bool FolderEvents::watch(const std::string& /*folder*/) { return false; }

std::vector<FolderEvent> FolderEvents::wait(Steady::time_point deadline, const Cancel& cancel) {
  cancel.sleep_until(deadline);
  return {};
}

#endif

}  // namespace stage
