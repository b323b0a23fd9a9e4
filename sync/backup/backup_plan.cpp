#include "sync/backup/backup_plan.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::backup {
namespace {

constexpr std::size_t kPackAbove = 200;
constexpr std::size_t kMostLeftLoose = 60;

bool is_kept_plain(const IgnoreRules& rules, std::string_view path) {
  return !rules.empty() && rules.covers(path, false);
}

void choose_packed(std::deque<Upload>& uploads, const BackupOptions& options) {
  if (options.packing == Packing::never) return;
  std::map<std::string_view, std::vector<Upload*>> by_folder;
  std::size_t loose = 0;
  for (Upload& upload : uploads) {
    if (upload.entry->stamp.size >= kSmallFile || is_kept_plain(options.plain, upload.path))
      continue;
    by_folder[parent_of(upload.path)].push_back(&upload);
    ++loose;
  }
  const bool always = options.packing == Packing::always;
  if (!always && loose <= kPackAbove) return;
  std::vector<const std::vector<Upload*>*> folders;
  folders.reserve(by_folder.size());
  for (const auto& [folder, files] : by_folder) folders.push_back(&files);
  std::stable_sort(folders.begin(), folders.end(),
                   [](const auto* a, const auto* b) { return a->size() > b->size(); });
  for (const auto* files : folders) {
    if (!always && loose <= kMostLeftLoose) return;
    for (Upload* upload : *files) upload->packed = true;
    loose -= files->size();
  }
}

class Planner {
public:
  Planner(const Store& store, const Survey& survey, const Capabilities& source)
      : store_(store), manifest_(store.manifest), survey_(survey), source_(source) {}

  BackupPlan plan(const BackupOptions& options) && {
    for (const auto& [path, entry] : survey_.source.entries) plan_source(path, entry);
    choose_packed(plan_.uploads, options);
    for (Upload& upload : plan_.uploads) {
      uploads_.emplace(upload.path, &upload);
      upload.at_risk = options.is_at_risk && options.is_at_risk(upload.path, *upload.entry);
    }
    for (const auto& [path, entry] : survey_.plain.entries) plan_plain(path, entry);
    for (const auto& [path, history] : manifest_.paths) {
      const Version& newest = history.back();
      const Entry* now = find_named(survey_.source.entries, path);
      // A file's upload may fail, and until it lands the folder that it replaces must not count as
      // live.
      const bool other_kind = now != nullptr && now->kind != newest.kind;
      if (newest.is_live() &&
          (other_kind || survey_.source.confirms_absent(path, newest.kind == Kind::folder))) {
        plan_.vanished.push_back(path);
      }
    }
    return std::move(plan_);
  }

private:
  void plan_source(const std::string& path, const Entry& entry) {
    if (entry.kind == Kind::special) return plan_.special.push_back(path);
    Item item = Item::from(path, entry);
    if (!item.is_file()) {
      plan_.present.emplace_back(std::move(item), std::nullopt);
      return;
    }
    const Version* newest = manifest_.newest(path);
    const Digest* digest = find_named(survey_.source_digests, path);
    if (newest != nullptr && newest->has_stamp_of(entry, source_)) {
      digest = &newest->digest;
      // What another machine saw more exactly is worth keeping.
      item.stamp = newest->stamp;
    }
    if (digest != nullptr) item.digest = *digest;
    const Digest* plain = find_named(survey_.plain_digests, path);
    if (digest != nullptr && plain != nullptr && *plain == *digest) {
      current_plain_.insert(path);
      plan_.present.emplace_back(std::move(item),
                                 survey_.plain.entries.at(path).stamp.mtime.seconds);
    } else if (digest != nullptr &&
               (store_.has_packed(item) || (is_hidden(path) && store_.has_version(item)))) {
      plan_.present.emplace_back(std::move(item), std::nullopt);
    } else {
      Upload& upload = plan_.uploads.emplace_back(Upload{path, &entry});
      upload.replaces_a_version = newest != nullptr && newest->is_live();
      if (is_hidden(path) && digest != nullptr) upload.hidden_as = *digest;
    }
  }

  /// Whether the source has something there now that this plain entry cannot stay beside.
  [[nodiscard]] bool is_in_the_way(std::string_view path, const Entry& plain) const {
    if (const Entry* live = find_named(survey_.source.entries, path);
        live != nullptr && live->kind != Kind::special) {
      return plain.kind == Kind::folder ? live->kind != Kind::folder
                                        : !current_plain_.contains(path);
    }
    while (!path.empty()) {
      path = parent_of(path);
      if (const Entry* above = find_named(survey_.source.entries, path)) {
        return above->kind == Kind::file || above->kind == Kind::link;
      }
    }
    return false;
  }

  void plan_plain(const std::string& path, const Entry& entry) {
    if (!is_in_the_way(path, entry)) return;
    if (entry.kind == Kind::folder) {
      plan_.folders_to_remove.insert(path);
      return;
    }
    Displacement displacement{path, entry};
    const Digest* digest = find_named(survey_.plain_digests, path);
    if (digest != nullptr && manifest_.has({.path = path, .digest = *digest}))
      displacement.digest = *digest;
    const auto upload = uploads_.find(path);
    if (displacement.digest && upload != uploads_.end() && !upload->second->packed)
      displacement.successor = upload->second;
    plan_.displacements.push_back(std::move(displacement));
  }

  const Store& store_;
  const Manifest& manifest_;
  const Survey& survey_;
  const Capabilities& source_;
  BackupPlan plan_;
  std::set<std::string_view> current_plain_;
  std::map<std::string_view, Upload*> uploads_;
};

}  // namespace

Demand BackupPlan::demand() const {
  Demand demand;
  for (const Upload& upload : uploads) {
    demand.files += upload.packed ? 0 : 1;
    demand.bytes += upload.entry->stamp.size;
  }
  return demand;
}

void keep_only_at_risk(Tree& source, const BackupOptions& options) {
  std::erase_if(source.entries, [&](const auto& named) {
    if (named.second.kind != Kind::file || options.is_at_risk(named.first, named.second))
      return false;
    source.unexamined.insert(named.first);
    return true;
  });
}

bool is_hidden(std::string_view path) { return is_within(path, kOwnFolder); }

std::vector<std::string> files_to_hash(const Store& store, const Survey& survey,
                                       const Capabilities& source) {
  std::vector<std::string> paths;
  // A file that was renamed or copied has the size of a stored one, and mostly its time too.
  std::set<std::pair<std::uint64_t, std::int64_t>> stored;
  const auto looks_of = [&](const Stamp& stamp) {
    return std::pair(stamp.size,
                     source.local && stamp.size >= kSmallFile ? 0 : stamp.mtime.seconds);
  };
  const auto may_be_stored = [&](const Stamp& stamp) {
    if (stored.empty()) {
      for (const auto& [path, history] : store.manifest.paths)
        stored.insert(looks_of(history.back().stamp));
    }
    return stored.contains(looks_of(stamp));
  };
  for (const auto& [path, entry] : survey.source.entries) {
    const Version* newest = store.manifest.newest(path);
    if (entry.kind != Kind::file || survey.source_digests.contains(path) ||
        (newest != nullptr && newest->has_stamp_of(entry, source)))
      continue;
    const Entry* plain = find_named(survey.plain.entries, path);
    const bool as_large_as_newest =
        newest != nullptr && newest->is_file() && newest->stamp.size == entry.stamp.size;
    const bool may_be_a_copy = plain != nullptr && plain->stamp.size == entry.stamp.size &&
                               store.manifest.holder(path, *plain) == nullptr;
    // Over the network, reading a large file to see whether it changed costs as much as sending it.
    const bool worth_reading = source.local || entry.stamp.size < kSmallFile;
    if (is_hidden(path) || may_be_a_copy || (as_large_as_newest && worth_reading) ||
        (may_be_stored(entry.stamp) &&
         (source.local || (newest == nullptr && !store.place.capabilities().local))))
      paths.push_back(path);
  }
  return paths;
}

Status refuse_writing_into_another_backup(const Store& store, const Survey& survey) {
  for (const auto& [folder, scope] : survey.plain.listed) {
    const std::string snapshots = join_path(folder, kSnapshots);
    if (folder.empty() || !survey.plain.entries.contains(snapshots) ||
        !survey.source.entries.contains(folder) || survey.source.entries.contains(snapshots) ||
        store.manifest.paths.contains(snapshots))
      continue;
    return Error{
        ErrorKind::guard,
        printable(store.at(folder)) + " is another backup, which this one would write into",
        "give each backup a folder of its own"};
  }
  return {};
}

BackupPlan plan_backup(const Store& store, const Survey& survey, const Capabilities& source,
                       const BackupOptions& options) {
  return Planner(store, survey, source).plan(options);
}

}  // namespace stage::backup
