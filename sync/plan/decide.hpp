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
  bool content_only = false;     ///< Times and modes go with a copy, and are never mended.
  bool only_names = false;       ///< An existing file is to be replaced, whatever it holds.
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
  skip_special,
  conflict_changed,  ///< The destination changed since the ledger.
  conflict_newer,    ///< It is unknown to the ledger, and newer than the source.
  conflict_kind,     ///< A folder on one side only.
  need_source_digest,
  need_destination_digest,
  need_comparison,
  dropped,  ///< Not the table's: the step failed, and has been reported.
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
};

Verdict decide(const Facts& facts, const Rules& rules);

bool mode_needs_fixing(const Facts& facts, const Rules& rules);
bool time_needs_fixing(const Facts& facts, const Rules& rules);

/// The record for two sides that were found alike.
Record agreement(const Facts& facts);

/// Whether `found` may be the version that a stopped run was about to publish.
bool looks_like(const Record* intended, const Entry& found);

}  // namespace stage
