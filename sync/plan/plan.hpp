#pragma once

#include <deque>
#include <set>

#include "sync/plan/decide.hpp"
#include "sync/scan/scope.hpp"

namespace stage {

struct Pair;
struct Step;

/// A file at the destination that has the content of a step's source.
struct Duplicate {
  std::string path;
  Record record;
  Step* leaving = nullptr;  ///< If it was to be deleted, and is renamed instead.
};

/// What is to be done about one path.
struct Step {
  std::string path;
  Verdict verdict = Verdict::in_step;
  std::optional<Entry> source;
  std::optional<Entry> destination;
  /// Into the ledger. They hold until the path's own record is replaced.
  const Record* agreed = nullptr;
  const Record* intended = nullptr;
  const std::vector<Stamp>* seen_elsewhere = nullptr;
  Comparison comparison;
  std::uint16_t mode = 0;  ///< What the copy's mode should be.
  /// Where a stopped run got to, and its temporary file as listed.
  std::shared_ptr<const std::pair<Partial, Entry>> resume;
  /// It lies in a folder that a file is to replace, so it goes whatever the ledger says.
  bool in_the_way = false;

  // Filled in by the scan, and kept up as the plan is carried out.
  Pair* pair = nullptr;
  Step* parent = nullptr;
  bool touched = false;   ///< A folder in which something is to change.
  bool occupied = false;  ///< A folder in which something stays.
  bool moves = false;     ///< A file that is renamed, in place of being deleted.
  std::shared_ptr<const Duplicate> duplicate;
  Step* same_file_as = nullptr;  ///< With -H.

  [[nodiscard]] Facts facts() const;
  [[nodiscard]] bool source_is(Kind kind) const { return source && source->kind == kind; }
  [[nodiscard]] bool destination_is(Kind kind) const {
    return destination && destination->kind == kind;
  }
  [[nodiscard]] bool is_renamed() const {
    return writes() && duplicate && duplicate->leaving != nullptr;
  }
  [[nodiscard]] bool writes() const {
    return verdict == Verdict::create || verdict == Verdict::replace;
  }
};

/// One folder, as the planner sees it.
struct FolderView {
  std::string path;
  const Listing& source;
  const Listing& destination;
  const FolderRecords& records;
  const std::set<std::string, std::less<>>& our_writers;
  std::function<bool(std::string_view name, bool is_folder)> admits;
  bool shared = false;      ///< It is a project's folder.
  bool in_the_way = false;  ///< A file is to replace it, or a folder above it.
  std::int64_t now = 0;
  /// May take a file that only has to be created, with its mode. That then gets no step.
  std::function<bool(const Entry&, std::uint16_t)> takes_new_file;
};

struct FolderPlan {
  /// Every folder, and every file but those that need nothing, not even a new record.
  std::deque<Step> steps;
  std::uint64_t unchanged = 0;
  std::uint64_t source_files = 0;
  std::uint64_t destination_files = 0;
  /// Whether the destination holds names that no step covers, such as excluded ones.
  bool holds_others = false;
  std::vector<std::string> forgotten;       ///< Names in the ledger that neither side has.
  std::vector<std::string> litter;          ///< Our own temporary files that are of no more use.
  std::vector<std::string> stale_partials;  ///< Names whose progress cannot be resumed.
};

/// A pure function: a dry run prints the plan that a real one carries out.
FolderPlan plan_folder(const FolderView& folder, const Rules& rules);

}  // namespace stage
