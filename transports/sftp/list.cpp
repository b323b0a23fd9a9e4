#include "transports/sftp/list.hpp"

#include <algorithm>
#include <deque>

#include "base/paths.hpp"
#include "transports/sftp/find.hpp"
#include "transports/sftp/helper/list.hpp"

namespace stage::sftp {
namespace {

/// A READDIR gives up to 100 names, and it takes one more to learn that there are no others. So
/// several are sent ahead: a few at first, and another for each full reply.
constexpr int kFirstReads = 4;
constexpr int kMostReads = 256;
constexpr int kMostFolders = 600;
/// SFTP lists fewer folders than this in the time that find takes to start.
constexpr int kFoldersWorthAFind = 400;
constexpr std::uint64_t kListingWeight = 16 * kKiB;
/// While the open folders hold more names than this, each long listing is handed on in parts.
constexpr std::size_t kMostNamesHeld = 100'000;
constexpr std::size_t kFewestInAPart = 1000;
/// How many invalid names, and replies without any name, a listing puts up with.
constexpr std::size_t kMostOddities = 1000;

struct Folder {
  ListRequest request;
  Claim claim;
  std::string handle;
  /// What find saw there, and the server has not listed yet.
  std::map<std::string, Stamp> expected;
  Listing listing;
  Listing links;  ///< Kept back from the parts, as each takes a question.
  std::size_t names_handed_on = 0;
  std::size_t names_held = 0;
  std::optional<Error> failure;
  int unanswered = 0;
  std::size_t names_read = 0;
  std::size_t name_bytes = 0;
  std::size_t oddities = 0;
  std::size_t next_check = 100'000;
  bool ended = false;
  bool saw_itself = false;
};

using FolderPtr = std::shared_ptr<Folder>;

Error endless_listing() { return {ErrorKind::failed, "the server's listing of it does not end"}; }

class Lister {
public:
  Lister(Pipeline& pipeline, Queue<ListRequest>& folders, ListSink& sink, Session& session,
         const Cancel& cancel)
      : pipeline_(pipeline), folders_(folders), sink_(sink), session_(session), cancel_(cancel) {}

  /// The host's find takes a source's folders, and others that would have to wait for a handle.
  bool refill() {
    while (auto request = folders_.try_pop()) {
      const bool is_for_find = request->is_a_source && session_.may_have_find;
      is_for_find ? find(std::move(*request)) : waiting_.push_back(std::move(*request));
    }
    const bool has_found_all = !finder_ || finder_->is_idle();
    bool may_have_unfinished = finder_.has_value();
    while (may_have_unfinished && has_room()) {
      auto left = finder_->take_unfinished();
      may_have_unfinished = left.has_value();
      if (left) open(std::move(left->request), left->seen);
    }
    for (; !waiting_.empty() && has_room(); waiting_.pop_front())
      open(std::move(waiting_.front()), {});
    if (session_.may_have_find && has_found_all && active_ >= kFoldersWorthAFind &&
        std::ssize(waiting_) >= kFoldersWorthAFind) {
      for (ListRequest& request : std::exchange(waiting_, {})) find(std::move(request));
      return false;
    }
    return folders_.drained() && waiting_.empty() && has_found_all && !may_have_unfinished;
  }

private:
  [[nodiscard]] bool has_room() const { return active_ < kMostFolders && pipeline_.can_claim(); }

  void find(ListRequest request) {
    const auto wake = [this] { pipeline_.wake(); };
    if (!finder_) finder_.emplace(session_, sink_, wake, cancel_);
    finder_->ask(std::move(request));
  }

  void open(ListRequest request, const Listing& seen_by_find) {
    const auto folder =
        std::make_shared<Folder>(Folder{std::move(request), pipeline_.claim(kListingWeight)});
    for (const Entry& entry : seen_by_find) folder->expected.emplace(entry.name, entry.stamp);
    ++active_;
    const auto opened = [this, folder](Reply& reply) {
      auto handle = reply.handle();
      if (!handle) {
        folder->failure = handle.error();
        return deliver(*folder);
      }
      folder->handle = std::move(*handle);
      for (int i = 0; i < kFirstReads; ++i) read(folder);
    };
    pipeline_.send(folder->claim.lane, Type::opendir, opened, folder->request.path);
  }

  void read(const FolderPtr& folder) {
    ++folder->unanswered;
    const auto answered = [this, folder](Reply& reply) {
      --folder->unanswered;
      if (reply.is_end_of_file()) {
        folder->ended = true;
      } else if (const Status taken = take_names(*folder, reply); !taken) {
        folder->failure = taken.error();
        folder->ended = true;
      }
      // A folder of a few hundred names is covered by the first reads alone.
      const bool large = folder->names_read > 250 || folder->unanswered == 0;
      for (int i = 0; i < 2 && large && !folder->ended && folder->unanswered < kMostReads; ++i) {
        read(folder);
      }
      if (folder->unanswered == 0) complete(folder);
    };
    pipeline_.send(folder->claim.lane, Type::readdir, answered, folder->handle);
  }

  Status take_names(Folder& folder, const Reply& reply) {
    STAGE_ASSIGN(std::vector<Entry> entries, reply.entries());
    if (folder.failure) return *folder.failure;
    folder.names_read += std::max<std::size_t>(entries.size(), 100);
    const std::size_t before = folder.listing.size();
    for (Entry& entry : entries) {
      folder.saw_itself |= entry.name == ".";
      if (entry.name == "." || entry.name == "..") continue;
      folder.name_bytes += entry.name.size();
      if (entry.name.size() > kLongestName)
        return Error{ErrorKind::failed,
                     "the server lists a name of over " + counted(kLongestName, "byte")};
      if (const auto found = folder.expected.extract(entry.name);
          found && found.mapped() == entry.stamp)
        entry.stamp = found.mapped();
      if (is_plain_name(entry.name)) {
        folder.listing.push_back(std::move(entry));
      } else if (++folder.oddities <= kMostOddities) {
        sink_.on_bad_name(folder.request.path, entry.name);
      }
    }
    sink_.on_seen(folder.listing.size() - before);
    folder.oddities += folder.listing.size() == before ? 1 : 0;
    folder.names_held += folder.listing.size() - before;
    names_held_ += folder.listing.size() - before;
    STAGE_TRY(check_limits(folder));
    if (folder.request.in_parts && names_held_ > kMostNamesHeld &&
        folder.listing.size() >= kFewestInAPart)
      return hand_on_part(folder);
    return {};
  }

  Status hand_on_part(Folder& folder) {
    STAGE_TRY(drop_repeats(folder));
    Listing part;
    for (Entry& entry : std::exchange(folder.listing, {}))
      (entry.kind == Kind::link ? folder.links : part).push_back(std::move(entry));
    folder.names_handed_on += folder.names_held;
    names_held_ -= std::exchange(folder.names_held, 0);
    sink_.on_part(folder.request.job, std::move(part));
    return {};
  }

  static Status check_limits(Folder& folder) {
    const std::size_t count = folder.listing.size();
    if (count + folder.names_handed_on > kMostNames || folder.name_bytes > kMostNameBytes)
      return too_many_names();
    if (folder.oddities > kMostOddities) return endless_listing();
    if (count < folder.next_check) return {};
    folder.next_check *= 8;
    return drop_repeats(folder);
  }

  static Status drop_repeats(Folder& folder) {
    const std::size_t count = folder.listing.size();
    sort_listing(folder.listing);
    return folder.listing.size() >= count / 2 ? Status{} : endless_listing();
  }

  void complete(const FolderPtr& folder) {
    pipeline_.send_and_forget(folder->claim.lane, Type::close, folder->handle);
    if (folder->failure || folder->expected.empty()) return read_links(folder);
    for (const auto& [name, stamp] : std::exchange(folder->expected, {})) look_at(folder, name);
  }

  /// OpenSSH leaves out a name that it cannot lstat, as on Lustre when its storage target is down.
  void look_at(const FolderPtr& folder, const std::string& name) {
    ++folder->unanswered;
    const auto answered = [this, folder, name](Reply& reply) {
      auto entry = reply.entry();
      if (entry) {
        folder->listing.emplace_back(std::move(*entry)).name = name;
      } else if (entry.is(ErrorKind::denied)) {
        folder->failure = entry.error();
      } else if (!entry.is(ErrorKind::not_found)) {
        folder->listing.push_back(unseen_entry(name, "the server cannot tell its size or time"));
      }
      if (--folder->unanswered == 0) read_links(folder);
    };
    pipeline_.send(folder->claim.lane, Type::lstat, answered,
                   join_path(folder->request.path, name));
  }

  void read_links(const FolderPtr& folder) {
    if (folder->failure) return deliver(*folder);
    std::ranges::move(folder->links, std::back_inserter(folder->listing));
    // OpenSSH drops each name that it cannot lstat, so a folder that may be read but not
    // searched looks empty, without even ".".
    if (!folder->saw_itself && folder->listing.empty()) {
      ask(folder, Type::lstat, folder->request.path + "/.", [folder](Reply& reply) {
        if (const auto itself = reply.entry(); !itself) folder->failure = itself.error();
      });
    }
    for (Entry& entry : folder->listing) {
      if (entry.kind == Kind::link) read_link(folder, entry);
    }
    if (folder->unanswered == 0) deliver(*folder);
  }

  void read_link(const FolderPtr& folder, Entry& link) {
    const std::string path = join_path(folder->request.path, link.name);
    const Handler take_target = [folder, &link](Reply& reply) {
      auto target = reply.name();
      if (target) link.target = std::move(*target);
      if (target.is(ErrorKind::not_found)) link.name.clear();
      if (!target && !link.name.empty()) folder->failure = target.error();
    };
    if (!folder->request.follow_links) return ask(folder, Type::readlink, path, take_target);
    ask(folder, Type::stat, path, [this, folder, &link, path, take_target](Reply& reply) {
      auto followed = reply.entry();
      if (!followed) return ask(folder, Type::readlink, path, take_target);
      followed->name = link.name;
      link = std::move(*followed);
      if (link.kind == Kind::folder) ask(folder, Type::realpath, path, take_target);
    });
  }

  /// A question about one entry; the listing is delivered after the last answer.
  void ask(const FolderPtr& folder, Type type, const std::string& path, Handler handler) {
    ++folder->unanswered;
    const auto answered = [this, folder, handler = std::move(handler)](Reply& reply) {
      handler(reply);
      if (--folder->unanswered == 0) deliver(*folder);
    };
    pipeline_.send(folder->claim.lane, type, answered, path);
  }

  void deliver(Folder& folder) {
    --active_;
    names_held_ -= folder.names_held;
    pipeline_.release(folder.claim);
    if (folder.failure) return sink_.on_listed(folder.request.job, *folder.failure);
    std::erase_if(folder.listing, [](const Entry& vanished) { return vanished.name.empty(); });
    sort_listing(folder.listing);
    sink_.on_listed(folder.request.job, std::move(folder.listing));
  }

  Pipeline& pipeline_;
  Queue<ListRequest>& folders_;
  ListSink& sink_;
  Session& session_;
  const Cancel& cancel_;
  int active_ = 0;
  std::size_t names_held_ = 0;
  std::deque<ListRequest> waiting_;
  std::optional<Finder> finder_;
};

}  // namespace

Status list_folders(const std::shared_ptr<Session>& session, Queue<ListRequest>& folders,
                    ListSink& sink, const Cancel& cancel) {
  Pipeline pipeline(session);
  if (pipeline.extensions().helper) return helper::list_folders(pipeline, folders, sink, cancel);
  Lister lister(pipeline, folders, sink, *session, cancel);
  return pipeline.run(
      folders, [&] { return lister.refill(); }, cancel);
}

}  // namespace stage::sftp
