#include "sync/restore/parts.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/formats/git.hpp"
#include "sync/formats/sqlite.hpp"

namespace stage::backup {
namespace {

std::optional<git::Part> git_part_at(const Excerpt& snapshot, std::string_view path) {
  return git::part_at(
      path, [&snapshot](const std::string& other) { return snapshot.paths.contains(other); });
}

bool has_a_file(const Excerpt& snapshot, std::string_view path) {
  const Version* newest = snapshot.newest(path);
  return newest != nullptr && newest->is_file();
}

/// The version that `path` had in the last snapshot that saw `other`.
const Version* version_beside(const Excerpt& snapshot, std::string_view path,
                              const Version& other) {
  const History* history = find_named(snapshot.paths, path);
  if (history == nullptr) return nullptr;
  const auto found = std::ranges::find_if(*history, [&other](const Version& version) {
    if (other.is_live()) return version.is_live();
    return version.first <= other.last && (version.is_live() || other.last <= version.last);
  });
  return found == history->end() ? nullptr : &*found;
}

class PartChooser {
public:
  PartChooser(const Store& store, const Excerpt& snapshot, Versions& chosen, Observer& observer,
              const Cancel& cancel)
      : store_(store), snapshot_(snapshot), chosen_(chosen), observer_(observer), cancel_(cancel) {}

  Result<Parts> choose() && {
    for (const auto& [path, history] : snapshot_.paths) {
      if (const auto part = git_part_at(snapshot_, path)) {
        take_git_part(path, *part);
      } else if (const auto database = sqlite::database_of(path);
                 database && history.back().is_file()) {
        STAGE_TRY(take_sqlite_part(history.back(), *database));
      }
    }
    return std::move(parts_);
  }

private:
  [[nodiscard]] const Version* chosen(std::string_view path) const {
    const auto found = chosen_.find(path);
    return found == chosen_.end() ? nullptr : found->second;
  }

  [[nodiscard]] std::optional<ArchivedItem> stored(const Version* version) const {
    if (version == nullptr || !version->has_content()) return std::nullopt;
    return archived(store_, *version, snapshot_.under_their_names.at(version->path));
  }

  /// "lab-journal" may be a diary. What cannot be read is taken for SQLite's.
  Result<bool> is_really_sqlite(const Version& journal, const Version& database) const {
    for (const auto& [version, fits] : {std::pair{&database, &sqlite::is_database},
                                        std::pair{&journal, &sqlite::would_be_replayed}}) {
      const auto file = stored(version);
      if (!file) return true;
      const auto start = read_stored(store_.place, *file, sqlite::kMagicSize, cancel_);
      if (ends_the_run(start)) return start.error();
      if (!start || fits(*start)) return true;
    }
    return false;
  }

  Status take_sqlite_part(const Version& part, std::string_view database) {
    const Version* owner = snapshot_.newest(database);
    if (chosen(part.path) == nullptr && chosen(database) == nullptr) return {};
    if (owner != nullptr && owner->kind == Kind::folder) return {};
    if (has_a_file(snapshot_, database) && part.path.ends_with(sqlite::kJournalSuffix)) {
      STAGE_ASSIGN(const bool is_sqlite, is_really_sqlite(part, *owner));
      if (!is_sqlite) return {};
    }
    // Its log may hold most of a database, so it comes along whether it was asked for or not.
    take_at_owners_moment(part.path, {std::string(database)});
    return {};
  }

  void take_git_part(const std::string& path, const git::Part& part) {
    const Version* version = chosen(path);
    if (version == nullptr) return;
    if (!part.loose_ref) {
      std::vector<std::string> core;
      core.reserve(git::kCoreFiles.size());
      for (const std::string_view name : git::kCoreFiles)
        core.push_back(join_path(part.repository, name));
      take_at_owners_moment(path, std::move(core));
    } else if (version->is_file()) {
      const std::string packed_refs = join_path(part.repository, git::kPackedRefs);
      parts_.loose_refs[path] = {std::string(*part.loose_ref), packed_refs,
                                 stored(version_beside(snapshot_, packed_refs, *version))};
    }
  }

  void take_at_owners_moment(const std::string& path, std::vector<std::string> owners) {
    const Version* asked = chosen(path);
    const Version* version = asked;
    // The owner's files may have vanished at different times, and the part must fit each.
    bool is_first = true;
    for (const std::string& owner : owners) {
      const Version* its_version = chosen(owner);
      if (its_version == nullptr) continue;
      const Version* fitting = version_beside(snapshot_, path, *its_version);
      version = std::exchange(is_first, false) || fitting == version ? fitting : nullptr;
    }
    const auto is_left_out = [this](const std::string& owner) {
      return snapshot_.paths.contains(owner) && chosen(owner) == nullptr;
    };
    if (version != nullptr && std::ranges::none_of(owners, is_left_out)) {
      chosen_[version->path] = version;
      parts_.owners[path] = std::move(owners);
    } else if (asked != nullptr) {
      leave_out(*asked, owners.front());
    }
  }

  void leave_out(const Version& part, const std::string& owner) {
    chosen_.erase(part.path);
    if (part.kind == Kind::folder) return;
    const std::uint32_t number = part.is_live() ? snapshot_.number : part.last;
    observer_.on_problem(
        {Problem::What::skipped,
         part.path,
         {ErrorKind::failed,
          "it comes back only together with " + printable(owner) + " as that was then",
          "restore both to a new folder with --at " + std::to_string(number)}});
  }

  const Store& store_;
  const Excerpt& snapshot_;
  Versions& chosen_;
  Observer& observer_;
  const Cancel& cancel_;
  Parts parts_;
};

}  // namespace

const Version* Excerpt::newest(std::string_view path) const {
  const History* history = find_named(paths, path);
  return history == nullptr ? nullptr : &history->back();
}

bool is_passing_part(const Excerpt& snapshot, std::string_view path) {
  if (const auto part = git_part_at(snapshot, path)) return !part->loose_ref;
  const auto database = sqlite::database_of(path);
  return database && has_a_file(snapshot, *database);
}

Result<Parts> choose_parts(const Store& store, const Excerpt& snapshot, Versions& chosen,
                           Observer& observer, const Cancel& cancel) {
  return PartChooser(store, snapshot, chosen, observer, cancel).choose();
}

}  // namespace stage::backup
