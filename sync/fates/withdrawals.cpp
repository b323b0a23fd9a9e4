#include "sync/fates/withdrawals.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/store/locate.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kReflogs = "logs/";

Digest object_key(std::string_view repository, std::string_view id) {
  return Digest::of(std::string(repository).append(id));
}

bool may_be_a_part_of_git(std::string_view path) {
  return name_of(path) == git::kShallow ||
         git::part_at(path, [](const std::string&) { return true; });
}

Result<std::string> or_nothing(Result<std::string> text) {
  return text || ends_the_run(text) ? std::move(text) : std::string();
}

}  // namespace

void Withdrawals::note(const Version& gone) {
  if (const auto database = sqlite::database_of(gone.path); database && gone.is_file())
    databases_.emplace(*database, false);
  concerns_git_ =
      concerns_git_ || git::object_file_at(gone.path) || may_be_a_part_of_git(gone.path);
}

void Withdrawals::see(const Shift& shift) {
  const std::string& path = shift.path();
  if (const auto database = databases_.find(path);
      database != databases_.end() && shift.now && shift.now->is_file())
    database->second.reset();
  if (!concerns_git_) return;
  const auto object = git::object_file_at(path);
  if (object && object->pack.empty()) {
    if (shift.now) objects_.insert(object_key(object->repository, object->id));
  } else if (object || git::is_landmark(path) || name_of(path) == git::kPackedRefs ||
             name_of(path) == git::kLastFetch || may_be_a_part_of_git(path)) {
    git_files_.emplace(path, shift);
  }
}

Result<bool> Withdrawals::explains(const Version& gone) {
  if (const auto database = sqlite::database_of(gone.path); database && gone.is_file()) {
    std::optional<bool>& is_sqlite = databases_.find(*database)->second;
    if (!is_sqlite) {
      const auto start = read_start(sides_.place, join_path(sides_.root, *database),
                                    sqlite::kMagicSize, sides_.cancel);
      if (ends_the_run(start)) return start.error();
      is_sqlite = start && sqlite::is_database(*start);
    }
    if (*is_sqlite) return true;
  }
  if (!concerns_git_) return false;
  if (name_of(gone.path) == git::kShallow && explains_shallow(gone)) return true;
  if (const auto object = git::object_file_at(gone.path))
    return lives(object->repository) ? explains_object(*object, gone) : false;
  const auto part =
      git::part_at(gone.path, [this](const std::string& path) { return is_there(path); });
  if (!part) return gone.is_file() ? explains_reflog(gone) : false;
  if (!lives(part->repository)) return false;
  if (!part->loose_ref) return true;
  return gone.is_file() ? explains_ref(gone, part->repository, *part->loose_ref) : false;
}

bool Withdrawals::is_there(const std::string& path) const {
  const Shift* file = find_named(git_files_, path);
  return file != nullptr && file->now;
}

bool Withdrawals::lives(std::string_view repository) const {
  return is_there(join_path(repository, "HEAD"));
}

Result<std::string> Withdrawals::read_now(const std::string& path) const {
  if (!is_there(path)) return std::string();
  return or_nothing(
      read_whole(sides_.place, join_path(sides_.root, path), git::kLargestRead, sides_.cancel));
}

bool Withdrawals::is_sealed(const std::string& path) const {
  const Shift* file = find_named(git_files_, path);
  return !sides_.store.place.reads_content() && file != nullptr && file->before &&
         (!file->now || file->now->digest != file->before->digest);
}

Result<std::string> Withdrawals::read_before(const std::string& path) const {
  const Shift* file = find_named(git_files_, path);
  if (file == nullptr || !file->before || !file->before->has_content()) return std::string();
  if (is_sealed(path)) return std::string();
  if (!sides_.store.place.reads_content()) return read_now(path);
  return or_nothing(read_stored(sides_.store.place,
                                archived(sides_.store, *file->before, file->before->body().digest),
                                git::kLargestRead, sides_.cancel));
}

Result<const Withdrawals::Refs*> Withdrawals::refs_of(std::string_view repository) {
  if (const Refs* known = find_named(refs_, repository)) return known;
  STAGE_ASSIGN(const std::string before, read_before(join_path(repository, git::kPackedRefs)));
  STAGE_ASSIGN(const std::string now, read_now(join_path(repository, git::kPackedRefs)));
  STAGE_ASSIGN(const std::string head, read_now(join_path(repository, "HEAD")));
  Refs refs{git::parse_packed_refs(before), git::parse_packed_refs(now)};
  const std::string_view branch = trimmed(formats::bytes_at(head, std::string_view("ref:").size()));
  const Shift* loose = find_named(git_files_, join_path(repository, branch));
  refs.lacks_its_branch = loose != nullptr && !loose->now && !refs.packed_now.contains(branch);
  return &refs_.emplace(repository, std::move(refs)).first->second;
}

Result<bool> Withdrawals::explains_ref(const Version& gone, std::string_view repository,
                                       std::string_view name) {
  STAGE_ASSIGN(const Refs* refs, refs_of(repository));
  const std::string* before = find_named(refs->packed_before, name);
  const std::string* now = find_named(refs->packed_now, name);
  if (now != nullptr && is_sealed(join_path(repository, git::kPackedRefs)))
    return Digest::of(*now) == gone.digest || rules_.was_young(gone);
  // Git takes the entry away with the ref, or brings it up to date. It never leaves an older one.
  if (now != nullptr)
    return Digest::of(*now) == gone.digest || before == nullptr || *before != *now;
  if (before != nullptr) return is_there(join_path(repository, git::kPackedRefs));
  return rules_.was_young(gone) && !refs->lacks_its_branch;
}

/// A fetch of the whole history removes it, and it would cut that off again.
bool Withdrawals::explains_shallow(const Version& gone) const {
  const std::string_view repository = parent_of(gone.path);
  const Shift* fetch = find_named(git_files_, join_path(repository, git::kLastFetch));
  const bool has_fetched =
      fetch != nullptr && fetch->now &&
      (fetch->is_new() || fetch->before->stamp.mtime < fetch->now->stamp.mtime);
  return lives(repository) && (has_fetched || rules_.was_young(gone));
}

/// A ref's log goes when the ref is deleted.
Result<bool> Withdrawals::explains_reflog(const Version& gone) {
  const std::size_t at = ('/' + gone.path).rfind("/logs/refs/");
  if (at == std::string::npos) return false;
  const std::string_view repository = parent_of(std::string_view(gone.path).substr(0, at + 1));
  const std::string_view name = std::string_view(gone.path).substr(at + kReflogs.size());
  if (!lives(repository)) return false;
  STAGE_ASSIGN(const Refs* refs, refs_of(repository));
  const Shift* loose = find_named(git_files_, join_path(repository, name));
  if (refs->packed_now.contains(name) || (loose != nullptr && loose->now)) return false;
  if (loose != nullptr) return explains_ref(*loose->before, repository, name);
  return refs->packed_before.contains(name) && is_there(join_path(repository, git::kPackedRefs));
}

Status Withdrawals::read_packs_of(std::string_view repository) {
  if (!with_packs_read_.emplace(repository).second) return {};
  const std::string folder = join_path(repository, "objects/pack/");
  for (auto file = git_files_.lower_bound(folder);
       file != git_files_.end() && file->first.starts_with(folder); ++file) {
    const auto object = git::object_file_at(file->first);
    if (!object || !file->first.ends_with(".pack") || !file->second.now) continue;
    if (file->second.is_new()) with_new_packs_.emplace(repository);
    STAGE_ASSIGN(const std::string index, read_now(std::string(object->pack) + ".idx"));
    for (const std::string_view id : git::objects_in(object->pack, index))
      objects_.insert(object_key(repository, id));
  }
  return {};
}

/// Only what the repository still holds elsewhere was withdrawn, whatever its age.
Result<bool> Withdrawals::explains_object(const git::ObjectFile& gone, const Version& file) {
  STAGE_TRY(read_packs_of(gone.repository));
  const auto is_held = [&](std::string_view id) {
    return objects_.contains(object_key(gone.repository, id));
  };
  if (gone.pack.empty()) return is_held(gone.id);
  const std::string pack(gone.pack);
  if (is_there(pack + ".pack") || is_there(pack + ".idx")) return false;
  // With no way to see what it held, a new pack in its place has to do.
  if (is_sealed(pack + ".idx"))
    return with_new_packs_.contains(gone.repository) && rules_.was_young(file);
  if (!repacked_.contains(pack)) {
    STAGE_ASSIGN(const std::string index, read_before(pack + ".idx"));
    const std::vector<std::string_view> ids = git::objects_in(pack, index);
    repacked_[pack] = !ids.empty() && std::ranges::all_of(ids, is_held);
  }
  return repacked_[pack];
}

}  // namespace stage::backup
