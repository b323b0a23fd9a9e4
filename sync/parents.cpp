#include "sync/parents.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/modes.hpp"
#include "sync/whole_files.hpp"

namespace stage {

Status make_parents(Transport& place, const Resolved& target, const Cancel& cancel) {
  const std::string_view parent = parent_of(target.path);
  if (parent.size() <= target.ancestor.size()) return {};
  std::string path = target.ancestor;
  for (const std::string_view name : split(parent.substr(path.size()), '/')) {
    if (name.empty()) continue;
    path = join_path(path, name);
    const auto made = apply_one(place, {Change::Op::make_folder, path}, cancel);
    if (!made) return made.error().within("cannot make the folder " + printable(path));
    const auto shared_mode = static_cast<std::uint16_t>(made->entry.mode | 0070);
    if (is_shared_folder(target.ancestor_entry.mode) && shared_mode != made->entry.mode) {
      STAGE_TRY(
          apply_one(place, {Change::Op::set_metadata, path, made->entry, shared_mode}, cancel));
    }
  }
  return {};
}

}  // namespace stage
