#include "sync/store/version1.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/formats/git.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/store/locate.hpp"
#include "sync/store/members.hpp"
#include "sync/store/old_wholeness.hpp"

namespace stage::backup {
namespace {

struct OldManifest {
  Snapshot snapshot;
  /// In the order of their paths' bytes.
  Spool<Version> versions;

  bool take_row(const Row& row) {
    if (row[0] == "run") {
      const std::string number = std::to_string(snapshot.number);
      Row widened = row;
      widened.insert(widened.begin() + 1, number);
      widened.emplace_back();
      const auto parsed = Snapshot::parse(widened);
      if (parsed) snapshot = *parsed;
      return parsed.has_value();
    }
    auto item = row.size() == kItemFields + 4 ? parse_item(row) : std::nullopt;
    if (!item) return false;
    const auto first = parse_integer<std::uint32_t>(row[8]);
    const auto last = row[7] == "live" ? Version::kStillLive : parse_integer<std::uint32_t>(row[9]);
    const auto gone_at =
        row[7].starts_with("gone:") ? parse_integer<std::int64_t>(row[7].substr(5)) : std::nullopt;
    if (!first || !last || (!gone_at && !is_among(row[7], "live replaced"))) return false;
    Stored stored{item->is_file() ? Stored::In::versions : Stored::In::nothing};
    if (const auto copy_time = parse_integer<std::int64_t>(row[10]); copy_time && item->is_file())
      stored = {.in = Stored::In::own_name, .copy_time = *copy_time};
    versions.add({std::move(*item), *first, *last, stored, gone_at});
    return true;
  }
};

bool is_same_content(const Item& a, const Item& b) {
  return a.kind == b.kind && a.digest == b.digest;
}

/// A path's history, from the stretches for which the manifests show it unchanged, and the versions
/// that the newest one keeps. Those had changed in place where only a mode or time did.
History reconcile(History seen, const History& kept) {
  for (Version& stretch : seen) {
    const auto is_it = [&stretch](const Version& other) { return is_same_content(other, stretch); };
    const auto owner = std::find_if(kept.rbegin(), kept.rend(), is_it);
    if (stretch.is_file())
      stretch.stored = owner == kept.rend() ? Stored{Stored::In::dropped} : owner->stored;
  }
  History history = std::move(seen);
  for (const Version& version : kept) {
    // Replaced within one snapshot, and so in none.
    if (version.last < version.first) continue;
    const auto overlaps = [&version](const Version& other) {
      return other.first <= version.last && version.first <= other.last;
    };
    const auto latest = std::find_if(history.rbegin(), history.rend(), overlaps);
    const bool was_seen = latest != history.rend() && is_same_content(*latest, version);
    Version row = version;
    // One that came back kept its first number, though others had the name meanwhile.
    if (latest != history.rend()) row.first = was_seen ? latest->first : latest->last + 1;
    if (was_seen) {
      std::tie(latest->last, latest->gone_at) = std::pair(row.last, row.gone_at);
    } else if (row.first <= row.last) {
      history.insert(std::ranges::upper_bound(history, row.first, {}, &Version::first), row);
    }
  }
  return history;
}

/// Version 1 did not note why a name went. That it was withdrawn shows by the names that live on.
class PassingParts {
public:
  explicit PassingParts(const Spool<Version>& newest) {
    std::set<std::string, std::less<>> databases;
    for (const Version& version : newest.read()) {
      // A "-journal" may be a diary.
      const auto database = sqlite::database_of(version.path);
      if (database && !version.path.ends_with(sqlite::kJournalSuffix)) databases.emplace(*database);
    }
    for (const Version& version : newest.read()) {
      if (version.is_live() && (databases.contains(version.path) || git::is_landmark(version.path)))
        living_.insert(version.path);
    }
  }

  [[nodiscard]] bool contains(const std::string& path) const {
    const auto lives = [this](const std::string& other) { return living_.contains(other); };
    if (const auto database = sqlite::database_of(path)) return lives(std::string(*database));
    const auto part = git::part_at(path, lives);
    return part && !part->loose_ref && lives(join_path(part->repository, "HEAD"));
  }

private:
  std::set<std::string> living_;
};

class OldReader {
public:
  OldReader(Store& store, const Cancel& cancel) : store_(store), cancel_(cancel) {}

  Status read(std::uint32_t newest, Depth depth) {
    const auto& all = store_.inventory.manifests;
    std::optional<OldManifest> head;
    for (auto next = std::make_reverse_iterator(all.upper_bound(newest)); next != all.rend();
         ++next) {
      STAGE_ASSIGN(const auto manifest, read_one(next->first, next->second, !head));
      if (!manifest) continue;
      if (!head) head = manifest;
      add_older(*manifest);
      if (depth == Depth::newest_snapshot) break;
    }
    if (!head) return {};
    for (const Version& stretch : open_.read()) add(stretch, false);
    for (const Version& version : head->versions.read()) add(version, true);
    STAGE_TRY(find_packed());
    store_.catalog.add(reconciled(PassingParts(head->versions)), std::move(annals_));
    return examine_old_versions(store_, cancel_);
  }

private:
  struct Sighting {
    Version version;
    bool is_kept = false;

    auto fields() { return std::tie(version, is_kept); }
  };

  /// In its latest revision that can be read.
  Result<std::optional<OldManifest>> read_one(std::uint32_t number, const ByName<Entry>& files,
                                              bool is_newest) {
    std::vector<std::string> paths;
    for (const auto& [path, entry] : files) paths.push_back(path);
    std::ranges::sort(paths, std::greater(),
                      [](const std::string& path) { return std::pair(path.size(), path); });
    for (const std::string& path : paths) {
      OldManifest manifest{{number}};
      std::vector<TableFile> table{{store_.at(path), files.at(path), [&manifest](const Row& row) {
                                      return manifest.take_row(row);
                                    }}};
      STAGE_TRY(read_tables(store_.place, {kManifestFormat.kind, 1}, table, cancel_));
      const Status& outcome = table[0].outcome;
      if (outcome) {
        const Snapshot& snapshot = annals_.snapshots[number] = manifest.snapshot;
        annals_.lineage[number] = Digest::of(snapshot.row()).low;
        return {std::move(manifest)};
      }
      if (!outcome.is(ErrorKind::damaged))
        return outcome.error().within("cannot read " + printable(store_.at(path)));
      if (is_newest) store_.losses.emplace(number, unusable_manifest(path, outcome.error()));
    }
    if (!is_newest)
      annals_.snapshots[number] = {.number = number, .state = Snapshot::State::damaged};
    return {std::nullopt};
  }

  /// Lengthens the stretches that this manifest shares with the one after it, and ends the others.
  void add_older(const OldManifest& manifest) {
    const std::uint32_t number = manifest.snapshot.number;
    Cursor<Version> later = std::exchange(open_, {}).read();
    for (Version& version : manifest.versions.read()) {
      if (!version.is_live()) continue;
      for (; later.front() != nullptr && later.front()->path < version.path; later.pop())
        add(*later.front(), false);
      const Version* next = later.front();
      const bool goes_on = next != nullptr && next->path == version.path &&
                           is_same_content(*next, version) && next->mode == version.mode &&
                           next->target == version.target &&
                           same_time(next->stamp.mtime, version.stamp.mtime);
      version.last = number;
      if (goes_on) {
        version = *next;
        later.pop();
      }
      version.first = number;
      open_.add(version);
    }
    for (const Version& ended : later) add(ended, false);
  }

  void add(const Version& version, bool is_kept) {
    sightings_.add(version.key(), {version, is_kept});
  }

  /// A member that is in doubt counts only if the content has no other.
  Status find_packed() {
    const auto take = [this](PackId id, const Pack& pack) {
      for (const Member& member : pack.members) {
        const Version version{member, 0, 0, Stored::packed(id, member.offset)};
        (is_stored(store_, version, std::nullopt) ? sound_ : doubtful_)
            .add(member, id, member.offset);
      }
      return Status{};
    };
    return for_each_pack(
        store_, [](PackId) { return true; }, take, cancel_);
  }

  void settle_place(Version& version, bool has_its_name) {
    if (!version.has_content()) return;
    const bool was_plain = version.stored.in == Stored::In::own_name;
    if (was_plain && (has_its_name || is_in_versions(store_, version.digest, version.stamp.size)))
      return;
    auto packed = sound_.find(version);
    if (!packed && !was_plain) packed = doubtful_.find(version);
    version.stored = packed.value_or(version.stored);
  }

  Spool<Version> reconciled(const PassingParts& passing_parts) {
    Spool<Version> rows;
    Cursor<Sighting> sightings = sightings_.finish().read();
    while (sightings.front() != nullptr) {
      const std::string path = sightings.front()->version.path;
      History seen;
      History kept;
      for (; sightings.front() != nullptr && sightings.front()->version.path == path;
           sightings.pop())
        (sightings.front()->is_kept ? kept : seen).push_back(sightings.front()->version);
      // A path that the newest manifest lacks was forgotten.
      if (kept.empty()) continue;
      std::ranges::stable_sort(kept, {}, &Version::last);
      History history = reconcile(std::move(seen), kept);
      for (Version& version : history) {
        settle_place(version, is_same_content(version, history.back()));
        if (version.gone_at && passing_parts.contains(path)) version.fate = Fate::withdrawn;
        rows.add(version);
      }
    }
    return rows;
  }

  Store& store_;
  const Cancel& cancel_;
  Annals annals_;
  /// The stretches that reach back to the oldest manifest read so far.
  Spool<Version> open_;
  Sorter<Sighting> sightings_;
  PackedContent sound_;
  PackedContent doubtful_;
};

}  // namespace

bool has_revisions(const ByName<Entry>& manifest_files) {
  return std::ranges::any_of(manifest_files,
                             [](const auto& file) { return contains(name_of(file.first), "r"); });
}

Status read_version_1(Store& store, std::uint32_t newest, Depth depth, const Cancel& cancel) {
  return OldReader(store, cancel).read(newest, depth);
}

}  // namespace stage::backup
