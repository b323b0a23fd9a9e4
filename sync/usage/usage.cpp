#include "sync/usage/usage.hpp"

#include <set>

#include "base/paths.hpp"
#include "base/units.hpp"

namespace stage {
namespace {

constexpr std::size_t kLargestFilesKept = 20;

void add_weight(const Weight& part, Weight& whole) {
  whole.all += part.all;
  whole.folders += part.folders + (part.is_folder ? 1 : 0);
  whole.touches_a_backup |= part.touches_a_backup || part.is_a_backup;
  whole.newest = std::max(whole.newest, part.newest);
  for (std::size_t i = 0; i < part.shares.size(); ++i) whole.shares.at(i) += part.shares.at(i);
}

bool is_all_environment(const Weight& folder) {
  Amount own{0, 1};  // Its sign.
  for (const Weight* child : folder.children) {
    if (lists::is_part_of_an_environment(name_of(child->path))) own += child->all;
  }
  return 10 * own.bytes + kKiB >= 9 * folder.all.bytes && 10 * own.files >= 9 * folder.all.files;
}

}  // namespace

Weight& Usage::folder(std::string_view path) {
  if (latest_ != nullptr && latest_->path == path) return *latest_;
  if (const auto found = by_path_.find(path); found != by_path_.end())
    return *(latest_ = found->second);
  Weight* const parent = path.empty() ? nullptr : &folder(parent_of(path));
  Weight& made = folders_.emplace_back(Weight{.path = std::string(path), .parent = parent});
  by_path_.emplace(made.path, &made);
  if (parent != nullptr) parent->children.push_back(&made);
  return made;
}

void Usage::add_file(const Weight& file) {
  Weight& parent = folder(parent_of(file.path));
  add_weight(file, parent);
  if (largest_.size() == kLargestFilesKept && file.all.bytes <= largest_.begin()->first) return;
  largest_.emplace(file.all.bytes, file)->second.parent = &parent;
  if (largest_.size() > kLargestFilesKept) largest_.erase(largest_.begin());
}

void Usage::finish() {
  for (auto next = folders_.rbegin(); next->parent != nullptr; ++next)
    add_weight(*next, *next->parent);
  std::set<const Weight*> in_backups;
  for (Weight& next : folders_) {
    if (next.is_a_backup || in_backups.contains(next.parent)) {
      in_backups.insert(&next);
      next.touches_a_backup = true;
    }
    if (next.touches_a_backup ||
        (next.remakeable != nullptr && next.remakeable->is_inside && !is_all_environment(next)))
      next.remakeable = nullptr;
  }
  for (const auto& [bytes, file] : largest_) file.parent->children.push_back(&file);
}

}  // namespace stage
