#include "sync/inside/contents.hpp"

#include "base/paths.hpp"
#include "sync/reconnect.hpp"
#include "sync/relayed_observer.hpp"
#include "sync/restore/choose.hpp"
#include "sync/shards/shard_set.hpp"

namespace stage {
namespace {

using backup::ArchivedItem;

/// Keeps quiet about the files outside a part.
class PartObserver final : public RelayedObserver {
public:
  PartObserver(Observer& next, const std::string& part) : RelayedObserver(next), part_(part) {}

  void on_problem(const Problem& problem) override {
    if (is_within(problem.path, part_) || backup::is_hidden(problem.path))
      RelayedObserver::on_problem(problem);
  }

private:
  const std::string& part_;
};

void add_if_within(const std::string& part, ArchivedItem& next, Spool<ArchivedItem>& items) {
  if (!is_within(next.item.path, part)) return;
  next.item.path = path_below(part, next.item.path);
  items.add(next);
}

Result<Spool<ArchivedItem>> list_backup(Transport& place, const Container& container,
                                        const std::optional<backup::When>& at, Observer& observer,
                                        const Cancel& cancel) {
  Spool<ArchivedItem> items;
  const auto choose = [&](const backup::Reading& reading) -> Status {
    PartObserver of_the_part(observer, container.part);
    const Endpoints ends{place, place, of_the_part, reading.ends.throttle, cancel};
    STAGE_ASSIGN(const backup::Chosen chosen,
                 backup::choose_for_restore({reading.store, ends}, {.at = at}, {}, observer));
    items = {};
    for (backup::ChosenItem& next : chosen.items.read())
      add_if_within(container.part, next.archived, items);
    return {};
  };
  const auto depth = at ? backup::Depth::all_snapshots : backup::Depth::newest_snapshot;
  STAGE_TRY(backup::read_backup(container.as_backup(), {depth}, observer, cancel, choose));
  return items;
}

Result<Spool<ArchivedItem>> list_shards(Transport& place, const Container& container,
                                        Observer& observer, const Cancel& cancel) {
  ShardSet set;
  STAGE_TRY(with_reconnects({&place}, observer, cancel, [&]() -> Status {
    STAGE_ASSIGN(set, read_shards(place, container.root, observer, cancel));
    return {};
  }));
  PartObserver of_the_part(observer, container.part);
  for (const Problem& problem : set.problems())
    (set.lost.contains(problem.path) ? of_the_part : observer).on_problem(problem);
  Sorter<ArchivedItem> sorter;
  sorter.add("", {{"", Kind::folder, 0755}});
  for (const auto& [number, shard] : set.shards) {
    for (const backup::Member& member : shard.pack.members)
      sorter.add(tree_order_key(member.path), {member, {shard.location_of(member)}});
  }
  Spool<ArchivedItem> items;
  for (auto members = sorter.finish().read(); members.front() != nullptr;) {
    ArchivedItem member = std::move(*members.front());
    members.pop();
    // Of two with one path, the later shard's counts.
    if (members.front() == nullptr || members.front()->item.path != member.item.path)
      add_if_within(container.part, member, items);
  }
  return items;
}

}  // namespace

Status require_the_present(const Container& shards, const std::optional<backup::When>& at) {
  const auto* moment = at ? std::get_if<std::int64_t>(&*at) : nullptr;
  if (!at || (moment != nullptr && *moment >= wall_clock().seconds - backup::kLongestLogin))
    return {};
  return usage_error(shards.shown + " holds shards, which keep no earlier state", "use --at now");
}

Result<Spool<ArchivedItem>> list_contents(Transport& place, const Container& container,
                                          const std::optional<backup::When>& at, Observer& observer,
                                          const Cancel& cancel) {
  if (!container.is_a_backup()) STAGE_TRY(require_the_present(container, at));
  auto items = container.is_a_backup() ? list_backup(place, container, at, observer, cancel)
                                       : list_shards(place, container, observer, cancel);
  if (!items || !items->empty() || container.part.empty()) return items;
  const Error absent = container.lacks(container.part);
  return usage_error(absent.message + (at && container.is_a_backup() ? " at that time" : ""),
                     absent.hint);
}

}  // namespace stage
