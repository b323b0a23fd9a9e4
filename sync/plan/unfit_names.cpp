#include "sync/plan/unfit_names.hpp"

#include <unordered_map>

#include "base/text.hpp"

namespace stage {
namespace {

UnfitNames unfit_on(const DiskNames& disk, const Listing& source, const Listing& destination,
                    const std::function<bool(const Entry&)>& is_wanted) {
  UnfitNames unfit;
  std::unordered_map<std::string, const Entry*> holders;
  for (const Entry& entry : source) {
    if (find_entry(destination, entry.name) != nullptr || !is_wanted(entry)) continue;
    if (!disk.can_hold(entry.name)) {
      unfit.causes[entry.name] = {
          ErrorKind::failed, "the destination's disk cannot hold this name",
          "rename it, or use `stage backup` or --pack, which keep any name"};
      continue;
    }
    if (holders.empty()) {
      for (const Entry& there : destination) holders.emplace(disk.key_of(there.name), &there);
    }
    const auto [holder, is_free] = holders.emplace(disk.key_of(entry.name), &entry);
    if (is_free) continue;
    const std::string& other = holder->second->name;
    const bool is_renamed = find_entry(source, other) == nullptr;
    if (is_renamed) unfit.stand_ins.insert(other);
    unfit.causes[entry.name] = {
        ErrorKind::failed, "the destination's disk takes this name for " + printable(other),
        is_renamed ? "rename or remove that one there"
                   : "rename one of them, or use `stage backup` or --pack, which keep both"};
  }
  return unfit;
}

}  // namespace

Result<UnfitNames> find_unfit_names(const std::function<Result<DiskNames>()>& try_the_disk,
                                    const Listing& source, const Listing& destination,
                                    const std::function<bool(const Entry&)>& is_wanted) {
  if (unfit_on(DiskNames(), source, destination, is_wanted).causes.empty()) return UnfitNames{};
  STAGE_ASSIGN(const DiskNames disk, try_the_disk());
  return unfit_on(disk, source, destination, is_wanted);
}

}  // namespace stage
