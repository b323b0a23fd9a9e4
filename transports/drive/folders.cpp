#include "transports/drive/folders.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/paths.hpp"
#include "transports/http/workers.hpp"

namespace stage::drive {
namespace {

constexpr std::size_t kFoldersInASearch = 50;
/// Later than any `since`, so that the listing is never fetched again.
constexpr Folders::Since kPinned = Folders::Since::max();

/// The real id of the root is not known under the narrow scope.
bool is_in(const Node& node, const std::string& folder_id) {
  return node.parent == folder_id || folder_id == "root";
}

void remove_from(Children& children, const Node& node) {
  const auto found = children.find(node.entry.name);
  if (found == children.end()) return;
  std::erase_if(found->second, [&node](const Node& other) { return other.id == node.id; });
  if (found->second.empty()) children.erase(found);
}

void add_to(Children& children, Node node) {
  remove_from(children, node);
  std::vector<Node>& namesakes = children[node.entry.name];
  const auto later = std::find_if(namesakes.begin(), namesakes.end(),
                                  [&node](const Node& other) { return node.comes_before(other); });
  namesakes.insert(later, std::move(node));
}

}  // namespace

Error not_on_drive() { return {ErrorKind::not_found, "no such file or folder on Drive"}; }

Folders::Folders(Items& items, RecentWrites& recent) : items_(items), recent_(recent) {
  root_at(items.root_id());
}

void Folders::root_at(const std::string& folder_id) {
  followed_ = {{"/", {.id = folder_id, .entry = {.kind = Kind::folder, .mode = 0755}}}};
}

void Folders::pin(const std::string& folder_id, std::vector<Node> nodes) {
  root_at(folder_id);
  Folder& folder = folders_[folder_id] = {{}, kPinned};
  for (Node& node : nodes) {
    node.parent = folder_id;
    add_to(folder.children, std::move(node));
  }
}

bool Folders::was_just_listed(const std::string& folder_id) {
  const std::lock_guard lock(mutex_);
  return keeps_listings_ && folders_[folder_id].fetched > Steady::now() - 1s;
}

Result<std::vector<Node>> Folders::fetch(const std::string& id, const Cancel& cancel) {
  STAGE_ASSIGN(std::vector<Node> nodes, items_.search({in_folder(id)}, cancel));
  // Asked for by its id, an item is as it is now.
  const std::vector<std::string> doubts = recent_.doubts_about(id, nodes);
  std::vector<Result<Node>> answers(doubts.size(), cancelled_error());
  STAGE_TRY(http::for_each_index(doubts.size(), cancel, [&](std::size_t i, const Cancel& stop) {
    answers[i] = items_.get(doubts[i], stop);
    return answers[i] || answers[i].is(ErrorKind::not_found) ? Status{} : answers[i].error();
  }));
  std::set<std::string> listed;
  std::erase_if(nodes, [&](const Node& node) {
    return std::ranges::binary_search(doubts, node.id) && listed.insert(node.id).second;
  });
  for (Result<Node>& now : answers) {
    if (now && !now->trashed && is_in(*now, id))
      nodes.emplace_back(*now).is_unlisted = !listed.contains(now->id);
  }
  return nodes;
}

Result<const Children*> Folders::listed(const std::string& id, Since since,
                                        std::unique_lock<std::mutex>& lock, const Cancel& cancel) {
  Folder& folder = folders_[id];
  while (folder.fetched < since && folder.missed) {
    if (cancel.requested()) return cancelled_error();
    changed_.wait_for(lock, kCancelPoll);
  }
  if (folder.fetched >= since) return &folder.children;

  const Since start = Steady::now();
  folder.missed.emplace();
  lock.unlock();
  auto nodes = fetch(id, cancel);
  lock.lock();
  const std::vector<Edit> missed = *std::exchange(folder.missed, std::nullopt);
  changed_.notify_all();
  STAGE_TRY(nodes);
  folder.children.clear();
  for (Node& node : *nodes) {
    node.parent = id;
    add_to(folder.children, std::move(node));
  }
  for (const Edit& change : missed) change(folder.children);
  folder.fetched = start;
  return &folder.children;
}

Result<Children> Folders::children(const std::string& folder_id, Since since,
                                   const Cancel& cancel) {
  std::unique_lock lock(mutex_);
  STAGE_ASSIGN(const Children* all, listed(folder_id, since, lock, cancel));
  return *all;
}

Result<std::vector<Node>> Folders::named(const std::string& folder_id, std::string_view name,
                                         Since since, const Cancel& cancel) {
  std::unique_lock lock(mutex_);
  STAGE_ASSIGN(const Children* all, listed(folder_id, since, lock, cancel));
  const auto found = all->find(name);
  return found == all->end() ? std::vector<Node>() : found->second;
}

Result<Node> Folders::find(const std::string& path, const Cancel& cancel, Since since) {
  if (const std::lock_guard lock(mutex_); followed_.contains(path)) return followed_[path];
  STAGE_ASSIGN(const std::string parent, folder_id(std::string(parent_of(path)), cancel));
  STAGE_ASSIGN(std::vector<Node> found, named(parent, name_of(path), since, cancel));
  if (found.empty()) return not_on_drive();
  return std::move(found[0]);
}

Result<std::string> Folders::folder_id(const std::string& path, const Cancel& cancel) {
  STAGE_ASSIGN(Node folder, find(path, cancel));
  if (folder.entry.kind != Kind::folder) return not_on_drive();
  return std::move(folder.id);
}

Result<Node> Folders::refresh(const std::string& path, const Node& node, const Cancel& cancel) {
  auto now = items_.get(node.id, cancel);
  if (!now && !now.is(ErrorKind::not_found)) return now;
  if (now && !now->trashed && now->entry.name == node.entry.name && is_in(*now, node.parent))
    return add(path, node.parent, std::move(*now));
  drop(path, node);
  return not_on_drive();
}

void Folders::note_path(const std::vector<std::string>& names, const std::vector<Node>& chain) {
  const std::lock_guard lock(mutex_);
  std::string path;
  for (std::size_t i = 0; i < names.size(); ++i) {
    path += '/' + names[i];
    followed_.erase(path);
    if (i < chain.size() && chain[i].entry.kind == Kind::folder) followed_[path] = chain[i];
  }
}

void Folders::edit(const std::string& id, const Edit& change) {
  Folder& folder = folders_[id];
  change(folder.children);
  if (folder.missed) folder.missed->push_back(change);
}

Node Folders::add(const std::string& path, const std::string& parent, Node node) {
  node.parent = parent;
  recent_.note(node, /*is_there=*/true);
  const std::lock_guard lock(mutex_);
  if (const auto found = followed_.find(path); found != followed_.end()) found->second = node;
  edit(parent, [node](Children& children) { add_to(children, node); });
  return node;
}

void Folders::drop(const std::string& path, const Node& node) {
  recent_.note(node, /*is_there=*/false);
  const std::lock_guard lock(mutex_);
  std::erase_if(followed_, [&path](const auto& named) { return is_within(named.first, path); });
  edit(node.parent, [node](Children& children) { remove_from(children, node); });
}

void Folders::note_empty(const std::string& folder_id) {
  const std::lock_guard lock(mutex_);
  if (Folder& folder = folders_[folder_id]; !folder.fetched) folder.fetched = Steady::now();
}

Status Folders::pin_tree(const std::string& path, const Node& top, const Cancel& cancel) {
  followed_[path] = top;
  for (std::vector<std::string> waiting{top.id}; !waiting.empty();) {
    std::map<std::string, Children> batch;
    std::vector<std::string> clauses;
    for (; !waiting.empty() && batch.size() < kFoldersInASearch; waiting.pop_back()) {
      batch[waiting.back()];
      clauses.push_back(in_folder(waiting.back()));
    }
    STAGE_ASSIGN(
        std::vector<Node> nodes,
        items_.search({fmt::format("{}", fmt::join(clauses, " or ")), batch.size() > 1}, cancel));
    for (Node& node : nodes) {
      if (batch.size() == 1) node.parent = batch.begin()->first;
      const auto parent = batch.find(node.parent);
      if (parent == batch.end()) continue;
      if (node.entry.kind == Kind::folder) waiting.push_back(node.id);
      add_to(parent->second, std::move(node));
    }
    for (auto& [id, children] : batch) folders_[id] = {std::move(children), kPinned};
  }
  return {};
}

Folders::Claim::Claim(Folders& folders, std::string path)
    : folders_(folders), path_(std::move(path)) {
  std::unique_lock lock(folders_.mutex_);
  folders_.changed_.wait(lock, [this] { return folders_.claimed_.insert(path_).second; });
}

Folders::Claim::~Claim() {
  const std::lock_guard lock(folders_.mutex_);
  folders_.claimed_.erase(path_);
  folders_.changed_.notify_all();
}

}  // namespace stage::drive
