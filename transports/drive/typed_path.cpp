#include "transports/drive/typed_path.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace stage::drive {
namespace {

using Chain = std::vector<Node>;
/// The items that the next name may mean, at the end of a chain.
using Step = std::function<Result<std::vector<Node>>(const Chain&)>;

Result<TypedPath> furthest(std::size_t depth, const Step& step) {
  std::vector<Chain> chains(1);
  while (chains[0].size() < depth) {
    std::vector<Chain> longer;
    for (const Chain& chain : chains) {
      if (!chain.empty() && chain.back().entry.kind != Kind::folder) continue;
      STAGE_ASSIGN(std::vector<Node> next, step(chain));
      for (Node& node : next) longer.emplace_back(chain).push_back(std::move(node));
    }
    if (longer.empty()) break;
    chains = std::move(longer);
  }
  std::sort(chains.begin(), chains.end(), [](const Chain& a, const Chain& b) {
    return !a.empty() && a.back().comes_before(b.back());
  });
  TypedPath path{std::move(chains[0])};
  for (std::size_t i = 1; i < chains.size(); ++i) path.other_ids.push_back(chains[i].back().id);
  return path;
}

// One request finds a path of any depth, unless that is new.
Result<TypedPath> by_search(Items& items, const std::vector<std::string>& names,
                            const Cancel& cancel) {
  std::string query =
      fmt::format("(name = {} and {})", query_text(names[0]), in_folder(items.root_id()));
  for (std::size_t i = 0; i < names.size(); ++i) {
    // Only the query itself tells which of the results lie in the root.
    if (!is_utf8(names[i]) || (i > 0 && lowercase(names[i]) == lowercase(names[0])))
      return TypedPath{};
    if (i > 0) query += " or name = " + query_text(names[i]);
  }
  const auto found =
      items.search({.query = query, .with_parents = true, .first_page_only = true}, cancel);
  // A long query may be refused.
  if (!found) return ends_the_run(found) ? found.error() : Result(TypedPath{});
  return furthest(names.size(), [&](const Chain& chain) {
    std::vector<Node> next;
    for (Node node : *found) {
      if (chain.empty()) node.parent = items.root_id();
      if (node.entry.name == names[chain.size()] && node.entry.kind == Kind::folder &&
          (chain.empty() || node.parent == chain.back().id))
        next.push_back(std::move(node));
    }
    return next;
  });
}

Status follow_shortcut(Items& items, Node& node, const Cancel& cancel) {
  if (node.shortcut_to.empty()) return {};
  const auto target = items.get(node.shortcut_to, cancel);
  if (!target && !target.is(ErrorKind::not_found)) return target.error();
  if (target && !target->trashed && target->entry.kind == Kind::folder) node = *target;
  return {};
}

bool is_an_id(std::string_view name) { return name.starts_with("id:"); }

Result<std::vector<Node>> by_id(Drive& drive, const std::string& name, Folders::Since since,
                                const Cancel& cancel) {
  const auto folder =
      is_one_word(name.substr(3)) ? drive.items.get(name.substr(3), cancel) : not_on_drive();
  if (!folder && !folder.is(ErrorKind::not_found)) return folder.error();
  if (folder && !folder->trashed && folder->entry.kind == Kind::folder) return std::vector{*folder};
  auto literal = drive.folders.named(drive.items.root_id(), name, since, cancel);
  if (!literal || !literal->empty()) return literal;
  return Error{ErrorKind::usage,
               folder ? "that id is of a file, or of a folder in the trash"
                      : "this login sees no folder with that id",
               folder || drive.items.api().credentials().sees_everything()
                   ? "check the id"
                   : "stage login --full-access shows it everything"};
}

Result<TypedPath> by_listings(Drive& drive, const std::vector<std::string>& names,
                              Folders::Since since, const Cancel& cancel) {
  return furthest(names.size(), [&](const Chain& chain) -> Result<std::vector<Node>> {
    if (chain.empty() && is_an_id(names[0])) return by_id(drive, names[0], since, cancel);
    const std::string folder = chain.empty() ? drive.items.root_id() : chain.back().id;
    auto next = drive.folders.named(folder, names[chain.size()], since, cancel);
    if (chain.empty() && next.is(ErrorKind::not_found)) {
      return Error{ErrorKind::usage, "this login has no shared drive " + printable(folder),
                   "check shared_drive in the configuration, and that the account is a member"};
    }
    if (next && !next->empty()) STAGE_TRY(follow_shortcut(drive.items, next->front(), cancel));
    return next;
  });
}

}  // namespace

Result<TypedPath> follow(Drive& drive, const std::vector<std::string>& names,
                         const Cancel& cancel) {
  if (names.empty()) return TypedPath{};
  const Folders::Since start = Steady::now();
  STAGE_ASSIGN(TypedPath path,
               is_an_id(names[0]) ? TypedPath{} : by_search(drive.items, names, cancel));
  if (path.chain.size() < names.size()) {
    STAGE_ASSIGN(path, by_listings(drive, names, start, cancel));
  }
  drive.folders.note_path(names, path.chain);
  return path;
}

}  // namespace stage::drive
