#include "sync/shards/write_shard.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/apply/whole_copies.hpp"
#include "sync/packs/packing.hpp"
#include "sync/safety/checks.hpp"

namespace stage {
namespace {

using backup::Member;

/// The record of a member that was packed from the source.
Record record_of_packed(const Member& member) {
  Record record{member.kind,
                std::nullopt,
                {member.stamp, member.mode, member.trusted},
                {backup::Archive::entry_for(member).stamp, member.mode}};
  if (member.kind == Kind::file) record.digest = member.digest;
  if (member.kind == Kind::link) record.digest = Digest::of(member.target);
  return record;
}

class ShardWriter {
public:
  ShardWriter(Run& run, const ShardTarget& target, const ShardPlan& plan, const Removals& removals)
      : run_(run),
        target_(target),
        plan_(plan),
        removals_(removals),
        ledger_(*run.pairs.front().ledger) {}

  Result<std::optional<WrittenShard>> write() {
    leave_out_what_has_no_folder();
    // Each round that a torn or half-written file spoils leaves that file out of the next.
    for (bool torn = true; torn && has_changes();) {
      const Status written = try_to_write(torn);
      if (ends_the_run(written) || written.is(ErrorKind::guard)) return written.error();
      if (written.is(ErrorKind::no_space))
        return written.error().within("cannot write " + tar_name());
      if (!written) fail_changes(written.error());
    }
    return std::move(written_);
  }

private:
  [[nodiscard]] std::string tar_name() const { return plan_.id.name() += backup::kTarSuffix; }
  [[nodiscard]] bool has_changes() const {
    return std::ranges::any_of(plan_.slots, &Slot::changes);
  }

  /// A folder that was to replace a file is not there if that file's shard failed.
  void leave_out_what_has_no_folder() {
    for (const Slot& slot : plan_.slots) {
      if (slot.old != nullptr) continue;
      const Step* above = slot.step->parent;
      while (!above->destination) above = above->parent;
      if (above->is_dropped() && !above->destination_is(Kind::folder))
        run_.drop(*slot.step, Problem::What::failed,
                  {ErrorKind::failed, "its folder could not be made"});
    }
  }

  void fail_changes(const Error& cause) {
    for (const Slot& slot : plan_.slots) {
      if (slot.changes())
        run_.drop(*slot.step, Problem::What::failed, cause.within("cannot write " + tar_name()));
    }
  }

  [[nodiscard]] std::uint16_t widest_mode() const {
    std::uint16_t mode = 0777;
    for (const Slot& slot : plan_.slots) {
      if (slot.comes_from_source()) mode &= widest_mode_for(*slot.step);
      // What stays as it was stays as private as it was.
      if (slot.old != nullptr && !slot.changes()) mode &= plan_.old->tar.mode | 0600;
    }
    return mode;
  }

  Status try_to_write(bool& torn) {
    Status landed = cancelled_error();
    std::vector<Member> members;
    backup::PackWriter writer(
        target_.ends, target_.style,
        [&](const backup::Pack& pack, const Status& outcome) {
          members = pack.members;
          landed = outcome;
        },
        target_.may_publish);
    writer.open(join_path(target_.folder, plan_.id.name()), run_.options.shard_size, widest_mode());
    Status packed = pack_from_source(writer);
    if (packed) packed = keep_whole_members(writer.members());
    torn = packed.is(ErrorKind::changed);
    if (torn || (packed && !has_changes())) return {};
    if (packed) packed = pack_carried(writer);
    if (packed && writer.stopped()) {
      STAGE_TRY(writer.finish());
      return Error{ErrorKind::no_space, "the destination is out of space or quota",
                   "free some, then rerun"};
    }
    STAGE_TRY(packed);

    // A later generation counts as soon as it is there, so this comes before it is published.
    STAGE_ASSIGN(auto old_tar, check_old_tar(writer.members()));
    if (!writer.members().empty()) {
      note_intents(writer.members());
      writer.seal();
      STAGE_TRY(writer.finish());
      if (landed.is(ErrorKind::changed)) return Error{ErrorKind::failed, "its name is taken"};
      STAGE_TRY(landed);
      run_.ends.observer.on_shard_written();
    }
    record(members);
    written_ = {listed(members), std::move(old_tar)};
    return {};
  }

  Status pack_from_source(backup::PackWriter& writer) {
    std::vector<Step*> steps;
    std::vector<backup::PackSource> sources;
    for (const Slot& slot : plan_.slots) {
      if (!slot.comes_from_source()) continue;
      const Step& step = *steps.emplace_back(slot.step);
      sources.push_back({backup::Item::from(step.path, *step.source), source_path(step),
                         step.source->unsettled_ms});
      // These two are without an ACL's mask.
      sources.back().item.mode = slot.changes() || slot.old == nullptr ? step.mode : slot.old->mode;
    }
    packed_steps_.clear();
    const auto admit = [&](std::size_t index, const backup::Item&) {
      packed_steps_.push_back(steps[index]);
      return writer.is_open();
    };
    const auto failed = [&](std::size_t index, const Error& cause) {
      if (!packed_steps_.empty() && packed_steps_.back() == steps[index]) packed_steps_.pop_back();
      run_.drop_unreadable(*steps[index], cause);
    };
    return pack_in_order(run_.ends.source, sources, run_.options.filter.reads_through_links(),
                         writer, {admit, failed}, target_.ends);
  }

  Status keep_whole_members(std::span<const Member> packed) {
    std::vector<Step*> doubtful;
    for (std::size_t i = 0; i < packed.size(); ++i) {
      if (may_cost_a_whole_copy(run_, *packed_steps_[i], packed[i].wholeness, packed[i].stamp.size))
        doubtful.push_back(packed_steps_[i]);
    }
    STAGE_ASSIGN(const auto whole, whole_at_the_destination(run_, doubtful));
    for (Step* step : doubtful) {
      if (whole.contains(step)) run_.drop(*step, Problem::What::failed, whole_copy_was_kept());
    }
    return whole.empty() ? Status{} : whole_copy_was_kept();
  }

  /// Members that stay as they are, such as those that the source no longer has.
  Status pack_carried(backup::PackWriter& writer) {
    backup::Archive old(target_.ends.destination, target_.folder);
    std::vector<backup::PackSource> sources;
    for (const Slot& slot : plan_.slots) {
      if (slot.old == nullptr || slot.comes_from_source() || slot.is_removed()) continue;
      sources.push_back({*slot.old, old.add_copy(*slot.old, plan_.old->location_of(*slot.old))});
    }
    Status read;
    const auto admit = [&writer](std::size_t, const backup::Item&) { return writer.is_open(); };
    const auto failed = [&](std::size_t index, const Error& cause) {
      read = Error{
          ErrorKind::damaged,
          printable(sources[index].item.path) + " is only in the old shard, and " + cause.message,
          "put it back in the source, or give it up with --delete"};
    };
    const Status packed = pack_in_order(old, sources, false, writer, {admit, failed}, target_.ends);
    return read ? packed : read;
  }

  [[nodiscard]] Result<std::optional<Evidence>> check_old_tar(
      std::span<const Member> members) const {
    if (plan_.old == nullptr) return std::optional<Evidence>();
    std::vector<Evidence> replaced;
    std::vector<Evidence> removed;
    for (const Step* step : packed_steps_) {
      if (auto evidence = Checks::replaceable(*step, run_.rules))
        replaced.push_back(std::move(*evidence));
    }
    for (const Slot& slot : plan_.slots) {
      const auto evidence = removals_.find(slot.step);
      if (evidence != removals_.end()) removed.push_back(evidence->second);
    }
    if (auto tar = Checks::repacked(*plan_.old, members, replaced, removed)) return tar;
    return Error{ErrorKind::failed, "it would lack a member of the shard that it replaces"};
  }

  // Or a kill just after publishing would make our own new members look like someone else's.
  void note_intents(std::span<const Member> members) {
    for (std::size_t i = 0; i < packed_steps_.size(); ++i) {
      const Step& step = *packed_steps_[i];
      const bool as_it_was = step.is(Verdict::in_step) &&
                             step.comparison.destination.value_or(Digest()) == members[i].digest;
      if (step.destination && !as_it_was) ledger_.intend(step.path, record_of_packed(members[i]));
    }
  }

  void record(std::span<const Member> members) {
    for (std::size_t i = 0; i < packed_steps_.size(); ++i) {
      Step& step = *packed_steps_[i];
      ledger_.agree(step.path, record_of_packed(members[i]));
      step.source->stamp = members[i].stamp;
      if (!step.is(Verdict::in_step)) run_.ends.observer.on_effect(effect_of(step));
    }
    for (const Slot& slot : plan_.slots) {
      if (slot.is_removed() && !slot.shadowed) run_.ends.observer.on_effect(effect_of(*slot.step));
    }
  }

  Run& run_;
  const ShardTarget& target_;
  const ShardPlan& plan_;
  const Removals& removals_;
  Ledger& ledger_;
  /// The steps of the first members of the tar, which came from the source.
  std::vector<Step*> packed_steps_;
  std::optional<WrittenShard> written_;
};

}  // namespace

Result<std::optional<WrittenShard>> write_shard(Run& run, const ShardTarget& target,
                                                const ShardPlan& plan, const Removals& removals) {
  return ShardWriter(run, target, plan, removals).write();
}

}  // namespace stage
