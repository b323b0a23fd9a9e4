#include "sync/upkeep/leavings.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/store/members.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

bool has_erased_name(const Retained& retained, const Item& item) {
  return std::ranges::any_of(retained.erased_names,
                             [&item](const Glob& name) { return name.covers(item); });
}

void note_not_ours(const std::string& path, Observer& observer) {
  observer.on_note(printable(path) +
                   " stays, as it is not what the backup wrote; remove it by hand to be rid of it");
}

Status find_files(const Store& store, const Retained& retained, Leavings& leavings,
                  const Endpoints& ends) {
  // Both follow the tree's order, and one runs ahead of the other.
  Cursor<Retained::Dropped> ahead = retained.dropped.read();
  Cursor<Retained::Dropped> dropped = retained.dropped.read();
  const auto loses_rows = [&ahead](const History& history) {
    while (ahead.front() != nullptr &&
           std::is_lt(compare_paths(ahead.front()->version.path, history[0].path)))
      ahead.pop();
    return ahead.front() != nullptr && ahead.front()->version.path == history[0].path;
  };
  const auto look_at = [&](const PathInBackup& saved) {
    const std::string& path = saved.history[0].path;
    bool holds_dropped = false;
    bool is_erased = false;
    std::size_t rows = 0;
    for (; dropped.front() != nullptr && dropped.front()->version.path == path;
         dropped.pop(), ++rows) {
      holds_dropped |=
          dropped.front()->with_its_content && saved.copy_digest == dropped.front()->version.digest;
      is_erased |= dropped.front()->is_erased;
    }
    if (!saved.copy) return;
    if (holds_dropped) {
      leavings.files.add({path, *saved.copy, saved.copy_digest});
    } else if (saved.copy->kind == Kind::folder) {
      if (rows == saved.history.size() && !path.empty()) leavings.folders.push_front(path);
    } else if (is_erased) {
      note_not_ours(path, ends.observer);
    }
  };
  STAGE_ASSIGN(const Tree plain, store.scan_plain(ends.observer, ends.cancel));
  return for_each_path(store, plain, loses_rows, look_at, ends);
}

Status name_those_set_aside(const Store& store, const Retained& retained,
                            const std::set<Digest>& spoiled, const Endpoints& ends) {
  const Entry* aside = find_named(store.inventory.folders, kAside);
  if (aside == nullptr) return {};
  const Filter all{.is_of_a_source = false, .read_ignore_files = false};
  STAGE_ASSIGN(const Tree tree,
               scan_tree(store.place, {store.at(kAside), *aside}, all, ends.observer, ends.cancel));
  for (const auto& [path, entry, examined] : tree.found.read()) {
    const std::string original = path.substr(path.find('/') + 1);
    const auto digest = Digest::parse(name_of(path));
    if (entry.kind != Kind::folder &&
        (has_erased_name(retained, {original}) || (digest && spoiled.contains(*digest))))
      note_not_ours(join_path(kAside, path), ends.observer);
  }
  return {};
}

}  // namespace

Result<Leavings> find_leavings(const Store& store, const Retained& retained,
                               const Endpoints& ends) {
  Leavings leavings;
  bool forgets = false;
  std::set<Digest> loose_contents;
  for (const auto& [version, with_its_content, is_erased] : retained.dropped.read()) {
    forgets |= !version.is_replaced();
    if (is_erased && version.stored.in == Stored::In::pack) {
      leavings.packs.insert(version.stored.pack);
    } else if (is_erased && store.inventory.folders.contains(kAside)) {
      loose_contents.insert(version.digest);
    }
  }
  // A version that was replaced has given up its name.
  if (forgets) STAGE_TRY(find_files(store, retained, leavings, ends));
  if (retained.erased_names.empty()) return leavings;

  // A member keeps its name when its file is moved, and when its row is dropped.
  const auto is_unsure = [&leavings](PackId id) { return !leavings.packs.contains(id); };
  const auto look_in = [&](PackId id, const Pack& pack) {
    const auto is_erased = [&retained](const Member& member) {
      return has_erased_name(retained, member);
    };
    if (pack.is_unread || std::ranges::any_of(pack.members, is_erased)) leavings.packs.insert(id);
    return Status{};
  };
  STAGE_TRY(for_each_pack(store, is_unsure, look_in, ends.cancel));
  STAGE_TRY(name_those_set_aside(store, retained, loose_contents, ends));
  return leavings;
}

}  // namespace stage::backup
