#include "sync/removal/remove.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/reconnect.hpp"
#include "sync/safety/backups.hpp"
#include "sync/safety/checks.hpp"
#include "sync/scan/tree_listing.hpp"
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

}  // namespace

Result<Spool<Doomed>> list_doomed(Transport& place, const std::vector<Doomed>& named,
                                  bool takes_backups, Observer& observer, const Cancel& cancel) {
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
  std::map<std::size_t, std::string> folders;
  for (std::size_t i = 0; i < tops.size(); ++i) {
    if (tops[i]->entry.kind == Kind::folder) folders.emplace(i, tops[i]->path);
  }
  STAGE_TRY(list_trees(place, folders, {.folders_may_vanish = true, .on_start = start}, take,
                       observer, cancel));
  STAGE_TRY(refuse_backups_among(place, suspects, cancel));
  return all.finish();
}

void Remover::keep(const Doomed& name, const Error& why) {
  observer_.on_problem({Problem::What::failed, name.shown, why});
  for (std::string_view above = parent_of(name.path); spared_.emplace(above).second;)
    above = parent_of(above);
}

Status Remover::apply(const std::vector<Doomed>& names, const std::vector<Change>& changes,
                      const std::function<void(std::size_t)>& on_gone) {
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
    on_gone(index);
  };
  for (std::size_t i = 0; dry_run_ && i < names.size(); ++i) answer(i, Outcome{});
  return with_reconnects({&place_}, observer_, cancel_, [&] {
    std::vector<std::size_t> open;
    std::vector<Change> rest;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (is_answered[i]) continue;
      open.push_back(i);
      rest.push_back(changes[i]);
    }
    const auto done = [&](std::size_t index, const Result<Outcome>& outcome) {
      answer(open[index], outcome);
    };
    return place_.apply(rest, done, cancel_);
  });
}

Status Remover::remove_files(const std::vector<Doomed>& files,
                             const std::vector<Evidence>& evidence,
                             const std::function<void(std::size_t)>& on_gone) {
  std::vector<Change> changes;
  changes.reserve(evidence.size());
  for (const Evidence& file : evidence) changes.push_back(Change::remove(file));
  return apply(files, changes, on_gone);
}

Status Remover::remove_folders(const Spool<Doomed>& all,
                               const std::function<void(const Doomed&)>& on_gone) {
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
      if (spared_.contains(next.front()->path)) continue;
      changes.push_back(Change::remove_folder(level.emplace_back(*next.front()).path));
    }
    STAGE_TRY(apply(level, changes, [&](std::size_t index) { on_gone(level[index]); }));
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
    std::vector<Evidence> named;
    named.reserve(files.size());
    for (const Doomed& file : files) named.push_back(Checks::named_by_user(file.path));
    STAGE_TRY(remover.remove_files(files, named, [](std::size_t) {}));
  }
  return remover.remove_folders(all, [](const Doomed&) {});
}

}  // namespace stage
