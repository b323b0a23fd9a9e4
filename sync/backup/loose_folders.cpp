#include "sync/backup/loose_folders.hpp"

#include "base/paths.hpp"

namespace stage::backup {

LooseFolders choose_loose_folders(Cursor<PathFacts> paths, const PlanRules& rules) {
  constexpr std::uint64_t kPackAbove = 200;
  constexpr std::uint64_t kMostLeftLoose = 60;
  if (rules.options.packing != Packing::automatic) return {rules.options.packing == Packing::never};

  using Counted = std::pair<std::uint64_t, std::string>;
  std::vector<Counted> open_folders;
  std::set<Counted> emptiest;
  std::uint64_t loose = 0;
  std::uint64_t total = 0;
  const auto close_folder = [&] {
    loose += open_folders.back().first;
    emptiest.insert(std::move(open_folders.back()));
    open_folders.pop_back();
    while (loose > kMostLeftLoose)
      loose -= emptiest.extract(std::prev(emptiest.end())).value().first;
  };
  for (const PathFacts& facts : paths) {
    if (plan_path(facts, rules).send != PathPlan::Send::packable) continue;
    const std::string_view folder = parent_of(facts.path);
    while (!open_folders.empty() && !is_within(folder, open_folders.back().second)) close_folder();
    if (open_folders.empty() || open_folders.back().second != folder)
      open_folders.emplace_back(0, folder);
    ++open_folders.back().first;
    ++total;
  }
  while (!open_folders.empty()) close_folder();
  LooseFolders chosen{total <= kPackAbove};
  for (const auto& [count, folder] : emptiest) chosen.some.insert(folder);
  return chosen;
}

}  // namespace stage::backup
