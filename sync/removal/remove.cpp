#include "sync/removal/remove.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/packs.hpp"
#include "sync/reconnect.hpp"
#include "sync/safety/backups.hpp"
#include "sync/safety/checks.hpp"
#include "sync/scan/tree_listing.hpp"
#include "sync/shards/shard_list.hpp"
#include "sync/store/plain_files.hpp"

namespace stage {
namespace {

Status refuse_backups_among(Transport& place, const std::set<std::string>& folders,
                            const Cancel& cancel) {
  STAGE_ASSIGN(const std::set<std::string> backups, backups_among(place, folders, cancel));
  if (backups.empty()) return {};
  return Error{
      ErrorKind::guard,
      "nothing was removed, as that would take from the backup " + printable(*backups.rbegin()),
      "stage prune --forget takes files out of a backup; to remove all of one, name just it"};
}

/// After --move, they may be the only copy of their members.
Status refuse_single_shards(Transport& place, const std::vector<Doomed>& named,
                            const Cancel& cancel) {
  std::set<std::string> lists;
  for (const Doomed& top : named) {
    if (name_of(top.path).starts_with("shard-") && top.path.ends_with(backup::kTarSuffix))
      lists.insert(join_path(parent_of(top.path), kShardList));
  }
  for (const Doomed& top : named) lists.erase(top.path);
  for (const std::string& list : lists) {
    if (apply_one(place, Change::inspect(list), cancel))
      return Error{
          ErrorKind::guard,
          "nothing was removed, as that would break the set of shards in " +
              printable(parent_of(list)),
          "push --pack --delete takes files out of it; to remove all of it, name its folder"};
  }
  return {};
}

}  // namespace

Result<Spool<Doomed>> list_doomed(Transport& place, const std::vector<Doomed>& named,
                                  bool takes_backups, Observer& observer, const Cancel& cancel) {
  STAGE_TRY(refuse_single_shards(place, named, cancel));
  std::set<std::string> suspects;
  std::map<std::string, const Doomed*> in_order;
  for (const Doomed& top : named) {
    suspects.merge(folders_above({top.path, top.entry, std::string(parent_of(top.path))}));
    in_order.emplace(tree_order_key(top.path), &top);
  }
  STAGE_TRY(refuse_backups_among(place, std::exchange(suspects, {}), cancel));

  std::vector<const Doomed*> tops;
  for (const auto& [key, top] : in_order) {
    if (tops.empty() || !is_within(top->path, tops.back()->path)) tops.push_back(top);
  }
  Sorter<Doomed> all;
  const auto start = [&] {
    all = {};
    for (const Doomed* top : tops) all.add(tree_order_key(top->path), *top);
  };
  const auto take = [&](std::size_t root, Entry entry) {
    const std::string name = std::exchange(entry.name, {});
    const Doomed next{join_path(tops[root]->path, name), join_path(tops[root]->shown, name),
                      std::move(entry)};
    if (name_of(name) == backup::kOwnFolder && !(takes_backups && name == backup::kOwnFolder))
      suspects.emplace(parent_of(next.path));
    all.add(tree_order_key(next.path), next);
  };
  std::map<std::size_t, ListedRoot> folders;
  for (std::size_t i = 0; i < tops.size(); ++i) {
    if (tops[i]->entry.kind == Kind::folder)
      folders.emplace(i, ListedRoot{tops[i]->path, tops[i]->shown});
  }
  STAGE_TRY(list_trees(place, folders, {.folders_may_vanish = true, .on_start = start}, take,
                       observer, cancel));
  STAGE_TRY(refuse_backups_among(place, suspects, cancel));
  return all.finish();
}

void Remover::keep(const Doomed& name, const Error& why) {
  observer_.on_problem({Problem::What::failed, name.shown, why});
  for (std::string_view above = name.path; spared_.emplace(above).second;) above = parent_of(above);
}

Status Remover::apply(const std::vector<Doomed>& names, const std::vector<Change>& removals) {
  std::vector<bool> is_answered(names.size());
  const auto answer = [&](std::size_t index, const Result<Outcome>& outcome) {
    const Doomed& name = names[index];
    is_answered[index] = true;
    if (outcome.is(ErrorKind::changed))
      return keep(name, {ErrorKind::changed, "it changed after it was confirmed, so it stays"});
    if (!outcome && !outcome.is(ErrorKind::not_found))
      return keep(name, outcome.error().within("cannot remove it"));
    const bool is_folder = name.entry.kind == Kind::folder;
    observer_.on_effect({Effect::What::remove, name.shown, name.size(), is_folder});
    observer_.on_examined(is_folder ? 0 : 1);
  };
  for (std::size_t i = 0; dry_run_ && i < names.size(); ++i) answer(i, Outcome{});
  return with_reconnects({&place_}, observer_, cancel_, [&] {
    std::vector<std::size_t> open;
    std::vector<Change> rest;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (is_answered[i]) continue;
      open.push_back(i);
      rest.push_back(removals[i]);
    }
    const auto done = [&](std::size_t index, const Result<Outcome>& outcome) {
      answer(open[index], outcome);
    };
    return place_.apply(rest, done, cancel_);
  });
}

Status Remover::remove_folders(const Spool<Doomed>& all) {
  const auto depth_of = [](const Doomed& name) { return std::ranges::count(name.path, '/'); };
  Sorter<Doomed> deepest_first;
  for (const Doomed& name : all.read()) {
    if (name.entry.kind == Kind::folder) deepest_first.add(number_key(~depth_of(name)), name);
  }
  for (auto next = deepest_first.finish().read(); next.front() != nullptr;) {
    std::vector<Doomed> level;
    std::vector<Change> changes;
    for (const auto depth = depth_of(*next.front());
         next.front() != nullptr && depth_of(*next.front()) == depth &&
         level.size() < backup::kPathsAtOnce;
         next.pop()) {
      if (spares(*next.front())) continue;
      changes.push_back(Change::remove_folder(level.emplace_back(*next.front()).path));
    }
    STAGE_TRY(apply(level, changes));
  }
  return {};
}

Demand files_among(const Spool<Doomed>& all) {
  Demand files;
  for (const Doomed& name : all.read()) {
    files.files += name.entry.kind == Kind::folder ? 0 : 1;
    files.bytes += name.size();
  }
  return files;
}

Status remove_all(Transport& place, const Spool<Doomed>& all, bool dry_run, Observer& observer,
                  const Cancel& cancel) {
  observer.on_phase(Phase::removing, files_among(all).files, 0);
  place.expect_work(all.size(), 0);
  Remover remover(place, dry_run, observer, cancel);
  for (auto rest = all.read(); rest.front() != nullptr;) {
    std::vector<Doomed> files = rest.take(backup::kPathsAtOnce);
    std::erase_if(files, [](const Doomed& name) { return name.entry.kind == Kind::folder; });
    std::vector<Change> named;
    named.reserve(files.size());
    for (const Doomed& file : files)
      named.push_back(Change::remove(Checks::named_by_user(file.path)));
    STAGE_TRY(remover.apply(files, named));
  }
  return remover.remove_folders(all);
}

}  // namespace stage
