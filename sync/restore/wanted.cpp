#include "sync/restore/wanted.hpp"

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "sync/formats/git.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/relayed_observer.hpp"
#include "sync/restore/retired_there.hpp"
#include "sync/scan/tree_reader.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

constexpr std::size_t kMostDifferencesNamed = 5;
constexpr std::size_t kMostCompared = 2000;
constexpr std::uint64_t kMostComparedBytes = 64 * kMiB;

/// The engine meets an unreadable folder again, and knows whether that matters.
class WithoutProblems final : public RelayedObserver {
public:
  using RelayedObserver::RelayedObserver;
  void on_problem(const Problem& /*problem*/) override {}
};

Result<Tree> scan_destination(Chosen& chosen, const Resolved& to, const Filter& all,
                              const Endpoints& ends) {
  WithoutProblems observer(ends.observer);
  const ScanHooks hooks{.passes_over = [&chosen](const std::string& path, const Entry& entry) {
    return entry.kind == Kind::folder && !chosen.folders.contains(Digest::of(path));
  }};
  return scan_tree(ends.destination, to, all, observer, ends.cancel, hooks);
}

/// Nothing was retired unless something is missing, and something else may have taken its place.
bool is_worth_judging(const Chosen& chosen, const Tree& tree) {
  if (tree.found.size() <= 1) return false;
  TreeReader destination(tree);
  bool lacks_something = false;
  std::uint64_t as_saved = 0;
  for (const ChosenItem& next : chosen.items.read()) {
    const Item& item = next.archived.item;
    const auto there = destination.entry_at(item.path);
    lacks_something |= !there && next.may_be_retired;
    as_saved += there && (!item.is_file() || there->stamp.size == item.stamp.size) ? 1 : 0;
  }
  return lacks_something && (as_saved < tree.found.size() || !chosen.landmarks.empty());
}

Problem about_cut(const ChosenItem& chosen) {
  const Item& item = chosen.archived.item;
  return {
      Problem::What::cut,
      item.path,
      {ErrorKind::failed,
       chosen.stands_in ? "its last version was not written to its end, so this is the one of " +
                              local_text(item.stamp.mtime.seconds)
                        : "it was not written to its end when it was saved"}};
}

class Wanter {
public:
  Wanter(Chosen& chosen, const Resolved& to, const SyncOptions& options, const Endpoints& ends)
      : chosen_(chosen), to_(to), options_(options), ends_(ends) {}

  Result<Wanted> hold_against(const Tree& tree, Cursor<Departure> departures) && {
    find_bystanders(tree);
    TreeReader destination(tree);
    for (ChosenItem& next : chosen_.items.read()) {
      auto there = destination.find(next.archived.item.path);
      WantedItem file{std::move(next), std::move(there)};
      const std::string& path = file.item().path;
      while (departures.front() != nullptr &&
             std::is_lt(compare_paths(departures.front()->version.path, path)))
        departures.pop();
      while (!retired_folders_.empty() && !is_within(path, retired_folders_.back().item().path))
        retired_folders_.pop_back();
      const Departure* gone = departures.front();
      const bool has_left =
          gone != nullptr && gone->version.path == path && is_retired(gone->version) && !file.there;
      if (named_folder_ && !is_within(path, *named_folder_)) named_folder_.reset();
      if (has_left && file.is_named && !named_folder_) named_folder_ = path;
      if (!has_left || !file.may_be_retired || named_folder_) {
        for (WantedItem& folder : std::exchange(retired_folders_, {})) take(std::move(folder));
        take(std::move(file));
      } else if (file.item().kind == Kind::folder) {
        retired_folders_.push_back(std::move(file));
      } else {
        ++wanted_.left_as_retired;
      }
    }
    for (auto& [path, entry] : bystanders_) {
      entry.name = name_of(path);
      wanted_.bystanders[std::string(parent_of(path))].push_back(std::move(entry));
    }
    STAGE_TRY(comparing_.run(ends_.destination, ends_));
    for (const auto& [item, digest] : compared_) {
      if (digest != item.digest) note_difference(item.path);
    }
    return std::move(wanted_);
  }

private:
  void find_bystanders(const Tree& tree) {
    bystanders_ = tree.temporaries;
    const auto exists = [this](const std::string& path) {
      return chosen_.landmarks.contains(path);
    };
    for (const auto& [path, entry, examined] : tree.found.read()) {
      const auto database = sqlite::database_of(path);
      if (database) databases_with_logs_.emplace(*database);
      if (database || name_of(path) == kOwnFolder ||
          (!chosen_.landmarks.empty() && git::bears_on_parts(path, exists)))
        bystanders_.emplace(path, entry);
    }
  }

  /// A repository that is rolled back needs what it has withdrawn.
  [[nodiscard]] bool is_retired(const Version& gone) const {
    return gone.is_retired() && (gone.fate != Fate::withdrawn || !options_.rules.overwrite);
  }

  void take(WantedItem file) {
    const Item& item = file.item();
    file.is_entangled |= databases_with_logs_.contains(item.path);
    if (!bystanders_.empty()) bystanders_.erase(item.path);
    const bool is_admitted = options_.filter.limits.admit({.kind = item.kind, .stamp = item.stamp});
    const bool is_there = file.there && file.there->entry.kind == item.kind;
    if (!is_admitted && !is_there) wanted_.limited_folders.emplace(parent_of(item.path));
    if (is_admitted && !is_there) {
      ++wanted_.missing.files;
      wanted_.missing.bytes += item.stamp.size;
    }
    const bool stays = is_there && (!options_.rules.overwrite || item.is_cut());
    if (is_admitted && stays) compare(item, file.there->entry);
    if (is_admitted && !stays && (item.is_cut() || file.stands_in))
      ends_.observer.on_problem(about_cut(file));
    if (item.kind == Kind::folder || (file.is_entangled && !(stays && item.is_cut())) ||
        (is_admitted && !stays)) {
      wanted_.items.add(file);
    } else if (is_admitted) {
      ++wanted_.left_existing;
    }
  }

  void compare(const Item& item, const Entry& there) {
    if (item.kind == Kind::link && item.target != there.target) note_difference(item.path);
    if (!item.is_file()) return;
    if (item.stamp.size != there.stamp.size) return note_difference(item.path);
    if (item.stamp.size == 0 || same_time(item.stamp.mtime, there.stamp.mtime)) return;
    if (compared_.size() == kMostCompared ||
        compared_bytes_ + item.stamp.size > kMostComparedBytes) {
      ++wanted_.differences.unread;
      return;
    }
    compared_bytes_ += item.stamp.size;
    comparing_.add({join_path(to_.path, item.path), there},
                   compared_.emplace_back(item, std::nullopt).second);
  }

  void note_difference(const std::string& path) {
    if (wanted_.differences.files++ < kMostDifferencesNamed)
      wanted_.differences.first_paths.push_back(path);
  }

  Chosen& chosen_;
  const Resolved& to_;
  const SyncOptions& options_;
  const Endpoints& ends_;
  Wanted wanted_;
  ByName<Entry> bystanders_;
  std::set<std::string, std::less<>> databases_with_logs_;
  /// Those above the present path. They come back only around something that does.
  std::vector<WantedItem> retired_folders_;
  /// It is retired, but was asked for with all that it held.
  std::optional<std::string> named_folder_;
  Hashing comparing_;
  std::deque<std::pair<Item, std::optional<Digest>>> compared_;
  std::uint64_t compared_bytes_ = 0;
};

}  // namespace

Result<Wanted> hold_against_destination(Chosen& chosen, const Resolved& to,
                                        const SyncOptions& options, const FateRules& fates,
                                        const Reading& reading) {
  const Filter all{.is_of_a_source = false, .read_ignore_files = false};
  STAGE_ASSIGN(const Tree tree, scan_destination(chosen, to, all, reading.ends));
  STAGE_ASSIGN(const Spool<Departure> departures, is_worth_judging(chosen, tree)
                                                      ? judge_destination(reading, to, fates)
                                                      : Spool<Departure>());
  return Wanter(chosen, to, options, reading.ends).hold_against(tree, departures.read());
}

}  // namespace stage::backup
