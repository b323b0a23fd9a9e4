#pragma once

#include <deque>

#include "sync/copy/copier.hpp"
#include "sync/plan/plan.hpp"
#include "sync/state/ledger.hpp"
#include "sync/sync.hpp"

// What the stages of one run share.
namespace stage {

/// Two roots and their ledger. The roots are folders, or one file and its differently named copy.
struct Pair {
  std::string source_root;
  std::string destination_root;
  /// One folder, or any number of files that lie directly in the roots or are the roots.
  std::vector<const Mapping*> mappings;
  std::unique_ptr<Ledger> ledger;
  Census census;

  [[nodiscard]] bool is_tree() const { return mappings[0]->source.entry->kind == Kind::folder; }
};

std::string source_path(const Step& step);
std::string destination_path(const Step& step);
std::string shown_path(const Step& step);

/// Whether the destination is known to be as the ledger left it.
bool is_as_recorded(const Step& step);

/// What carrying the step out does.
Effect effect_of(const Step& step);

/// Files that are of use only together, such as a database and its log. `then` waits until all of
/// `first` has landed, and if it fails, what `first` has created is taken back.
struct Bundle {
  std::vector<Step*> first;
  std::vector<Step*> then;
};

/// An SQLite database of the source, of which something is to be sent.
struct Database {
  Step* file;
  std::vector<Step*> parts;  ///< Its side files, on either side.
  bool is_captured = false;
};

struct Plan {
  /// A folder's step comes before those of its contents. Steps never move.
  std::deque<Step> steps;
  std::vector<Bundle> bundles;
  std::vector<Database> databases;
  /// Folders of the source that are whole backups. They are copied apart, in an order of their own.
  std::vector<const Step*> backups;
  /// The paths of our own temporary files that are of no more use.
  std::vector<std::string> litter;
  std::uint64_t unchanged = 0;
  std::uint64_t source_files = 0;
  std::uint64_t destination_files = 0;
  /// Files that the destination has lost and is to forget. They count as deletions.
  std::uint64_t files_given_up = 0;
  Demand new_in_steps;  ///< What the scan alone shows will be created.
  Steady::time_point listed;

  template <class Predicate>
  std::vector<Step*> select(Predicate wanted) {
    std::vector<Step*> chosen;
    for (Step& step : steps) {
      if (wanted(step)) chosen.push_back(&step);
    }
    return chosen;
  }
};

Demand demand_of(const Plan& plan);

/// The destination's folders in or below which something did not arrive. Safe from any thread.
class Shortfalls {
public:
  void add(std::string_view folder);
  [[nodiscard]] bool has(std::string_view folder) const;

private:
  mutable std::mutex mutex_;
  std::set<std::string, std::less<>> folders_;
};

struct Run {
  Endpoints ends;
  const SyncOptions& options;
  Rules rules;
  std::deque<Pair>& pairs;
  std::shared_ptr<Shortfalls> shortfalls = std::make_shared<Shortfalls>();
  std::shared_ptr<Shortfalls> left_out = std::make_shared<Shortfalls>();  ///< By size or age.
  Plan plan;

  [[nodiscard]] bool applies() const { return options.mode == SyncOptions::Mode::apply; }

  /// Reports the step as a problem, and takes it out of the plan.
  void drop(Step& step, Problem::What what, Error cause) const;
  /// A source that has gone is not an error; any other failure is.
  void drop_unreadable(Step& step, const Error& cause) const;
  void drop_unwritable(Step& step, const Error& cause) const;
};

}  // namespace stage
