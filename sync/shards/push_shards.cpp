#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/apply/parents.hpp"
#include "sync/backup/store_writer.hpp"
#include "sync/copy/temporary_names.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/packing.hpp"
#include "sync/plan/run.hpp"
#include "sync/reconnect.hpp"
#include "sync/safety/checks.hpp"
#include "sync/shards/shard_plan.hpp"

namespace stage::backup {
namespace {

class ShardPusher {
public:
  ShardPusher(const Endpoints& ends, const Mapping& mapping, const SyncOptions& options,
              std::uint64_t shard_size, std::uint64_t& written, const Ledger& ledger)
      : ends_(ends),
        mapping_(mapping),
        folder_(mapping.destination.path),
        options_(options),
        shard_size_(shard_size),
        written_(written),
        ledger_(ledger),
        planned_(ends, mapping, options, shard_size) {}

  Status push() {
    STAGE_TRY(planned_.make());
    if (options_.mode != SyncOptions::Mode::apply) {
      for (const ShardPlan& shard : planned_.shards) report(shard);
      return {};
    }
    if (options_.admit) STAGE_TRY(options_.admit(planned_.demand()));
    STAGE_TRY(prepare_folder());
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    for (const ShardPlan& shard : planned_.shards) {
      files += shard.effects.size();
      for (const std::string& path : shard.from_source)
        bytes += Item::from(path, planned_.source.entries.at(path)).stamp.size;
    }
    ends_.source.expect_work(files, bytes);
    ends_.destination.expect_work(files, bytes);
    ends_.observer.on_phase(Phase::copying, files, bytes);
    for (ShardPlan& shard : planned_.shards) STAGE_TRY(write(shard));
    return {};
  }

private:
  Status prepare_folder() {
    const Resolved& root = mapping_.destination;
    shared_ = is_shared_folder(root.entry ? root.entry->mode : root.ancestor_entry.mode);
    if (!root.entry) {
      STAGE_TRY(make_parents(
          ends_.destination,
          {join_path(root.path, "shard"), std::nullopt, root.ancestor, root.ancestor_entry},
          ends_.cancel));
    }
    std::vector<std::string> litter;
    for (const Entry& entry : planned_.stored.listing) {
      const auto writer = writer_of_temporary(entry.name);
      if (writer && ledger_.writers().contains(*writer))
        litter.push_back(join_path(folder_, entry.name));
    }
    for (const std::string& name : orphaned_indexes(planned_.stored.listing)) {
      if (name.starts_with("shard-")) litter.push_back(join_path(folder_, name));
    }
    STAGE_TRY(remove_own_files(ends_.destination, litter, ends_.cancel));
    for (const std::string& name : planned_.stored.superseded) STAGE_TRY(remove_shard(name));
    return {};
  }

  // The tar first: one without an index would be taken for someone else's.
  Status remove_shard(const std::string& name) {
    for (const std::string_view suffix : {kTarSuffix, kIndexSuffix}) {
      const Entry* seen = find_entry(planned_.stored.listing, name + std::string(suffix));
      if (seen == nullptr) continue;
      const auto removed =
          apply_one(ends_.destination,
                    Change::remove(Checks::named_by_user(join_path(folder_, seen->name), *seen)),
                    ends_.cancel);
      if (!removed && !removed.is(ErrorKind::not_found))
        return removed.error().within("cannot delete " + name);
    }
    return {};
  }

  /// The file stays as the old shard had it, if it was there.
  void leave_out(ShardPlan& shard, const std::string& path, const Error& cause) {
    ends_.observer.on_problem(unreadable_source(path, cause));
    shard.effects.erase(path);
    std::erase(shard.from_source, path);
    if (shard.old == nullptr) return;
    for (const Member& member : shard.old->pack.members) {
      if (member.path == path) shard.carried.push_back(&member);
    }
  }

  Status write(ShardPlan& shard) {
    const bool empty = shard.from_source.empty() && shard.carried.empty();
    Status written = empty ? Status{} : changed_while_read();
    // Each round that a large file tears leaves that file out of the next.
    while (written.is(ErrorKind::changed) && !shard.effects.empty()) written = try_to_write(shard);
    if (shard.effects.empty() && !written) return {};
    if (!written)
      return ends_the_run(written)
                 ? written.error()
                 : written.error().within("cannot write " + shard_name(shard.number, 1));
    report(shard);
    return shard.old == nullptr ? Status{} : remove_shard(shard.old->pack.name);
  }

  Status try_to_write(ShardPlan& shard) {
    Status landed = cancelled_error();
    const auto mode =
        static_cast<std::uint16_t>((mapping_.source.entry->mode & 0044) | (shared_ ? 0660 : 0600));
    PackWriter writer(ends_, {ledger_.writer(), mode},
                      [&landed](const std::vector<Member>&, const Status& outcome) {
                        landed = outcome.is(ErrorKind::changed)
                                     ? Error{ErrorKind::failed, "another file has its name"}
                                     : outcome;
                      });
    writer.open(
        join_path(folder_,
                  shard_name(shard.number, shard.old == nullptr ? 1 : shard.old->generation + 1)),
        shard_size_);

    std::vector<PackSource> sources;
    for (const std::string& path : shard.from_source) {
      const Entry& entry = planned_.source.entries.at(path);
      sources.push_back(
          {Item::from(path, entry), join_path(mapping_.source.path, path), entry.unsettled_ms});
    }
    const auto admit = [&writer](std::size_t, const Item&) { return writer.is_open(); };
    STAGE_TRY(pack_in_order(
        ends_.source, sources, options_.filter.follow_links, writer,
        {admit, [&](std::size_t index,
                    const Error& cause) { leave_out(shard, sources[index].item.path, cause); }},
        ends_));
    STAGE_TRY(add_carried(shard, writer, admit));
    if (writer.stopped()) {
      STAGE_TRY(writer.finish());
      return Error{ErrorKind::no_space, "the destination is out of space or quota",
                   "free some, then rerun"};
    }
    writer.seal();
    STAGE_TRY(writer.finish());
    written_ += landed ? 1 : 0;
    return landed;
  }

  Status add_carried(const ShardPlan& shard, PackWriter& writer,
                     const std::function<bool(std::size_t, const Item&)>& admit) {
    Archive old(ends_.destination, folder_);
    std::vector<PackSource> sources;
    for (const Member* member : shard.carried)
      sources.push_back(
          {*member, old.add_copy(*member, planned_.location_of(shard.old->pack, *member))});
    Status read;
    const Status packed =
        pack_in_order(old, sources, false, writer,
                      {admit,
                       [&](std::size_t index, const Error& cause) {
                         read = Error{ErrorKind::damaged,
                                      printable(sources[index].item.path) +
                                          " is only in the old shard, and " + cause.message,
                                      "--delete gives it up"};
                       }},
                      ends_);
    return read ? packed : read;
  }

  void report(const ShardPlan& shard) const {
    for (const auto& [path, effect] : shard.effects) ends_.observer.on_effect(effect);
  }

  const Endpoints& ends_;
  const Mapping& mapping_;
  const std::string& folder_;
  const SyncOptions& options_;
  const std::uint64_t shard_size_;
  std::uint64_t& written_;
  const Ledger& ledger_;
  ShardPlanner planned_;
  bool shared_ = false;
};

}  // namespace

Status push_shards(const SyncRequest& request, std::uint64_t shard_size,
                   std::uint64_t& shards_written, Observer& observer, const Cancel& cancel) {
  Throttle throttle(request.options.bytes_per_second);
  for (const Mapping& mapping : request.mappings) {
    Cancel stop(&cancel);
    // The indexes are the record; this is for the lock, and to know our own temporary files.
    Ledger ledger(request.state.folder, "shards",
                  "shards " + request.destination.identity() + ':' + mapping.destination.path);
    LedgerKeeper keeper(request.state, {&ledger}, observer, stop);
    if (request.options.mode == SyncOptions::Mode::apply) STAGE_TRY(keeper.lock());
    STAGE_TRY(keeper.load());
    ledger.begin_changes();
    const Endpoints ends{request.source, request.destination, observer, throttle, stop};
    STAGE_TRY(
        keeper.close(with_reconnects({&request.source, &request.destination}, observer, stop, [&] {
          return ShardPusher(ends, mapping, request.options, shard_size, shards_written, ledger)
              .push();
        })));
  }
  return {};
}

}  // namespace stage::backup
