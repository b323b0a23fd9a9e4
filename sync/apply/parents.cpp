#include "sync/apply/parents.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/plan/modes.hpp"

namespace stage {

bool lies_in_project(const Resolved& folder) {
  return is_shared_folder(folder.entry ? folder.entry->mode : folder.ancestor_entry.mode);
}

std::optional<Change> opening_to_group(const std::string& path, const Entry& folder) {
  const auto mode = static_cast<std::uint16_t>(folder.mode | 0070);
  if (mode == folder.mode) return std::nullopt;
  return Change::set_metadata(path, folder, mode);
}

Result<Entry> make_folder(Transport& place, const std::string& path, bool shared,
                          const Cancel& cancel, std::uint16_t mode) {
  Change making = Change::make_folder(path);
  making.mode = mode;
  making.exclusive = true;
  auto made = apply_one(place, making, cancel);
  if (const auto opening = made && shared ? opening_to_group(path, made->entry) : std::nullopt)
    made = apply_one(place, *opening, cancel);
  if (!made) return made.error().within("cannot make the folder " + printable(path));
  return made->entry;
}

Status make_parents(Transport& place, const Resolved& target, const Cancel& cancel) {
  const std::string_view parent = parent_of(target.path);
  if (parent.size() <= target.ancestor.size()) return {};
  std::string path = target.ancestor;
  for (const std::string_view name : split(parent.substr(path.size()), '/')) {
    if (name.empty()) continue;
    path = join_path(path, name);
    STAGE_TRY(make_folder(place, path, is_shared_folder(target.ancestor_entry.mode), cancel));
  }
  return {};
}

}  // namespace stage
