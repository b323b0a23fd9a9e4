#include "transports/s3/list.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/http/workers.hpp"
#include "transports/s3/look.hpp"

namespace stage::s3 {
namespace {

constexpr std::size_t kPageSize = 1000;
constexpr std::size_t kMostCuts = 16;
constexpr std::size_t kMostOpenFolders = 64;

bool is_letter_or_digit(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

/// A folder that is being listed. The last of its tasks to end reports it.
struct Folder {
  ListRequest request;
  Key key;
  Listing as_last_seen;

  std::mutex mutex;
  Listing entries;
  bool exists = false;
  Status status;
  std::atomic<std::size_t> tasks = 0;
};
using FolderPtr = std::shared_ptr<Folder>;

/// The names after `after`, up to and with `last`.
struct Stretch {
  std::string after;
  std::optional<std::string> last;
};

class Lister {
public:
  Lister(Store& store, ListSink& sink, const Cancel& cancel)
      : store_(store), sink_(sink), stop_(&cancel) {}

  Status run(Queue<ListRequest>& requests) {
    const auto serve = [](const Task& task, const Cancel& stop) { return task(stop); };
    auto working = http::start_for_each_in<Task>(tasks_, stop_, serve, kWorkers);
    while (auto request = requests.pop(stop_)) {
      if (open_folders_.take(1, /*wait=*/true, stop_)) open(std::move(*request));
    }
    open_folders_.take(kMostOpenFolders, /*wait=*/true, stop_);
    tasks_.close();
    return working.get();
  }

private:
  using Task = std::function<Status(const Cancel&)>;

  void open(ListRequest request) {
    const auto folder = std::make_shared<Folder>();
    folder->request = std::move(request);
    tasks_.push(part_of(folder, [this, folder](const Cancel& cancel) -> Status {
      const ListRequest& asked = folder->request;
      STAGE_ASSIGN(folder->key, Key::of(asked.path));
      folder->exists = folder->key.name.empty();
      if (folder->key.bucket.empty()) {
        STAGE_ASSIGN(folder->entries, store_.objects.buckets(cancel));
        return {};
      }
      if (asked.shortcuts.as_last_seen)
        folder->as_last_seen = asked.shortcuts.as_last_seen(asked.path);
      return list(folder, {}, cancel);
    }));
  }

  Task part_of(const FolderPtr& folder, Task work) {
    ++folder->tasks;
    return [this, folder, work = std::move(work)](const Cancel& cancel) -> Status {
      const Status done = work(cancel);
      STAGE_TRY(http::run_failure_in(done));
      if (const std::lock_guard lock(folder->mutex); !done) folder->status = done;
      if (--folder->tasks == 0) close(*folder);
      return {};
    };
  }

  Status list(const FolderPtr& folder, const Stretch& stretch, const Cancel& cancel) {
    STAGE_ASSIGN(Page page, store_.objects.list(folder->key.as_folder(), stretch.after, kPageSize,
                                                /*is_deep=*/false, cancel));
    if (page.next && (!stretch.last || *page.next < *stretch.last))
      go_on(folder, page, stretch.last);
    std::erase_if(page.items,
                  [&](const auto& item) { return stretch.last && item.first > *stretch.last; });
    sink_.on_seen(page.items.size());
    const std::lock_guard lock(folder->mutex);
    folder->exists |= !page.items.empty();
    const std::size_t first = folder->entries.size();
    std::vector<std::size_t> vague;
    for (const auto& [part, object] : page.items) {
      auto entry = part.empty() ? std::nullopt : entry_for(*folder, part, object);
      if (!entry) continue;
      if (!complete(*folder, *entry, object)) vague.push_back(folder->entries.size() - first);
      folder->entries.push_back(std::move(*entry));
    }
    ask_about(folder, first, vague);
    return {};
  }

  void go_on(const FolderPtr& folder, const Page& page, const std::optional<std::string>& last) {
    std::vector<std::string_view> names;
    for (const auto& [part, object] : page.items) {
      if (!part.empty()) names.push_back(part);
    }
    const auto add = [&](Stretch stretch) {
      tasks_.push(
          part_of(folder, [this, folder, stretch = std::move(stretch)](const Cancel& cancel) {
            return list(folder, stretch, cancel);
          }));
    };
    std::string after = page.next.value_or("");
    for (const std::string& cut : cuts_after(names)) {
      if (!last || cut < *last) add({std::exchange(after, cut), cut});
    }
    add({after, last});
  }

  std::optional<Entry> entry_for(const Folder& folder, const std::string& part,
                                 const std::optional<Object>& object) {
    auto name = file_name_for(std::string_view(part).substr(0, part.size() - (object ? 0 : 1)));
    if (!name) {
      sink_.on_hidden(folder.request.path + '/' + part,
                      {ErrorKind::failed,
                       object ? "this key cannot be a file's name, so it was skipped"
                              : "no folder can have this name, so the keys below it were skipped",
                       "rename it with another tool"});
      return std::nullopt;
    }
    Entry entry = object ? object->entry : Entry{.kind = Kind::folder, .mode = kUsualFolderMode};
    entry.name = std::move(*name);
    return entry;
  }

  /// False if that takes a request.
  static bool complete(const Folder& folder, Entry& entry, const std::optional<Object>& object) {
    const Entry* known = find_entry(folder.as_last_seen, entry.name);
    if (known == nullptr || known->kind != entry.kind || (object && !object->holds(known->stamp)))
      return folder.request.shortcuts.sizes_suffice;
    entry = *known;
    return true;
  }

  /// These go before further pages, so that few are waiting at a time.
  void ask_about(const FolderPtr& folder, std::size_t first,
                 const std::vector<std::size_t>& vague) {
    for (const std::size_t offset : vague) {
      tasks_.push_first(
          part_of(folder, [this, folder, index = first + offset](const Cancel& cancel) {
            return look_closer(*folder, index, cancel);
          }));
    }
  }

  Status look_closer(Folder& folder, std::size_t index, const Cancel& cancel) {
    std::unique_lock lock(folder.mutex);
    const Entry listed = folder.entries[index];
    lock.unlock();
    const auto key = Key::of(join_path(folder.request.path, listed.name));
    auto found = !key                          ? key.error()
                 : listed.kind == Kind::folder ? look_at_folder(store_, *key, Haste::no, cancel)
                                               : look_at_file(store_, *key, cancel);
    STAGE_TRY(http::run_failure_in(found));
    lock.lock();
    Entry& entry = folder.entries[index];
    if (found) {
      entry = std::move(*found);
      entry.name = listed.name;
    } else if (found.is(ErrorKind::not_found)) {
      entry.name.clear();
    } else if (folder.request.is_a_source) {
      entry = unseen_entry(listed.name, found.error().message);
    } else if (!found.is(ErrorKind::denied)) {
      return found.error();
    }
    return {};
  }

  /// Of a file and a folder with one name, only the folder can be shown.
  void drop_twins(Folder& folder) {
    Listing& entries = folder.entries;
    std::ranges::sort(entries, {}, [](const Entry& entry) {
      return std::pair(std::string_view(entry.name), entry.kind != Kind::folder);
    });
    for (std::size_t i = entries.size(); i-- > 1;) {
      if (entries[i].name.empty() || entries[i].name != entries[i - 1].name) continue;
      // An empty one is how some programs mark a folder.
      if (entries[i].stamp.size > 0)
        sink_.on_hidden(join_path(folder.request.path, entries[i].name),
                        {ErrorKind::failed, "this key is also a folder's name, so it was skipped",
                         "rename it with another tool"});
      entries[i].name.clear();
    }
    std::erase_if(entries, [](const Entry& entry) { return entry.name.empty(); });
  }

  void close(Folder& folder) {
    if (folder.status && !folder.exists) folder.status = no_such_object();
    if (folder.status) {
      for (const OpenUpload& upload : store_.open_uploads.in(folder.request.path))
        folder.entries.push_back(upload.entry());
      drop_twins(folder);
    }
    sink_.on_listed(folder.request.job, folder.status ? Result<Listing>(std::move(folder.entries))
                                                      : folder.status.error());
    open_folders_.give_back(1);
  }

  Store& store_;
  ListSink& sink_;
  Cancel stop_;
  Queue<Task> tasks_;
  http::Room open_folders_{kMostOpenFolders};
};

}  // namespace

// The page spans one value of the last letter that its names share, so each later value of that
// letter is likely to be another page, and each of the letter before it many more.
std::vector<std::string> cuts_after(const std::vector<std::string_view>& names) {
  std::vector<std::string> cuts;
  if (names.empty()) return cuts;
  const std::string_view last = names.back();
  const std::size_t shared = std::ranges::mismatch(names.front(), last).in2 - last.begin();
  constexpr std::string_view kDigits = "0123456789";
  std::set<char> alphabet;
  for (const std::string_view name : names) {
    for (const char letter : name.substr(std::min(shared, name.size()), 2)) {
      if (is_letter_or_digit(letter)) alphabet.insert(letter);
      if (contains(kDigits, {&letter, 1})) alphabet.insert(kDigits.begin(), kDigits.end());
    }
  }
  for (std::size_t at = std::min(shared + 1, last.size()); at-- > 0 && at + 2 >= shared;) {
    if (!alphabet.contains(last[at])) continue;
    // Where the page spans several values, so does each stretch.
    const std::size_t step =
        at == shared && at < names.front().size()
            ? std::distance(alphabet.lower_bound(std::min(names.front()[at], last[at])),
                            alphabet.upper_bound(last[at]))
            : 1;
    std::size_t passed = 0;
    for (const char letter : alphabet) {
      if (letter > last[at] && ++passed % step == 0 && passed > 1 && cuts.size() < kMostCuts)
        cuts.push_back(std::string(last.substr(0, at)) + letter);
    }
  }
  return cuts;
}

Status list_folders(Store& store, Queue<ListRequest>& folders, ListSink& sink,
                    const Cancel& cancel) {
  return Lister(store, sink, cancel).run(folders);
}

}  // namespace stage::s3
