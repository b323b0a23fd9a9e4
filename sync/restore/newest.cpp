#include "sync/restore/newest.hpp"

#include <algorithm>
#include <filesystem>

#include "base/paths.hpp"
#include "sync/fates/series.hpp"
#include "sync/state/related_ledgers.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

using Paths = std::set<std::string, std::less<>>;

/// The links of a backup's tree.
class Links {
public:
  explicit Links(std::string_view source_root) : source_root_(source_root) {}

  void add(const Version& link) { targets_.emplace(link.path, link.target); }

  /// Gives the links on the way, and last where they lead. Empty if that is not in the tree.
  [[nodiscard]] std::vector<std::string> follow(std::string path) const {
    constexpr std::size_t kMostLinks = 40;
    std::vector<std::string> way;
    for (std::size_t end = 0; way.size() < kMostLinks;) {
      end = path.find('/', end + 1);
      const auto link = targets_.find(std::string_view(path).substr(0, end));
      if (link == targets_.end() && end != std::string::npos) continue;
      way.push_back(link == targets_.end() ? path : link->first);
      if (link == targets_.end()) return way;
      const std::string target =
          (std::filesystem::path(source_root_) / parent_of(link->first) / link->second)
              .lexically_normal();
      if (!is_within(target, source_root_)) break;
      path = tidy_path(join_path(path_below(source_root_, target), path_below(link->first, path)));
      if (path.empty()) break;
      end = 0;
    }
    return {};
  }

  void add_targets_below(std::string_view folder, Paths& paths) const {
    for (auto link = targets_.lower_bound(folder);
         link != targets_.end() && link->first.starts_with(folder); ++link) {
      if (!is_within(link->first, folder)) continue;
      for (std::string& path : follow(link->first)) paths.insert(std::move(path));
    }
  }

private:
  std::string source_root_;
  ByName<std::string> targets_;
};

/// Keeps the highest few.
template <class T>
void keep_among_best(std::map<std::string, T>& best, std::string key, const T& value) {
  constexpr std::size_t kMostKept = 100;
  if (best.size() == kMostKept && key < best.begin()->first) return;
  best.emplace(std::move(key), value);
  if (best.size() > kMostKept) best.erase(best.begin());
}

class NewestFinder {
public:
  NewestFinder(const NewestRequest& request, const Cancel& cancel)
      : request_(request), cancel_(cancel), searches_(request.globs.size()) {
    for (std::size_t i = 0; i < searches_.size(); ++i) searches_[i].glob = &request.globs[i];
  }

  Result<Paths> find(Observer& observer) {
    if (!request_.takes_only_files) find_links_and_series();
    request_.for_each(
        [this](const History& history, const Version& version) { see(history, version); });
    offer_whole_folders();
    Paths paths;
    for (const Search& search : searches_) {
      STAGE_ASSIGN(const Candidate* newest, newest_whole(search));
      if (newest == nullptr) {
        observer.on_problem(search.has_matched ? nothing_whole(*search.glob)
                                               : unmatched_glob(*search.glob));
        continue;
      }
      paths.insert(newest->paths.begin(), newest->paths.end());
      links_.add_targets_below(newest->paths.back(), paths);
    }
    return paths;
  }

private:
  struct Candidate {
    std::vector<std::string> paths;  ///< Any links, and then the file or folder.
    /// Those of its files that may be cut all the same, as an earlier release saved them.
    std::vector<Version> unexamined;
    Wholeness wholeness = Wholeness::unknown;
    bool is_empty = false;
  };
  struct Search {
    const Glob* glob = nullptr;
    bool has_matched = false;
    ByName<std::vector<std::string>> ways_by_target;
    std::map<std::string, Candidate> best;
  };
  struct Folder {
    Version version;
    FolderContents contents;
    std::map<std::string, Version> largest_unexamined;
  };

  static Problem nothing_whole(const Glob& glob) {
    return {Problem::What::failed,
            glob.typed,
            {ErrorKind::not_found, "all that matches it is cut, or lacks files",
             "leave --newest out to get those"}};
  }

  static std::string root_of_source(const Store& store) {
    const Snapshots snapshots = store.snapshots();
    const auto named = std::find_if(snapshots.rbegin(), snapshots.rend(), [](const auto& snapshot) {
      return snapshot.second.source.find(":/") != std::string::npos;
    });
    return named == snapshots.rend() ? "/source" : std::string(path_of_end(named->second.source));
  }

  static bool is_unexamined(const Version& file) {
    return file.has_content() && file.stamp.size > 0 && file.wholeness == Wholeness::unknown;
  }

  /// What lies in a folder that matches is a part of that.
  [[nodiscard]] bool matches(const Search& search, const Version& version) const {
    if (request_.takes_only_files) return version.is_file();
    return !version.path.empty() && search.glob->names(version) &&
           !search.glob->rules.covers(parent_of(version.path), true);
  }

  void find_links_and_series() {
    std::vector<std::pair<Search*, std::string>> matched_links;
    request_.for_each([&](const History&, const Version& version) {
      if (version.kind == Kind::link) links_.add(version);
      for (Search& search : searches_) {
        if (version.is_file() || !matches(search, version)) continue;
        if (version.kind == Kind::link) matched_links.emplace_back(&search, version.path);
        if (version.kind == Kind::folder) series_.try_emplace(series_of(version));
      }
    });
    for (const auto& [search, link] : matched_links) {
      const std::vector<std::string> way = links_.follow(link);
      if (way.empty()) continue;
      series_.try_emplace(series_of({way.back(), Kind::folder}));
      search->ways_by_target.emplace(way.back(), way);
    }
  }

  void see(const History& history, const Version& version) {
    while (!open_.empty() && !is_within(version.path, open_.back()->version.path)) open_.pop_back();
    if (version.kind == Kind::folder) {
      if (const auto series = series_.find(series_of(version)); series != series_.end())
        open_.push_back(&series->second.emplace_back(Folder{version}));
      return;
    }
    for (Folder* folder : open_) {
      if (version.is_retired() && !folder->version.is_retired()) continue;
      folder->contents.add(folder->version.path, version);
      if (is_unexamined(version))
        keep_among_best(folder->largest_unexamined, number_key(version.stamp.size) + version.path,
                        version);
    }
    if (!version.is_file()) return;
    const Version& file = stand_in_for(history, version);
    offer(version, file.time_of_content(),
          {{},
           is_unexamined(file) ? std::vector{file} : std::vector<Version>(),
           file.wholeness,
           file.stamp.size == 0});
  }

  void offer(const Version& version, Time time, Candidate candidate) {
    for (Search& search : searches_) {
      const auto* way = find_named(search.ways_by_target, version.path);
      const bool is_named = matches(search, version);
      if (!is_named && way == nullptr) continue;
      search.has_matched = true;
      if (candidate.wholeness == Wholeness::cut) continue;
      candidate.paths = is_named ? std::vector{version.path} : *way;
      keep_among_best(search.best,
                      (version.is_retired() ? '0' : '1') + recency_key(time, version.path),
                      candidate);
    }
  }

  void offer_whole_folders() {
    for (auto& [name, folders] : series_) {
      std::map<std::string, const Folder*> oldest_first;
      for (const Folder& folder : folders)
        oldest_first[recency_key(folder.contents.time(), folder.version.path)] = &folder;
      const FolderContents* predecessor = nullptr;
      for (const auto& [key, folder] : oldest_first) {
        Candidate candidate;
        if (!folder->contents.is_whole_after(predecessor)) candidate.wholeness = Wholeness::cut;
        for (const auto& [size, file] : folder->largest_unexamined)
          candidate.unexamined.push_back(file);
        offer(folder->version, folder->contents.time(), std::move(candidate));
        predecessor = &folder->contents;
      }
    }
  }

  [[nodiscard]] Result<const Candidate*> newest_whole(const Search& search) const {
    // Among checkpoints, an empty file is one that had only been opened.
    const bool is_among_checkpoints = std::ranges::any_of(
        search.best, [](const auto& other) { return other.second.wholeness == Wholeness::whole; });
    for (auto next = search.best.rbegin(); next != search.best.rend(); ++next) {
      const Candidate& candidate = next->second;
      if (candidate.is_empty && is_among_checkpoints) continue;
      STAGE_ASSIGN(const auto found, probe_stored(request_.store, candidate.unexamined, cancel_));
      if (std::ranges::count(found, Wholeness::cut) == 0) return &candidate;
    }
    return static_cast<const Candidate*>(nullptr);
  }

  const NewestRequest& request_;
  const Cancel& cancel_;
  std::vector<Search> searches_;
  Links links_{root_of_source(request_.store)};
  /// The folders that match, and the others of their series.
  ByName<std::deque<Folder>> series_;
  std::vector<Folder*> open_;
};

}  // namespace

Result<std::set<std::string, std::less<>>> find_newest(const NewestRequest& request,
                                                       Observer& observer, const Cancel& cancel) {
  return NewestFinder(request, cancel).find(observer);
}

Problem unmatched_glob(const Glob& glob) {
  return {Problem::What::failed,
          glob.typed,
          {ErrorKind::not_found, "nothing in the backup matches it",
           "quote a pattern, and give paths from the backup's top"}};
}

}  // namespace stage::backup
