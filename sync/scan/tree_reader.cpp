#include "sync/scan/tree_reader.hpp"

#include "base/paths.hpp"

namespace stage {

void TreeReader::leave_all_but_those_above(std::string_view path) {
  while (!levels_.empty() && !is_within(path, levels_.back().path)) levels_.pop_back();
}

void TreeReader::enter(const Found& found) {
  if (found.examined && found.entry.kind != Kind::folder) return;
  leave_all_but_those_above(found.path);
  Level level{found.path, std::nullopt, found.examined};
  if (const Scope* own = find_named(tree_.scopes, found.path)) {
    level.scope = *own;
  } else if (found.entry.kind == Kind::folder && !levels_.empty() && levels_.back().scope) {
    Entry named = found.entry;
    named.name = name_of(found.path);
    if (auto inner = levels_.back().scope->enter(named)) level.scope = std::move(*inner);
  }
  levels_.push_back(std::move(level));
}

std::optional<Found> TreeReader::find(std::string_view path) {
  std::optional<Found> wanted;
  for (; found_.front() != nullptr; found_.pop()) {
    const auto order = compare_paths(found_.front()->path, path);
    if (std::is_gt(order)) break;
    // A folder that changes while it is listed in parts can give a name twice.
    if (wanted) continue;
    enter(*found_.front());
    if (std::is_eq(order)) wanted = std::move(*found_.front());
  }
  leave_all_but_those_above(path);
  was_found_ = wanted.has_value();
  return wanted;
}

std::optional<Entry> TreeReader::entry_at(std::string_view path) {
  auto found = find(path);
  return found && found->examined ? std::optional(std::move(found->entry)) : std::nullopt;
}

bool TreeReader::confirms_absent(std::string_view path, bool is_folder) const {
  if (was_found_ || levels_.empty()) return false;
  const Level& above = levels_.back();
  if (!above.examined || !above.scope) return false;
  const std::string_view rest = path.substr(above.path.empty() ? 0 : above.path.size() + 1);
  const std::string_view name = rest.substr(0, rest.find('/'));
  return above.scope->admits(name, is_folder || name != rest);
}

std::optional<std::string> first_path(std::initializer_list<const std::string*> paths) {
  const std::string* first = nullptr;
  for (const std::string* path : paths) {
    if (path != nullptr && (first == nullptr || std::is_lt(compare_paths(*path, *first))))
      first = path;
  }
  return first == nullptr ? std::nullopt : std::optional(*first);
}

}  // namespace stage
