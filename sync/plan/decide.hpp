#pragma once

#include "sync/plan/modes.hpp"
#include "sync/state/record.hpp"

// The decision table. It does no I/O: where it needs to know content, it says so as its verdict.
namespace stage {

/// How a run was asked to behave.
struct Rules {
  bool checksum = false;
  bool overwrite = false;
  bool delete_known = false;
  bool delete_unknown = false;
  bool only_missing = false;     ///< Leave every existing file alone.
  bool keep_every_step = false;  ///< Plan a step even for a file that needs nothing.
  bool always_replace = false;   ///< An existing file is replaced, whatever it holds.
  /// Whether a file with the right content is given the right mode, and the right time.
  bool mends_modes = true;
  bool mends_times = true;
  bool finds_duplicates = true;  ///< Content is taken from another name at the destination.
  bool replaces_singly = true;   ///< Replacing a file rewrites no other.
  /// A database and its side files are copied together, and so each gets a step.
  bool heeds_databases = false;
  ModeRules modes;
  Capabilities source;
  Capabilities destination;
  /// Given to the files that are sent, in place of their own. No other file's time is touched.
  std::optional<Time> time_of_copies;

  [[nodiscard]] bool deletes() const { return delete_known || delete_unknown; }
  /// The stamp that a copy of such a file will have.
  [[nodiscard]] Stamp stamp_of_copy(const Stamp& file) const {
    return {file.size, destination.stored(time_of_copies.value_or(file.mtime))};
  }
  /// As far as both sides can tell times apart.
  [[nodiscard]] std::strong_ordering compare_times(Time of_source, Time of_destination) const;
};

enum class Verdict : std::uint8_t {
  in_step,
  fix_metadata,
  create,
  replace,
  remove,
  leave_extra,
  leave_existing,
  leave_edited,  ///< Only the destination has changed since the ledger.
  skip_special,
  conflict_changed,    ///< Both sides changed since the ledger.
  conflict_spoiled,    ///< The destination was emptied, or changed under its old time.
  conflict_unknown,    ///< It is unknown to the ledger, and nothing shows that it is an old copy.
  conflict_elsewhere,  ///< It is unknown to the ledger, and another pairs it with some other file.
  conflict_newer,      ///< It is unknown to the ledger, and newer than the source.
  conflict_kind,       ///< A folder on one side only.
  conflict_occupied,   ///< A file is to replace a folder in which something stays.
  conflict_moved,      ///< It may be the only copy of a file that --move removed.
  need_source_digest,
  need_destination_digest,
  need_comparison,
};

constexpr bool needs_reading(Verdict verdict) {
  return verdict == Verdict::need_source_digest || verdict == Verdict::need_destination_digest ||
         verdict == Verdict::need_comparison;
}

/// What reading has shown.
struct Comparison {
  std::optional<Digest> source;
  std::optional<Digest> destination;
  std::optional<bool> same;
  /// The digests leave out what a program rewrites without changing anything, as in git's index.
  bool by_essence = false;
  /// The destination was read within the second of its time, so it may yet change unseen.
  bool read_too_early = false;
};

/// What a command with rules of its own, such as gdrive sync, has settled for one path.
enum class Ruling : std::uint8_t { none, replace, remove, keep };

/// What the stages after the scan have found out about one path.
struct Findings {
  bool source_in_flux = false;  ///< It changed while it was read.
  /// Reading the source to see whether it changed would cost as much as copying it.
  bool not_worth_reading = false;
  bool destination_damaged = false;
  /// The destination may have other names, which a new mode or time would reach too.
  bool may_be_linked = false;
  bool may_be_only_copy = false;
  /// It is the user's own, and lies in a folder that is evidently a copy of the source.
  bool own_in_a_copy = false;
  bool were_strangers = false;  ///< An earlier run found no ground to replace it.
  bool record_is_outdated = false;
  /// It is to keep rights of the group that it has at the destination only.
  bool keeps_group_rights = false;
  bool in_the_way = false;  ///< It lies in a folder that a file is to replace.
  bool occupied = false;    ///< It is a folder in which something stays.
  Ruling ruling = Ruling::none;
};

/// All that is known of one path. At least one side is there.
struct Facts {
  const Entry* source = nullptr;
  const Entry* destination = nullptr;
  const Record* agreed = nullptr;
  const Record* intended = nullptr;
  std::uint16_t wanted_mode = 0;
  Comparison comparison;
  /// Stamps that the destination had when this machine paired it with some other source.
  const std::vector<Stamp>* seen_elsewhere = nullptr;
  Findings findings;
};

Verdict decide(const Facts& facts, const Rules& rules);

/// A verdict that can only have come from the table. To change it, add to the facts.
class Decision {
public:
  Decision() = default;
  Decision(const Facts& facts, const Rules& rules) : verdict_(decide(facts, rules)) {}
  operator Verdict() const { return verdict_; }

private:
  Verdict verdict_ = Verdict::leave_existing;
};

bool mode_needs_fixing(const Facts& facts, const Rules& rules);
bool time_needs_fixing(const Facts& facts, const Rules& rules);

/// The record for two sides that were found alike.
Record agreement(const Facts& facts);

/// Whether `found` may be the version that a stopped run was about to publish.
bool looks_like(const Record* intended, const Entry& found);

}  // namespace stage
