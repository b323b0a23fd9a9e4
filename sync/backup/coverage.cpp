#include "sync/backup/coverage.hpp"

#include "sync/backup/plain_files.hpp"

namespace stage::backup {

Status drop_covered(ByName<Entry>& files, Transport& source, const std::string& root,
                    const Store& store, Observer& observer, const Cancel& cancel) {
  STAGE_ASSIGN(const Tree plain, store.scan_plain(observer, cancel));
  const auto has_stored = [&](const std::string& path,
                              const std::function<bool(const Version&)>& fits) {
    const History* history = find_named(store.manifest.paths, path);
    const Entry* copy = find_named(plain.entries, path);
    const Version* holder = copy == nullptr ? nullptr : store.manifest.holder(path, *copy);
    return history != nullptr &&
           std::any_of(history->begin(), history->end(), [&](const Version& version) {
             return fits(version) && (!version.is_file() || store.has_version(version) ||
                                      store.has_packed(version) ||
                                      (holder != nullptr && holder->digest == version.digest &&
                                       !store.is_noted_damaged(path, version.digest)));
           });
  };
  std::vector<std::string> doubtful;
  std::erase_if(files, [&](const auto& named) {
    const Entry& file = named.second;
    const auto by_stamp = [&](const Version& version) {
      return file.kind == Kind::link ? version.kind == Kind::link && version.target == file.target
                                     : version.has_stamp_of(file, source.capabilities());
    };
    if (has_stored(named.first, by_stamp)) return true;
    const auto by_size = [&](const Version& version) {
      return version.is_file() && version.stamp.size == file.stamp.size;
    };
    if (source.capabilities().local && file.kind == Kind::file && has_stored(named.first, by_size))
      doubtful.push_back(named.first);
    return false;
  });

  Throttle unlimited(0);
  Tree tree{std::move(files)};
  const auto digests = hash_files(source, root, tree, doubtful, false,
                                  {source, source, observer, unlimited, cancel});
  files = std::move(tree.entries);
  STAGE_TRY(digests);
  for (const auto& hashed : *digests) {
    if (has_stored(hashed.first,
                   [&](const Version& version) { return version.digest == hashed.second; }))
      files.erase(hashed.first);
  }
  return {};
}

}  // namespace stage::backup
