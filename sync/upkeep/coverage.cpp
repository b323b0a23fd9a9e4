#include "sync/upkeep/coverage.hpp"

#include "base/paths.hpp"
#include "sync/store/locate.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {

Status drop_covered(ByName<Entry>& files, Transport& source, const std::string& root,
                    const Reading& backup) {
  struct Doubt {
    std::string path;
    std::set<Digest> of_its_size;
    std::optional<Digest> digest;
  };
  const Store& store = backup.store;
  const Capabilities seen_by = source.capabilities();
  std::deque<Doubt> doubts;
  Hashing hashing;
  const auto look_at = [&](const PathInBackup& saved) {
    Doubt doubt{saved.history[0].path};
    const Entry& file = files.at(doubt.path);
    for (const Version& version : saved.history) {
      if (version.stamp.size != file.stamp.size || !is_stored(store, version, saved.copy_digest))
        continue;
      if (version.has_stamp_of(file, seen_by)) {
        files.erase(doubt.path);
        return;
      }
      doubt.of_its_size.insert(version.digest);
    }
    if (!seen_by.local || doubt.of_its_size.empty()) return;
    Doubt& kept = doubts.emplace_back(std::move(doubt));
    hashing.add({join_path(root, kept.path), file}, kept.digest);
  };
  STAGE_ASSIGN(const Tree plain, store.scan_plain(backup.ends.observer, backup.ends.cancel));
  const auto is_asked_about = [&files](const History& history) {
    return files.contains(history[0].path);
  };
  STAGE_TRY(for_each_path(store, plain, is_asked_about, look_at, backup.ends));
  STAGE_TRY(hashing.run(source, backup.ends));
  for (const Doubt& doubt : doubts) {
    if (doubt.digest && doubt.of_its_size.contains(*doubt.digest)) files.erase(doubt.path);
  }
  return {};
}

}  // namespace stage::backup
