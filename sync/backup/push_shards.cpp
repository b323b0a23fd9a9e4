#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/backup/packing.hpp"
#include "sync/backup/plain_files.hpp"
#include "sync/backup/shards.hpp"
#include "sync/backup/store_writer.hpp"
#include "sync/fingerprints.hpp"
#include "sync/parents.hpp"
#include "sync/reconnect.hpp"
#include "sync/run.hpp"
#include "sync/temporary_names.hpp"
#include "sync/whole_files.hpp"

namespace stage::backup {
namespace {

constexpr std::uint64_t kMemberOverhead = 768;

/// One shard to be written.
struct ShardPlan {
  std::uint32_t number = 0;
  const Shard* old = nullptr;
  std::vector<std::string> from_source;
  /// Members that the source no longer offers, and that stay.
  std::vector<const Member*> carried;
  std::map<std::string, Effect> effects;
};

class ShardPusher {
public:
  ShardPusher(const Link& link, const Mapping& mapping, const SyncOptions& options,
              std::uint64_t shard_size, std::uint64_t& written, const Ledger& ledger)
      : link_(link),
        mapping_(mapping),
        folder_(mapping.destination.path),
        options_(options),
        shard_size_(shard_size),
        written_(written),
        ledger_(ledger) {}

  Status push() {
    STAGE_TRY(survey());
    plan();
    if (options_.rules.deletes() && !options_.force)
      STAGE_TRY(guard_deletions(removals_, source_files_, members_));
    link_.observer.on_left_alone(unchanged_, extra_);
    if (options_.mode != SyncOptions::Mode::apply) {
      for (const ShardPlan& shard : plans_) report(shard);
      return {};
    }
    if (options_.admit) STAGE_TRY(options_.admit(demand()));
    STAGE_TRY(prepare_folder());
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    for (const ShardPlan& shard : plans_) {
      files += shard.effects.size();
      for (const std::string& path : shard.from_source)
        bytes += Item::from(path, source_.entries.at(path)).stamp.size;
    }
    link_.source.expect_work(files, bytes);
    link_.destination.expect_work(files, bytes);
    link_.observer.on_phase(Phase::copying, files, bytes);
    for (ShardPlan& shard : plans_) STAGE_TRY(write(shard));
    return {};
  }

private:
  Status survey() {
    link_.observer.on_phase(Phase::scanning, 0, 0);
    STAGE_ASSIGN(set_, read_shards(link_.destination, folder_, link_.cancel));
    for (const Problem& problem : set_.unreadable)
      link_.observer.on_note(printable(problem.path) + ": " + problem.cause.message);
    STAGE_ASSIGN(source_, scan_tree(link_.source, mapping_.source.path, *mapping_.source.entry,
                                    options_.filter, link_.observer, link_.cancel));
    source_.entries.erase("");
    Settling settling;
    std::erase_if(source_.entries, [&](const auto& named) {
      if (named.second.kind == Kind::file) settling.note(named.second);
      if (named.second.kind == Kind::special)
        link_.observer.on_problem(skipped_special(named.first, named.second.target));
      return named.second.kind == Kind::special;
    });
    STAGE_TRY(settling.wait(Steady::now(), link_.cancel));

    std::vector<std::string> doubtful;
    for (const auto& [number, shard] : set_.shards) {
      for (const Member& member : shard.pack.members) {
        const Entry* now = find_named(source_.entries, member.path);
        if (now == nullptr || now->kind != Kind::file || now->stamp.size != member.stamp.size)
          continue;
        if (options_.rules.checksum || !member.has_stamp_of(*now, link_.source.capabilities()))
          doubtful.push_back(member.path);
      }
    }
    STAGE_ASSIGN(digests_, hash_files(link_.source, mapping_.source.path, source_, doubtful,
                                      options_.filter.follow_links, link_));
    return options_.rules.checksum ? find_damage() : Status{};
  }

  [[nodiscard]] Location location_of(const Pack& pack, const Member& member) const {
    return {join_path(folder_, pack.name) += kTarSuffix, member.offset};
  }

  Status find_damage() {
    Archive stored(link_.destination, folder_);
    std::vector<const Member*> members;
    std::vector<FingerprintRequest> requests;
    for (const auto& [number, shard] : set_.shards) {
      for (const Member& member : shard.pack.members) {
        if (!digests_.contains(member.path)) continue;
        members.push_back(&member);
        requests.push_back(
            {stored.add_copy(member, location_of(shard.pack, member)), Archive::entry_for(member)});
      }
    }
    STAGE_ASSIGN(const auto answers,
                 take_fingerprints(stored, requests, link_.observer, link_.throttle, link_.cancel));
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (!answers[i]) damaged_.insert(members[i]);
    }
    return {};
  }

  /// A time or mode alone is not worth a gigabyte, unless the shard is rewritten anyway.
  [[nodiscard]] bool is_current(const Pack& pack, const Member& member, const Entry& now) const {
    if (member.kind != now.kind || !pack.reaches(member) || damaged_.contains(&member))
      return false;
    if (!member.is_file()) return member.kind == Kind::folder || member.target == now.target;
    const Digest* digest = find_named(digests_, member.path);
    return member.mode == now.mode &&
           (digest != nullptr ? *digest == member.digest
                              : member.has_stamp_of(now, link_.source.capabilities()));
  }

  void plan_member(const Shard& shard, const Member& member, ShardPlan& plan) {
    const bool is_folder = member.kind == Kind::folder;
    members_ += is_folder ? 0 : 1;
    if (const Entry* now = find_named(source_.entries, member.path)) {
      plan.from_source.push_back(member.path);
      if (is_current(shard.pack, member, *now)) {
        unchanged_ += is_folder ? 0 : 1;
      } else {
        plan.effects.emplace(member.path, effect_for(member.path, *now, Effect::What::replace));
      }
    } else if (options_.rules.deletes() && source_.confirms_absent(member.path, is_folder)) {
      removals_ += is_folder ? 0 : 1;
      plan.effects.emplace(member.path,
                           Effect{Effect::What::remove, member.path, member.stamp.size, is_folder});
    } else {
      plan.carried.push_back(&member);
      extra_ += is_folder ? 0 : 1;
    }
  }

  static Effect effect_for(const std::string& path, const Entry& entry, Effect::What what) {
    const bool is_folder = entry.kind == Kind::folder;
    return {is_folder ? Effect::What::mkdir : what, path, Item::from(path, entry).stamp.size,
            is_folder};
  }

  void plan() {
    std::set<std::string_view> placed;
    for (const auto& [number, shard] : set_.shards) {
      ShardPlan plan{number, &shard};
      for (const Member& member : shard.pack.members) {
        placed.insert(member.path);
        plan_member(shard, member, plan);
      }
      if (!plan.effects.empty()) plans_.push_back(std::move(plan));
    }
    std::uint32_t number = set_.highest_number;
    std::uint64_t size = shard_size_;
    for (const auto& [path, entry] : source_.entries) {
      source_files_ += entry.kind == Kind::folder ? 0 : 1;
      if (placed.contains(path)) continue;
      if (size >= shard_size_) {
        plans_.push_back({++number});
        size = 0;
      }
      size += Item::from(path, entry).stamp.size + kMemberOverhead;
      plans_.back().from_source.push_back(path);
      plans_.back().effects.emplace(path, effect_for(path, entry, Effect::What::create));
    }
  }

  [[nodiscard]] Demand demand() const {
    Demand demand;
    for (const ShardPlan& shard : plans_) {
      if (shard.old != nullptr) continue;
      demand.files += 2;
      for (const auto& [path, effect] : shard.effects)
        demand.bytes += effect.size + kMemberOverhead;
    }
    return demand;
  }

  Status prepare_folder() {
    const Resolved& root = mapping_.destination;
    shared_ = is_shared_folder(root.entry ? root.entry->mode : root.ancestor_entry.mode);
    if (!root.entry) {
      STAGE_TRY(make_parents(
          link_.destination,
          {join_path(root.path, "shard"), std::nullopt, root.ancestor, root.ancestor_entry},
          link_.cancel));
    }
    std::vector<Change> litter;
    for (const Entry& entry : set_.listing) {
      const auto writer = writer_of_temporary(entry.name);
      if (writer && ledger_.writers().contains(*writer))
        litter.push_back({Change::Op::remove, join_path(folder_, entry.name)});
    }
    for (const std::string& name : orphaned_indexes(set_.listing)) {
      if (name.starts_with("shard-"))
        litter.push_back({Change::Op::remove, join_path(folder_, name)});
    }
    STAGE_TRY(tidy_up(link_.destination, litter, link_.cancel));
    for (const std::string& name : set_.superseded) STAGE_TRY(remove_shard(name));
    return {};
  }

  // The tar first: one without an index would be taken for someone else's.
  Status remove_shard(const std::string& name) {
    for (const std::string_view suffix : {kTarSuffix, kIndexSuffix}) {
      const auto removed =
          apply_one(link_.destination, {Change::Op::remove, join_path(folder_, name) += suffix},
                    link_.cancel);
      if (!removed && !removed.is(ErrorKind::not_found))
        return removed.error().within("cannot delete " + name);
    }
    return {};
  }

  /// The file stays as the old shard had it, if it was there.
  void leave_out(ShardPlan& shard, const std::string& path, const Error& cause) {
    link_.observer.on_problem(unreadable_source(path, cause));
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
    PackWriter writer(link_, {ledger_.writer(), mode},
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
      const Entry& entry = source_.entries.at(path);
      sources.push_back(
          {Item::from(path, entry), join_path(mapping_.source.path, path), entry.unsettled_ms});
    }
    const auto admit = [&writer](std::size_t, const Item&) { return writer.is_open(); };
    STAGE_TRY(pack_in_order(
        link_.source, sources, options_.filter.follow_links, writer,
        {admit, [&](std::size_t index,
                    const Error& cause) { leave_out(shard, sources[index].item.path, cause); }},
        link_));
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
    Archive old(link_.destination, folder_);
    std::vector<PackSource> sources;
    for (const Member* member : shard.carried)
      sources.push_back({*member, old.add_copy(*member, location_of(shard.old->pack, *member))});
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
                      link_);
    return read ? packed : read;
  }

  void report(const ShardPlan& shard) const {
    for (const auto& [path, effect] : shard.effects) link_.observer.on_effect(effect);
  }

  const Link& link_;
  const Mapping& mapping_;
  const std::string& folder_;
  const SyncOptions& options_;
  const std::uint64_t shard_size_;
  std::uint64_t& written_;
  const Ledger& ledger_;
  ShardSet set_;
  Tree source_;
  ByName<Digest> digests_;
  std::set<const Member*> damaged_;
  std::vector<ShardPlan> plans_;
  bool shared_ = false;
  std::uint64_t members_ = 0;
  std::uint64_t source_files_ = 0;
  std::uint64_t removals_ = 0;
  std::uint64_t unchanged_ = 0;
  std::uint64_t extra_ = 0;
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
    const Link link{request.source, request.destination, observer, throttle, stop};
    STAGE_TRY(
        keeper.close(with_reconnects({&request.source, &request.destination}, observer, stop, [&] {
          return ShardPusher(link, mapping, request.options, shard_size, shards_written, ledger)
              .push();
        })));
  }
  return {};
}

}  // namespace stage::backup
