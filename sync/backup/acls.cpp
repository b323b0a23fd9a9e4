#include "sync/backup/acls.hpp"

#include "base/paths.hpp"
#include "sync/plan/modes.hpp"

namespace stage::backup {

void leave_out_acl_masks(Tree& source, const std::string& root, const Manifest& saved,
                         const Endpoints& ends) {
  std::vector<Entry*> files;
  std::vector<std::string> paths;
  const bool asking_is_cheap = ends.source.capabilities().local;
  for (auto& [path, entry] : source.entries) {
    if (entry.kind == Kind::link || !favours_the_group(entry.mode)) continue;
    const Version* newest = saved.newest(path);
    if (!asking_is_cheap && newest != nullptr && newest->mode == entry.mode) continue;
    files.push_back(&entry);
    paths.push_back(join_path(root, path));
  }
  if (files.empty()) return;
  const std::vector<std::uint16_t> masks = ends.source.acl_masks(paths, ends.cancel);
  for (std::size_t i = 0; i < files.size(); ++i)
    files[i]->mode &= static_cast<std::uint16_t>(~masks[i]);
}

}  // namespace stage::backup
