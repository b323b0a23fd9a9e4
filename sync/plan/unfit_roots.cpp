#include "sync/plan/unfit_roots.hpp"

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "sync/plan/unfit_names.hpp"
#include "sync/scan/walk.hpp"

namespace stage {
namespace {

class RootExaminer {
public:
  RootExaminer(Transport& destination, const Cancel& cancel)
      : destination_(destination), cancel_(cancel) {}

  void add(const Mapping& mapping, bool was_copied_before) {
    const std::string_view name = name_of(mapping.destination.path);
    // A folder that the user has named anew means whatever the disk takes that name for.
    if (mapping.source.entry->kind == Kind::folder && mapping.label.empty() &&
        name != name_of(mapping.source.path))
      return;
    Arrivals& arrivals = by_folder_[std::string(parent_of(mapping.destination.path))];
    arrivals.by_name.emplace(name, &mapping);
    arrivals.may_meet_a_namesake |= mapping.destination.entry && !was_copied_before;
  }

  [[nodiscard]] Result<UnfitRoots> examine() const {
    UnfitRoots roots;
    if (!destination_.capabilities().is_a_disk) return roots;
    for (const auto& [folder, arrivals] : by_folder_) {
      STAGE_ASSIGN(const UnfitNames unfit, unfit_among(arrivals, folder));
      for (const auto& [name, cause] : unfit.causes)
        roots.emplace(arrivals.by_name.at(name), cause);
    }
    return roots;
  }

private:
  /// The sources that land in one folder.
  struct Arrivals {
    ByName<const Mapping*> by_name;
    /// A disk that ignores case may have answered for another name than was asked for.
    bool may_meet_a_namesake = false;
  };

  [[nodiscard]] Result<UnfitNames> unfit_among(const Arrivals& arrivals,
                                               const std::string& folder) const {
    Listing there;
    if (arrivals.may_meet_a_namesake) {
      STAGE_ASSIGN(auto listed, list_folder(destination_, folder, cancel_));
      if (listed) there = std::move(*listed);
    }
    Listing names;
    for (const auto& [name, mapping] : arrivals.by_name) {
      names.push_back({.name = name});
      if (mapping->destination.entry && !arrivals.may_meet_a_namesake)
        there.push_back(names.back());
    }
    const std::string& nearest = arrivals.by_name.begin()->second->destination.ancestor;
    const auto try_the_disk = [&] {
      return DiskNames::of(destination_, nearest, writer_id(nearest), cancel_);
    };
    return find_unfit_names(try_the_disk, names, there, [](const Entry&) { return true; });
  }

  Transport& destination_;
  const Cancel& cancel_;
  ByName<Arrivals> by_folder_;
};

}  // namespace

Result<UnfitRoots> find_unfit_roots(const Run& run) {
  if (!run.applies() && !run.options.move) return UnfitRoots{};
  RootExaminer examiner(run.ends.destination, run.ends.cancel);
  for (const Pair& pair : run.pairs) {
    for (const Mapping* mapping : pair.mappings) {
      const std::string path = path_below(pair.source_root, mapping->source.path);
      examiner.add(*mapping, pair.ledger->find(path) != nullptr);
    }
  }
  return examiner.examine();
}

Result<UnfitRoots> find_unfit_roots(Transport& destination, const std::vector<Mapping>& mappings,
                                    const Cancel& cancel) {
  RootExaminer examiner(destination, cancel);
  for (const Mapping& mapping : mappings) examiner.add(mapping, /*was_copied_before=*/false);
  return examiner.examine();
}

}  // namespace stage
