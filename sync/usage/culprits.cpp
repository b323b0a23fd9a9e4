#include "sync/usage/culprits.hpp"

#include <algorithm>
#include <set>

#include "base/units.hpp"

namespace stage {
namespace {

constexpr std::size_t kRowsOnAScreen = 14;
constexpr double kLeastShareShown = 0.01;
constexpr double kLeastShareHelping = 0.05;
constexpr std::uint64_t kFilesWorthPacking = 1000;

class CulpritFinder {
public:
  CulpritFinder(const Usage& usage, Heavy by) : root_(usage.root()), by_(by) {}

  void choose_down_to(const Weight& folder, std::size_t depth) {
    for (const Weight* child : folder.children) {
      if (!child->is_folder || depth == 0) continue;
      chosen_.insert(child);
      choose_down_to(*child, depth - 1);
    }
  }

  void choose_a_screenful() {
    std::multimap<double, const Weight*, std::greater<>> waiting;
    const auto offer_children = [&](const Weight& folder) {
      if (folder.is_a_backup) return;
      for (const Weight* child : folder.children) {
        if (&folder == &root_ || (share(*child) >= kLeastShareShown &&
                                  (folder.remakeable == nullptr || leads_to_remakeable(*child))))
          waiting.emplace(share(*child), child);
      }
    };
    for (offer_children(root_); !waiting.empty() && chosen_.size() < kRowsOnAScreen;) {
      const Weight* next = waiting.extract(waiting.begin()).mapped();
      if (!next->is_folder && share(*next) < kLeastShareShown) continue;
      next = &end_of_chain(*next);
      chosen_.insert(next);
      offer_children(*next);
    }
  }

  std::vector<Culprit> as_a_tree() {
    for (const Weight* weight : chosen_) {
      const Weight* above = weight->parent;
      while (above != &root_ && !chosen_.contains(above)) above = above->parent;
      below_[above].push_back(weight);
    }
    std::vector<Culprit> rows;
    add_rows(root_, 0, rows);
    return rows;
  }

private:
  [[nodiscard]] double share(const Weight& weight) const {
    return share_of(weight.all, root_.all, by_);
  }

  [[nodiscard]] bool leads_to_remakeable(const Weight& weight) const {
    const auto leads_on = [this](const Weight* child) { return leads_to_remakeable(*child); };
    return share(weight) >= kLeastShareHelping &&
           (weight.remakeable != nullptr || std::ranges::any_of(weight.children, leads_on));
  }

  /// A folder that is little more than one of its children needs no row of its own.
  [[nodiscard]] const Weight& end_of_chain(const Weight& weight) const {
    for (const Weight* child : weight.children) {
      const Amount rest{weight.all.bytes - child->all.bytes, weight.all.files - child->all.files};
      if (weight.remakeable == nullptr && !weight.is_a_backup &&
          share_of(rest, root_.all, by_) < kLeastShareShown &&
          share_of(rest, weight.all, by_) < kLeastShareHelping)
        return end_of_chain(*child);
    }
    return weight;
  }

  void add_rows(const Weight& folder, std::size_t depth, std::vector<Culprit>& rows) {
    std::vector<const Weight*>& children = below_[&folder];
    std::ranges::sort(children, {}, [this](const Weight* child) {
      return std::pair(-share(*child), std::string_view(child->path));
    });
    for (const Weight* child : children) {
      rows.push_back({child, &folder, depth});
      add_rows(*child, depth + 1, rows);
    }
  }

  const Weight& root_;
  const Heavy by_;
  std::set<const Weight*> chosen_;
  std::map<const Weight*, std::vector<const Weight*>> below_;
};

bool lies_in_remakeable(const Weight& folder) {
  return folder.parent != nullptr &&
         (folder.parent->remakeable != nullptr || lies_in_remakeable(*folder.parent));
}

}  // namespace

double share_of(const Amount& part, const Amount& whole, Heavy by) {
  const auto ratio = [](std::uint64_t some, std::uint64_t all) {
    return all == 0 ? 0 : static_cast<double>(some) / static_cast<double>(all);
  };
  return std::max(by == Heavy::files ? 0 : ratio(part.bytes, whole.bytes),
                  by == Heavy::bytes ? 0 : ratio(part.files, whole.files));
}

std::vector<Culprit> find_culprits(const Usage& usage, Heavy by, std::optional<std::size_t> depth) {
  CulpritFinder finder(usage, by);
  depth ? finder.choose_down_to(usage.root(), *depth) : finder.choose_a_screenful();
  return finder.as_a_tree();
}

std::map<std::string, Amount> remakeable_in(const Usage& usage) {
  std::map<std::string, Amount> kinds;
  for (const Weight& folder : usage.folders()) {
    if (folder.remakeable != nullptr && !lies_in_remakeable(folder))
      kinds[folder.remakeable->what] += folder.all;
  }
  return kinds;
}

std::optional<Remedy> best_remedy(const Usage& usage, Heavy by, std::int64_t in_use_since) {
  const Amount& whole = usage.root().all;
  std::optional<Remedy> best;
  double most = 0;
  const auto consider = [&](Remedy::What what, const Weight& folder, double share, double bias) {
    // Of two with the same weight, the inner one comes later, and takes less else along.
    if (share < kLeastShareHelping || share * bias < most) return;
    most = share * bias;
    best = {what, &folder};
  };
  for (const Weight& folder : usage.folders()) {
    if (folder.touches_a_backup ||
        (folder.all.bytes < kMiB && folder.all.files < kFilesWorthPacking))
      continue;
    const double share = share_of(folder.all, whole, by);
    const bool is_many = by != Heavy::bytes && folder.all.files >= kFilesWorthPacking;
    const double share_of_files = is_many ? share_of(folder.all, whole, Heavy::files) : 0;
    // An environment may hold what its owner added by hand, so it is only ever packed.
    if (folder.remakeable != nullptr && folder.remakeable->is_a_cache) {
      consider(Remedy::What::remove, folder, share, 1);
    } else if (folder.remakeable != nullptr) {
      consider(Remedy::What::pack, folder, share_of_files, 0.8);
    }
    if (folder.parent == nullptr || folder.newest >= in_use_since || folder.remakeable != nullptr ||
        lies_in_remakeable(folder))
      continue;
    if (folder.of(Share::saved).files == folder.all.files)
      consider(Remedy::What::remove_saved, folder, share, 0.7);
    consider(Remedy::What::pack, folder, share_of_files, 0.5);
  }
  return best;
}

}  // namespace stage
