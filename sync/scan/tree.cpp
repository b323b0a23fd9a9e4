#include "sync/scan/tree.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/temporary_names.hpp"
#include "sync/plan/modes.hpp"
#include "sync/scan/links.hpp"
#include "sync/scan/walk.hpp"

namespace stage {
namespace {

class TreeScanner {
public:
  TreeScanner(Transport& place, const std::string& root, const Filter& filter, Observer& observer,
              const Cancel& cancel, const std::function<void(std::uint64_t)>& on_bytes)
      : place_(place),
        root_(root),
        filter_(filter),
        observer_(observer),
        cancel_(cancel),
        on_bytes_(on_bytes),
        walk_(place, nullptr, filter.follow_links, observer) {}

  Result<Tree> scan(const Entry& root_entry) {
    if (filter_.is_of_a_source) walk_.first_side_is_copied();
    tree_.entries.emplace("", root_entry);
    list("", Scope(filter_, root_));
    STAGE_TRY(walk_.run(cancel_));
    return std::move(tree_);
  }

private:
  void list(const std::string& path, Scope scope) {
    walk_.add(join_path(root_, path), std::nullopt,
              [this, path, scope = std::move(scope)](Result<Listing> listing,
                                                     const Result<Listing>&) mutable {
                return visit(path, scope, listing);
              });
  }

  Status visit(const std::string& path, Scope& scope, Result<Listing>& listing) {
    Status readable =
        listing ? scope.read_ignore_file(place_, join_path(root_, path), *listing, cancel_)
                : listing.error();
    if (ends_the_run(readable)) return readable;
    if (!readable && path.empty())
      return readable.error().within("cannot read " + printable(root_));
    if (readable.is(ErrorKind::not_found)) {
      tree_.entries.erase(path);
      return {};
    }
    if (!readable) {
      give_up_on(path, readable.error().within("cannot read it"));
      return {};
    }
    for (std::string& absent : scope.absent_selections(*listing)) {
      observer_.on_problem({Problem::What::failed, std::move(absent), not_in_the_source()});
    }
    STAGE_TRY(links_.examine(root_, "", scope, *listing));
    for (Entry& entry : *listing) take(join_path(path, entry.name), std::move(entry), scope);
    tree_.listed.emplace(path, std::move(scope));
    if (on_bytes_) on_bytes_(bytes_);
    return {};
  }

  void take(std::string path, Entry&& entry, const Scope& scope) {
    if (writer_of_temporary(entry.name)) {
      tree_.temporaries.emplace(std::move(path), std::move(entry));
      return;
    }
    if (!scope.admits(entry.name, entry.kind == Kind::folder)) return;
    if (!filter_.limits.admit(entry)) {
      tree_.unexamined.insert(std::move(path));
      return;
    }
    if (filter_.follow_links && entry.kind == Kind::link) return give_up_on(path, broken_link());
    if (entry.kind == Kind::folder) {
      auto inner = scope.enter(entry);
      if (!inner) return give_up_on(path, inner.error());
      list(path, std::move(*inner));
    }
    if (entry.kind == Kind::file) bytes_ += entry.stamp.size;
    tree_.entries.emplace(std::move(path), std::move(entry));
  }

  void give_up_on(const std::string& path, const Error& cause) {
    tree_.entries.erase(path);
    tree_.unexamined.insert(path);
    observer_.on_problem({Problem::What::failed, path, cause});
  }

  Transport& place_;
  const std::string& root_;
  const Filter& filter_;
  Observer& observer_;
  const Cancel& cancel_;
  const std::function<void(std::uint64_t)>& on_bytes_;
  Walk walk_;
  LinkExaminer links_{place_, filter_, /*makes_relative=*/false, observer_, cancel_};
  Tree tree_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::uint16_t Tree::usable_mode(std::string_view path) const {
  std::uint16_t mode = find_named(entries, path)->mode;
  while (!path.empty()) {
    path = parent_of(path);
    if (const Entry* folder = find_named(entries, path)) mode = seen_through(folder->mode, mode);
  }
  return mode;
}

bool Tree::confirms_absent(std::string_view path, bool is_folder) const {
  if (entries.contains(path)) return false;
  for (; !path.empty(); path = parent_of(path), is_folder = true) {
    if (unexamined.contains(path)) return false;
    if (const Scope* scope = find_named(listed, parent_of(path)))
      return scope->admits(name_of(path), is_folder);
  }
  return false;
}

Result<Tree> scan_tree(Transport& place, const std::string& root, const Entry& root_entry,
                       const Filter& filter, Observer& observer, const Cancel& cancel,
                       const std::function<void(std::uint64_t)>& on_bytes) {
  return TreeScanner(place, root, filter, observer, cancel, on_bytes).scan(root_entry);
}

}  // namespace stage
