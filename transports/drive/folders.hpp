#pragma once

#include <condition_variable>
#include <map>
#include <set>

#include "transports/drive/items.hpp"
#include "transports/drive/recent_writes.hpp"

namespace stage::drive {

/// By name. Drive allows several items of one name; the first counts.
using Children = std::map<std::string, std::vector<Node>, std::less<>>;

/// Paths on Drive, which itself knows only ids. Keeps the listings that it has fetched, and our own
/// changes to them. A path starts with '/'. Safe from any thread.
///
/// A search by name lags, and one over several folders may leave items out without saying so. So
/// only a listing of one folder shows that a name is absent, and it is held against what we wrote.
class Folders {
public:
  Folders(Items& items, RecentWrites& recent);

  /// A listing that was fetched before this will not do.
  using Since = Steady::time_point;
  static constexpr Since kAnyTime{};

  Result<Node> find(const std::string& path, const Cancel& cancel, Since since = kAnyTime);
  Result<std::string> folder_id(const std::string& path, const Cancel& cancel);
  Result<Children> children(const std::string& folder_id, Since since, const Cancel& cancel);
  Result<std::vector<Node>> named(const std::string& folder_id, std::string_view name, Since since,
                                  const Cancel& cancel);
  /// Asks Drive for the item again. `not_found` if it is no longer at `path`.
  Result<Node> refresh(const std::string& path, const Node& node, const Cancel& cancel);

  /// Settles which folders a typed path goes through.
  void note_path(const std::vector<std::string>& names, const std::vector<Node>& chain);

  /// Takes note of an item that is now at `path`, in the folder `parent`, and gives it back.
  Node add(const std::string& path, const std::string& parent, Node node);
  void drop(const std::string& path, const Node& node);

  /// Settles what the tree at `path` holds, by one search for each level. Such searches may leave
  /// items out, so this is only for a quick view. Not while calls are under way.
  Status pin_tree(const std::string& path, const Node& top, const Cancel& cancel);

  /// Makes "/" stand for this folder. Not while calls are under way.
  void root_at(const std::string& folder_id);
  /// Like root_at(), and "/" then lists exactly `nodes`, wherever they really are.
  void pin(const std::string& folder_id, std::vector<Node> nodes);

  /// For one short run: a listing stays good, so that folders can be listed ahead of their turn.
  void keep_listings() { keeps_listings_ = true; }
  /// With keep_listings(): whether the listing is so fresh that its items need no refresh().
  bool was_just_listed(const std::string& folder_id);
  [[nodiscard]] Since start_of_listing() const {
    return keeps_listings_ ? kAnyTime : Steady::now();
  }

  /// Drive would let two of our threads make one name twice. This lets one at a time try.
  class Claim {
  public:
    Claim(Folders& folders, std::string path);
    Claim(const Claim&) = delete;
    ~Claim();

  private:
    Folders& folders_;
    std::string path_;
  };

  /// For a folder that we have just made.
  void note_empty(const std::string& folder_id);

private:
  using Edit = std::function<void(Children&)>;

  struct Folder {
    Children children;
    std::optional<Since> fetched;
    /// While a listing is on its way: our changes meanwhile, which it may lack.
    std::optional<std::vector<Edit>> missed;
  };

  /// The lock is held on return.
  Result<const Children*> listed(const std::string& id, Since since,
                                 std::unique_lock<std::mutex>& lock, const Cancel& cancel);
  Result<std::vector<Node>> fetch(const std::string& id, const Cancel& cancel);
  void edit(const std::string& id, const Edit& change);

  Items& items_;
  RecentWrites& recent_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Folder> folders_;
  /// The folders on typed paths, which are known without their parents' listings.
  std::map<std::string, Node> followed_;
  std::set<std::string> claimed_;
  bool keeps_listings_ = false;
};

Error not_on_drive();

}  // namespace stage::drive
