#pragma once

#include <deque>
#include <set>

#include "sync/plan/decide.hpp"
#include "sync/scan/scope.hpp"

namespace stage {

struct Captured;
struct Pair;
struct Step;

/// A file at the destination that has the content of a step's source.
struct Duplicate {
  std::string path;
  Record record;
  Step* leaving = nullptr;  ///< If it was to be deleted, and is renamed instead.
};

/// What the ledgers said of one path when the plan was made.
struct Remembered {
  std::optional<Record> agreed;
  std::optional<Record> intended;
  std::optional<std::vector<Stamp>> seen_elsewhere;
};

/// Copies the records that `facts` points to. Null if there are none.
std::shared_ptr<const Remembered> remember(const Facts& facts);

/// What is to be done about one path.
struct Step {
  enum class Progress : std::uint8_t {
    pending,
    renamed,  ///< Its content has come from another name. Its mode or time is still to be set.
    done,     ///< A rename has left nothing to do.
    dropped,  ///< It was left out, and that has been reported.
    failed,   ///< It was to be done and could not be, and that has been reported.
  };

  // The facts, and what the table makes of them.
  std::string path;
  std::optional<Entry> source;
  std::optional<Entry> destination;
  std::shared_ptr<const Remembered> remembered;
  Comparison comparison;
  Findings findings;
  std::uint16_t mode = 0;  ///< What the copy's mode should be.
  Decision verdict;

  // How it is carried out.
  Progress progress = Progress::pending;
  bool touched = false;       ///< A folder in which something is to change.
  bool renamed_away = false;  ///< A file that is renamed, in place of being deleted.
  bool is_marker = false;     ///< It is sent last, if the rest of its folder has arrived.
  bool bundled = false;       ///< It is sent with its Bundle or Database.
  Pair* pair = nullptr;
  Step* parent = nullptr;
  /// Where a stopped run got to, and its temporary file as listed.
  std::shared_ptr<const std::pair<Partial, Entry>> resume;
  std::shared_ptr<const Duplicate> duplicate;
  std::shared_ptr<const Captured> captured;
  Step* same_file_as = nullptr;  ///< With -H.

  [[nodiscard]] Facts facts() const;
  /// Call after adding to the facts.
  void decide(const Rules& rules) { verdict = Decision(facts(), rules); }
  void rule(Ruling ruling, const Rules& rules) {
    findings.ruling = ruling;
    decide(rules);
  }

  [[nodiscard]] const Record* agreed() const {
    return remembered && remembered->agreed ? &*remembered->agreed : nullptr;
  }
  [[nodiscard]] const Record* intended() const {
    return remembered && remembered->intended ? &*remembered->intended : nullptr;
  }
  [[nodiscard]] bool source_is(Kind kind) const { return source && source->kind == kind; }
  [[nodiscard]] bool destination_is(Kind kind) const {
    return destination && destination->kind == kind;
  }
  /// Whether it has this verdict, and is still in the plan.
  [[nodiscard]] bool is(Verdict wanted) const {
    return progress == Progress::pending && verdict == wanted;
  }
  [[nodiscard]] bool is_dropped() const {
    return progress == Progress::dropped || progress == Progress::failed;
  }
  [[nodiscard]] bool writes() const { return is(Verdict::create) || is(Verdict::replace); }
  [[nodiscard]] bool comes_by_rename() const {
    return writes() && duplicate && duplicate->leaving != nullptr;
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
  FileLimits limits;
  bool may_be_unfinished =
      false;              ///< Another run may have made its folders, and not yet set their modes.
  bool is_listed = true;  ///< Otherwise `destination` has only names that were looked up.
};

/// What a destination holds, to tell whether it is a copy of the source.
struct Census {
  std::uint64_t names = 0;  ///< Files, and folders that the source lacks.
  std::uint64_t alike = 0;  ///< Those that are like the source's, and have no step.
  bool has_files = false;
  bool has_unlisted_folders = false;

  void add(const Census& other);
};

struct FolderPlan {
  /// Every folder, and every file but those that need nothing, not even a new record.
  std::deque<Step> steps;
  std::uint64_t unchanged = 0;
  std::uint64_t source_files = 0;
  std::uint64_t destination_files = 0;
  Census census;
  /// Whether the destination holds names that no step covers, such as excluded ones.
  bool holds_others = false;
  bool is_limited = false;  ///< The destination lacks a file that is left out for its size or age.
  std::vector<std::string> forgotten;       ///< Names in the ledger that neither side has.
  std::vector<std::string> litter;          ///< Our own temporary files that are of no more use.
  std::vector<std::string> stale_partials;  ///< Names whose progress cannot be resumed.
};

/// A pure function: a dry run prints the plan that a real one carries out.
FolderPlan plan_folder(const FolderView& folder, const Rules& rules);

}  // namespace stage
