#include "sync/scan/tree.hpp"

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/scan/links.hpp"
#include "sync/scan/walk.hpp"

namespace stage {
namespace {

/// Enough to keep a long link busy.
constexpr std::size_t kMostFoldersAsked = 4000;

/// For a folder whose whole listing is not at hand.
Status look_for_ignore_file(Scope& scope, Transport& place, const std::string& folder,
                            const Cancel& cancel) {
  Listing rule_files;
  for (const std::string_view name : scope.names_of_rule_files()) {
    auto found = apply_one(place, Change::inspect(join_path(folder, name)), cancel);
    if (found.is(ErrorKind::not_found)) continue;
    STAGE_TRY(found);
    rule_files.emplace_back(found->entry).name = name;
  }
  return scope.read_ignore_file(place, folder, rule_files, cancel);
}

class TreeScanner {
public:
  TreeScanner(Transport& place, const std::string& root, const Filter& filter, Observer& observer,
              const Cancel& cancel, const ScanHooks& hooks)
      : place_(place),
        root_(root),
        filter_(filter),
        observer_(observer),
        cancel_(cancel),
        hooks_(hooks),
        walk_(place, nullptr, filter.follow_links, observer) {}

  Result<Tree> scan(const Entry& root_entry) {
    if (filter_.is_of_a_source) walk_.first_side_is_copied();
    list("", root_entry, Scope(filter_, root_));
    STAGE_TRY(walk_.run(cancel_));
    tree_.found = found_.finish();
    return std::move(tree_);
  }

private:
  struct Folder {
    std::string path;
    Entry entry;
    Scope scope;
    /// Set once its ignore file has been looked for.
    std::optional<Status> readable;
    Listing selected;
  };
  using FolderPtr = std::shared_ptr<Folder>;

  void list(std::string path, Entry entry, Scope scope) {
    const auto folder =
        std::make_shared<Folder>(Folder{std::move(path), std::move(entry), std::move(scope)});
    ++asked_;
    walk_.add_in_parts(
        join_path(root_, folder->path),
        [this, folder](Listing part) { return take_names(folder, std::move(part), false); },
        [this, folder](Result<Listing> rest) { return finish(folder, std::move(rest)); });
  }

  void list_those_waiting() {
    while (asked_ < kMostFoldersAsked && !waiting_.empty()) {
      auto [parent, entry] = std::move(waiting_.back());
      waiting_.pop_back();
      std::string path = join_path(parent->path, entry.name);
      if (auto inner = parent->scope.enter(entry)) {
        list(std::move(path), std::move(entry), std::move(*inner));
      } else {
        give_up_on(path, std::move(entry), inner.error());
      }
    }
  }

  Status take_names(const FolderPtr& folder, Listing names, bool is_last) {
    Scope& scope = folder->scope;
    if (!folder->readable) {
      const std::string at = join_path(root_, folder->path);
      const std::size_t rules_before = scope.ignore_file_count();
      folder->readable = is_last || !filter_.read_ignore_files
                             ? scope.read_ignore_file(place_, at, names, cancel_)
                             : look_for_ignore_file(scope, place_, at, cancel_);
      if (folder->path.empty() || scope.ignore_file_count() > rules_before)
        tree_.scopes.emplace(folder->path, scope);
    }
    if (!*folder->readable) return ends_the_run(*folder->readable) ? *folder->readable : Status{};
    STAGE_TRY(links_.examine(root_, "", scope, names));
    if (filter_.is_of_a_source) scope.report_exclusions(names, observer_);
    for (Entry& entry : names) {
      if (scope.selects(entry.name)) folder->selected.push_back(entry);
      take(folder, std::move(entry));
    }
    if (hooks_.on_bytes) hooks_.on_bytes(bytes_);
    list_those_waiting();
    return {};
  }

  Status finish(const FolderPtr& folder, Result<Listing> rest) {
    --asked_;
    if (rest) STAGE_TRY(take_names(folder, std::move(*rest), true));
    Status readable = rest ? *folder->readable : rest.error();
    if (ends_the_run(readable)) return readable;
    if (!readable && folder->path.empty())
      return readable.error().within("cannot read " + printable(root_));
    if (readable) {
      add(folder->path, folder->entry, true);
      sort_listing(folder->selected);
      for (std::string& absent : folder->scope.absent_selections(folder->selected))
        observer_.on_problem({Problem::What::failed, std::move(absent), not_in_the_source()});
    } else if (!readable.is(ErrorKind::not_found) || folder->readable) {
      give_up_on(folder->path, folder->entry, readable.error().within("cannot read it"));
    }
    list_those_waiting();
    return {};
  }

  void take(const FolderPtr& folder, Entry&& entry) {
    std::string path = join_path(folder->path, entry.name);
    if (writer_of_temporary(entry.name)) {
      tree_.temporaries.emplace(std::move(path), std::move(entry));
      return;
    }
    if (!folder->scope.admits(entry.name, entry.kind == Kind::folder)) return;
    tree_.holds_files |= entry.kind == Kind::file || entry.kind == Kind::link || entry.unseen;
    // It may be a folder, and then nothing below it is known to have gone.
    if (entry.unseen) return give_up_on(path, {.kind = Kind::folder}, cannot_look_at(entry));
    if (!filter_.limits.admit(entry) || (hooks_.passes_over && hooks_.passes_over(path, entry)))
      return add(std::move(path), std::move(entry), false);
    if (filter_.follow_links && entry.kind == Kind::link)
      return give_up_on(path, std::move(entry), broken_link());
    if (entry.kind == Kind::folder) {
      waiting_.emplace_back(folder, std::move(entry));
      return;
    }
    if (entry.kind == Kind::file) {
      bytes_ += entry.stamp.size;
      tree_.unsettled_ms = std::max(tree_.unsettled_ms, entry.unsettled_ms);
    }
    add(std::move(path), std::move(entry), true);
  }

  void add(std::string path, Entry entry, bool examined) {
    entry.name.clear();
    const std::string key = tree_order_key(path);
    found_.add(key, {std::move(path), std::move(entry), examined});
  }

  void give_up_on(const std::string& path, Entry entry, const Error& cause) {
    add(path, std::move(entry), false);
    observer_.on_problem({Problem::What::failed, path, cause});
  }

  Transport& place_;
  const std::string& root_;
  const Filter& filter_;
  Observer& observer_;
  const Cancel& cancel_;
  const ScanHooks& hooks_;
  Walk walk_;
  LinkExaminer links_{place_, filter_, /*makes_relative=*/false, observer_, cancel_};
  Tree tree_;
  Sorter<Found> found_;
  /// Folders to be listed, each with its parent. The deepest go first, so that few have to wait.
  std::deque<std::pair<FolderPtr, Entry>> waiting_;
  std::size_t asked_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace

Result<Tree> scan_tree(Transport& place, const Resolved& root, const Filter& filter,
                       Observer& observer, const Cancel& cancel, const ScanHooks& hooks) {
  if (!root.entry) return Tree{};
  return TreeScanner(place, root.path, filter, observer, cancel, hooks).scan(*root.entry);
}

Result<bool> is_left_out(Transport& place, const std::string& root, const Filter& filter,
                         std::string_view path, const Cancel& cancel) {
  Scope scope(filter, root);
  for (const std::string_view name : split(path, '/')) {
    STAGE_TRY(look_for_ignore_file(scope, place, scope.real_path(), cancel));
    if (!scope.admits(name, true)) return true;
    STAGE_ASSIGN(scope, scope.enter({.name = std::string(name), .kind = Kind::folder}));
  }
  return false;
}

}  // namespace stage
