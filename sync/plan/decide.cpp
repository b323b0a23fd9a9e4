#include "sync/plan/decide.hpp"

#include <algorithm>

namespace stage {
namespace {

/// One side of a path, held against the ledger.
struct Side {
  bool as_left = false;
  std::optional<Digest> digest;
};

Side look_at(const Entry& entry, const Record* agreed, SideRecord Record::*which,
             const std::optional<Digest>& read) {
  const bool known = agreed != nullptr && agreed->kind == entry.kind;
  if (entry.kind == Kind::link) {
    const Digest text = Digest::of(entry.target);
    return {known && agreed->digest == text, text};
  }
  if (!known) return {false, read};
  if (read && agreed->digest) return {read == agreed->digest, read};
  const SideRecord& left = agreed->*which;
  const bool as_left = left.trusted && left.stamp == entry.stamp;
  return {as_left, as_left && !read ? agreed->digest : read};
}

Side source_side(const Facts& facts) {
  if (facts.findings.source_in_flux) return {};
  return look_at(*facts.source, facts.agreed, &Record::source, facts.comparison.source);
}

bool holds_intended(const Facts& facts) { return looks_like(facts.intended, *facts.destination); }

Side destination_side(const Facts& facts) {
  // The old and the new version may have one stamp, so with an intent the stamp proves nothing.
  return look_at(*facts.destination, holds_intended(facts) ? nullptr : facts.agreed,
                 &Record::destination, facts.comparison.destination);
}

/// Whether reading the destination could show that only its stamp has changed.
bool may_be_as_left(const Facts& facts) {
  return !facts.comparison.destination && facts.agreed != nullptr && facts.agreed->digest &&
         facts.agreed->kind == Kind::file && facts.destination->kind == Kind::file &&
         facts.agreed->destination.stamp.size == facts.destination->stamp.size;
}

/// Whether the destination was seen before, beside another source, and is no longer as it was then.
bool changed_since_seen_elsewhere(const Facts& facts) {
  const Stamp& now = facts.destination->stamp;
  const auto alike = [&now](const Stamp& then) {
    return then.size == now.size && then.mtime == now.mtime;
  };
  return facts.seen_elsewhere != nullptr &&
         std::none_of(facts.seen_elsewhere->begin(), facts.seen_elsewhere->end(), alike);
}

Verdict decide_extra(const Facts& facts, const Rules& rules) {
  if (rules.delete_unknown) return Verdict::remove;
  if (!rules.delete_known || facts.agreed == nullptr) return Verdict::leave_extra;
  if (facts.destination->kind == Kind::folder) {
    return facts.agreed->kind == Kind::folder ? Verdict::remove : Verdict::leave_extra;
  }
  if (destination_side(facts).as_left || holds_intended(facts)) return Verdict::remove;
  return may_be_as_left(facts) ? Verdict::need_destination_digest : Verdict::leave_extra;
}

Verdict decide_alike(const Facts& facts, const Rules& rules) {
  if (facts.findings.destination_damaged) return Verdict::replace;
  if (!mode_needs_fixing(facts, rules) && !time_needs_fixing(facts, rules)) return Verdict::in_step;
  return facts.findings.may_be_linked ? Verdict::replace : Verdict::fix_metadata;
}

Verdict decide_unknown(const Facts& facts, const Rules& rules) {
  if (facts.destination->altered || changed_since_seen_elsewhere(facts))
    return Verdict::conflict_changed;
  const auto order = rules.compare_times(facts.source->stamp.mtime, facts.destination->stamp.mtime);
  if (std::is_lt(order)) return Verdict::conflict_newer;
  if (facts.seen_elsewhere != nullptr) return Verdict::conflict_elsewhere;
  return std::is_gt(order) && facts.findings.own_in_a_copy ? Verdict::replace
                                                           : Verdict::conflict_unknown;
}

/// An edit moves the time and leaves some content. A full disk or a failing one does not.
Verdict decide_changed_there(const Facts& facts) {
  const SideRecord& left = facts.agreed->destination;
  const Stamp& now = facts.destination->stamp;
  const bool spoiled =
      facts.destination->kind == Kind::file &&
      ((now.size == 0 && left.stamp.size > 0) || (left.trusted && now.mtime == left.stamp.mtime));
  return spoiled ? Verdict::conflict_spoiled : Verdict::leave_edited;
}

Verdict decide_different(const Facts& facts, const Rules& rules) {
  if (rules.overwrite || holds_intended(facts)) return Verdict::replace;
  if (facts.agreed == nullptr) return decide_unknown(facts, rules);
  const Record& agreed = *facts.agreed;
  if (agreed.moved) return Verdict::conflict_moved;
  // The source holds what was agreed, so it is the destination that moved, whatever its stamp.
  if (agreed.digest && source_side(facts).as_left) return decide_changed_there(facts);
  if (destination_side(facts).as_left) return Verdict::replace;
  if (may_be_as_left(facts)) return Verdict::need_destination_digest;
  const Stamp& source = facts.source->stamp;
  if (agreed.kind == Kind::file && facts.source->kind == Kind::file &&
      source.size == agreed.source.stamp.size && !facts.findings.source_in_flux) {
    if (agreed.digest && !facts.comparison.source) return Verdict::need_source_digest;
    if (!agreed.digest && source.mtime == agreed.source.stamp.mtime)
      return decide_changed_there(facts);
  }
  const bool is_old_copy =
      facts.findings.record_is_outdated && decide_unknown(facts, rules) == Verdict::replace;
  return is_old_copy ? Verdict::replace : Verdict::conflict_changed;
}

Verdict decide_same_size(const Facts& facts, const Rules& rules) {
  const auto settle = [&](bool same) {
    return same ? decide_alike(facts, rules) : decide_different(facts, rules);
  };
  if (facts.comparison.same) return settle(*facts.comparison.same);
  if (facts.findings.source_in_flux || facts.findings.not_worth_reading) return settle(false);
  if (facts.source->stamp.size == 0) return settle(true);
  if (rules.checksum) return Verdict::need_comparison;

  const Side source = source_side(facts);
  const Side destination = destination_side(facts);
  if (source.as_left && destination.as_left) return settle(true);
  if (source.digest && destination.digest) return settle(source.digest == destination.digest);
  if (destination.digest) return Verdict::need_source_digest;
  const bool same_time =
      std::is_eq(rules.compare_times(facts.source->stamp.mtime, facts.destination->stamp.mtime));
  // A copy known to have come from another file may match this one in size and time by chance.
  const bool unknown =
      facts.agreed == nullptr && facts.intended == nullptr && facts.seen_elsewhere == nullptr;
  const bool in_doubt =
      facts.source->altered || facts.destination->altered || facts.destination->is_undated;
  return unknown && same_time && !in_doubt ? settle(true) : Verdict::need_comparison;
}

Verdict decide_by_sides(const Facts& facts, const Rules& rules) {
  if (facts.source == nullptr) return decide_extra(facts, rules);
  const Entry& source = *facts.source;
  if (rules.only_missing && facts.destination != nullptr && source.kind != Kind::folder)
    return Verdict::leave_existing;
  if (source.kind == Kind::special) return Verdict::skip_special;
  if (facts.destination == nullptr) return Verdict::create;
  const Entry& destination = *facts.destination;

  if (source.kind == Kind::folder && destination.kind == Kind::folder) {
    return !rules.only_missing && mode_needs_fixing(facts, rules) ? Verdict::fix_metadata
                                                                  : Verdict::in_step;
  }
  if (source.kind == Kind::folder || destination.kind == Kind::folder ||
      destination.kind == Kind::special) {
    // A link that we wrote holds no one's work, and the source may now be read through it.
    const bool is_own_link = destination.kind == Kind::link && destination_side(facts).as_left;
    return rules.overwrite || is_own_link ? Verdict::replace : Verdict::conflict_kind;
  }
  if (rules.always_replace) return Verdict::replace;
  if (source.kind != destination.kind) return decide_different(facts, rules);
  if (source.kind == Kind::link) {
    return source.target == destination.target ? Verdict::in_step : decide_different(facts, rules);
  }
  // Two files of the same essence may have other sizes.
  const bool may_be_alike = source.stamp.size == destination.stamp.size ||
                            facts.comparison.by_essence ||
                            (source_side(facts).as_left && destination_side(facts).as_left);
  return may_be_alike ? decide_same_size(facts, rules) : decide_different(facts, rules);
}

}  // namespace

bool looks_like(const Record* intended, const Entry& found) {
  if (intended == nullptr || intended->kind != found.kind) return false;
  if (found.kind == Kind::link) return intended->digest == Digest::of(found.target);
  const Stamp& meant = intended->destination.stamp;
  return meant.size == found.stamp.size && meant.mtime.seconds == found.stamp.mtime.seconds &&
         (meant.mtime.nanos == found.stamp.mtime.nanos || found.stamp.mtime.nanos == 0);
}

std::strong_ordering Rules::compare_times(Time of_source, Time of_destination) const {
  const Time stored = destination.stored(of_source);
  // Lustre drops nanoseconds, though it is a local file system to us.
  const bool coarse = source.whole_seconds || of_source.nanos == 0 || of_destination.nanos == 0;
  return coarse ? stored.seconds <=> of_destination.seconds : stored <=> of_destination;
}

Verdict decide(const Facts& facts, const Rules& rules) {
  const Findings& found = facts.findings;
  const Verdict verdict = found.in_the_way || found.ruling == Ruling::remove ? Verdict::remove
                          : found.ruling == Ruling::replace                  ? Verdict::replace
                                                            : decide_by_sides(facts, rules);
  if (verdict != Verdict::remove && verdict != Verdict::replace) return verdict;
  const bool occupied = found.occupied && facts.destination->kind == Kind::folder;
  if (verdict == Verdict::remove) {
    const bool stays = occupied || found.ruling == Ruling::keep ||
                       (found.may_be_only_copy && !found.in_the_way && !rules.delete_unknown);
    return stays ? Verdict::leave_extra : verdict;
  }
  if (occupied) return Verdict::conflict_occupied;
  return found.may_be_only_copy && !rules.overwrite ? Verdict::conflict_moved : verdict;
}

// A difference that the ledger has seen is left alone: it was refused, or is the other
// direction's doing, like the group's write bit on a project's copy.
bool mode_needs_fixing(const Facts& facts, const Rules& rules) {
  if (!rules.mends_modes || facts.destination->mode == facts.wanted_mode) return false;
  return rules.modes.given() || facts.agreed == nullptr || facts.intended != nullptr ||
         facts.agreed->source.mode != facts.source->mode;
}

bool time_needs_fixing(const Facts& facts, const Rules& rules) {
  if (!rules.mends_times || facts.comparison.by_essence ||
      (rules.time_of_copies && facts.source->kind == Kind::file))
    return false;
  const Time source = facts.source->stamp.mtime;
  const Time destination = facts.destination->stamp.mtime;
  if (std::is_eq(rules.compare_times(source, destination))) return false;
  return facts.agreed == nullptr || facts.agreed->source.stamp.mtime != source ||
         facts.agreed->destination.stamp.mtime != destination;
}

Record agreement(const Facts& facts) {
  const Entry& source = *facts.source;
  const Entry& destination = *facts.destination;
  Record record{source.kind,
                std::nullopt,
                {source.stamp, source.mode},
                {destination.stamp, destination.mode}};
  if (source.kind == Kind::folder) return record;

  const Side from = source_side(facts);
  const Side to = destination_side(facts);
  record.digest = from.digest ? from.digest : to.digest;
  if (record.digest && facts.agreed != nullptr && facts.agreed->digest == record.digest) {
    record.blocks = facts.agreed->blocks;
  }
  // Content is read only after the stamps have settled. Without that, a fresh stamp is a guess.
  if (!facts.comparison.same && !facts.comparison.source && source.kind == Kind::file) {
    record.source.trusted = from.as_left || source.unsettled_ms == 0 || source.stamp.size == 0;
    record.destination.trusted =
        to.as_left || destination.unsettled_ms == 0 || source.stamp.size == 0;
  }
  if (facts.comparison.read_too_early) record.destination.trusted = false;
  return record;
}

}  // namespace stage
