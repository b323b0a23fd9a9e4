#include "sync/formats/git.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/formats/format.hpp"

namespace stage::git {
namespace {

/// They are there only while a command, a merge, a rebase or a bisection is under way, or are
/// caches that must not name what has gone.
constexpr std::array<std::string_view, 15> kPassingStarts{"MERGE_",
                                                          "AUTO_MERGE",
                                                          "SQUASH_MSG",
                                                          "CHERRY_PICK_HEAD",
                                                          "REVERT_HEAD",
                                                          "REBASE_HEAD",
                                                          "BISECT_",
                                                          "rebase-merge",
                                                          "rebase-apply",
                                                          "sequencer",
                                                          "refs/bisect",
                                                          "gc.pid",
                                                          "refs/rewritten",
                                                          "objects/pack/multi-pack-index",
                                                          "objects/info/commit-graph"};

bool is_passing(std::string_view inner_path) {
  const auto starts_with = [&](std::string_view start) { return inner_path.starts_with(start); };
  return inner_path.ends_with(".lock") ||
         (starts_with("objects/") && name_of(inner_path).starts_with("tmp_")) ||
         std::ranges::any_of(kPassingStarts, starts_with);
}

bool is_repository(std::string_view folder, const std::function<bool(const std::string&)>& exists) {
  return name_of(folder) == ".git" ||
         (exists(join_path(folder, "HEAD")) &&
          (exists(join_path(folder, "objects")) || exists(join_path(folder, "commondir"))));
}

std::uint32_t big_endian(std::string_view bytes) {
  return static_cast<std::uint32_t>(formats::big_endian(bytes));
}

struct IndexContents {
  Hasher essence;
  bool keeps_paths = false;
  std::vector<std::string> paths;
  bool is_split = false;
};

/// Takes one entry off the front of `rest`: https://git-scm.com/docs/gitformat-index
bool take_index_entry(std::string_view& rest, std::uint32_t version, std::size_t hash_size,
                      IndexContents& contents) {
  constexpr std::size_t kModeAt = 24;
  constexpr std::size_t kHashAt = 40;
  constexpr std::uint32_t kHasMoreFlags = 0x4000;
  std::size_t name_at = kHashAt + hash_size + 2;
  if (rest.size() < name_at) return false;
  if ((big_endian(rest.substr(name_at - 2, 2)) & kHasMoreFlags) != 0) name_at += 2;
  // In version 4, a number of any length says how much of the name before is dropped.
  std::size_t dropped = 0;
  for (bool goes_on = version == 4; goes_on && name_at < rest.size(); ++name_at) {
    goes_on = (rest[name_at] & 0x80) != 0;
    dropped = (dropped << 7) + (rest[name_at] & 0x7f) + (goes_on ? 1 : 0);
  }
  const std::size_t end = rest.find('\0', name_at);
  if (end == std::string_view::npos) return false;
  contents.essence.add(rest.substr(kModeAt, 4));
  contents.essence.add(rest.substr(kHashAt, end + 1 - kHashAt));
  if (contents.keeps_paths) {
    std::string path = version == 4 && !contents.paths.empty() ? contents.paths.back() : "";
    path.resize(path.size() - std::min(dropped, path.size()));
    contents.paths.push_back(path.append(rest.substr(name_at, end - name_at)));
  }
  rest.remove_prefix(std::min(version == 4 ? end + 1 : end / 8 * 8 + 8, rest.size()));
  return true;
}

std::optional<IndexContents> read_index_with(std::string_view rest, std::size_t hash_size,
                                             bool keeps_paths) {
  const std::uint32_t version = big_endian(rest.substr(4, 4));
  std::uint32_t entries = big_endian(rest.substr(8, 4));
  rest.remove_prefix(12);
  IndexContents contents{.keeps_paths = keeps_paths};
  for (; entries > 0; --entries) {
    if (!take_index_entry(rest, version, hash_size, contents)) return std::nullopt;
  }
  while (rest.size() >= hash_size + 8) {
    const std::string_view extension =
        rest.substr(0, 8 + std::size_t{big_endian(rest.substr(4, 4))});
    if (!is_among(extension.substr(0, 4), "TREE UNTR FSMN EOIE IEOT"))
      contents.essence.add(extension);
    contents.is_split |= extension.starts_with("link");
    rest.remove_prefix(extension.size());
  }
  return rest.size() == hash_size ? std::optional(std::move(contents)) : std::nullopt;
}

std::optional<IndexContents> read_index(std::string_view bytes, bool keeps_paths) {
  if (bytes.size() < 12 || !bytes.starts_with("DIRC") || big_endian(bytes.substr(4, 4)) > 4)
    return std::nullopt;
  // Only the repository's configuration says whether it has SHA-1 or SHA-256.
  auto contents = read_index_with(bytes, 20, keeps_paths);
  return contents ? std::move(contents) : read_index_with(bytes, 32, keeps_paths);
}

}  // namespace

std::optional<std::string_view> repository_of(std::string_view path, const Repositories& all) {
  while (!all.empty() && !path.empty()) {
    path = parent_of(path);
    if (all.contains(path)) return path;
  }
  return std::nullopt;
}

// LFS and git-annex have folders of objects too.
bool points_to_objects(std::string_view path, std::string_view repository) {
  const std::string inner = path_below(repository, path);
  return is_passing(inner) || (!inner.starts_with("objects/") && !inner.starts_with("lfs/") &&
                               !inner.starts_with("annex/"));
}

bool follows_commits(std::string_view path) {
  return contains(path, "/.git/refs/") || contains(path, "/.git/logs/") ||
         path.ends_with("/.git/HEAD") || path.ends_with("/.git/packed-refs");
}

std::optional<ObjectFile> object_file_at(std::string_view path) {
  const std::string_view name = name_of(path);
  const std::string_view folder = name_of(parent_of(path));
  const std::string_view objects = parent_of(parent_of(path));
  if (name_of(objects) != "objects") return std::nullopt;
  if (folder == "pack" && name.starts_with("pack-") && contains(name, "."))
    return ObjectFile{parent_of(objects), "", path.substr(0, path.rfind('.'))};
  auto id = from_hex(std::string(folder).append(name));
  if (folder.size() != 2 || !id || (id->size() != 20 && id->size() != 32)) return std::nullopt;
  return ObjectFile{parent_of(objects), std::move(*id)};
}

// https://git-scm.com/docs/gitformat-pack, for version 2. A pack's name has an id's length.
std::vector<std::string_view> objects_in(std::string_view pack, std::string_view index) {
  constexpr std::string_view kStart{"\377tOc\0\0\0\2", 8};
  constexpr std::size_t kIdsAt = kStart.size() + 256 * std::size_t{4};
  const std::size_t id_size = name_of(pack).size() > 64 ? 32 : 20;
  if (!index.starts_with(kStart) || index.size() < kIdsAt) return {};
  const std::size_t count = big_endian(index.substr(kIdsAt - 4, 4));
  std::vector<std::string_view> ids;
  for (std::size_t i = 0; i < count && index.size() >= kIdsAt + count * id_size; ++i)
    ids.push_back(index.substr(kIdsAt + i * id_size, id_size));
  return ids;
}

bool is_index(std::string_view path) {
  return name_of(path) == kIndex &&
         (name_of(parent_of(path)) == ".git" || contains(path, "/.git/modules/") ||
          contains(path, "/.git/worktrees/"));
}

std::optional<Digest> essence_of_index(std::string_view bytes) {
  const auto contents = read_index(bytes, /*keeps_paths=*/false);
  return contents ? std::optional(contents->essence.digest()) : std::nullopt;
}

std::optional<std::vector<std::string>> paths_in_index(std::string_view bytes) {
  auto contents = read_index(bytes, /*keeps_paths=*/true);
  if (!contents || contents->is_split) return std::nullopt;
  return std::move(contents->paths);
}

void IgnoreSettings::read(std::string_view config) {
  bool is_in_core = false;
  for (std::string_view line : saved_lines(config)) {
    line = trimmed(line);
    if (line.starts_with('[')) is_in_core = lowercase(line).starts_with("[core]");
    const std::size_t equals = line.find('=');
    if (!is_in_core || equals == std::string_view::npos) continue;
    const std::string key = lowercase(trimmed(line.substr(0, equals)));
    std::string_view value = trimmed(line.substr(equals + 1));
    value = value.starts_with('"') ? value.substr(1, value.find('"', 1) - 1)
                                   : trimmed(value.substr(0, value.find_first_of("#;")));
    if (key == "excludesfile") excludes_file = value;
    if (key == "ignorecase") ignores_case = is_among(lowercase(value), "true yes on 1");
  }
}

std::optional<Part> part_at(std::string_view path,
                            const std::function<bool(const std::string&)>& exists) {
  for (std::string_view folder = path; !folder.empty();) {
    folder = parent_of(folder);
    const std::string_view inner = path.substr(folder.empty() ? 0 : folder.size() + 1);
    const bool passing = is_passing(inner);
    if ((passing || inner.starts_with("refs/")) && is_repository(folder, exists))
      return Part{folder, passing ? std::nullopt : std::optional(inner)};
  }
  return std::nullopt;
}

bool is_landmark(std::string_view path) {
  const std::string_view name = name_of(path);
  return name == ".git" || name == "HEAD" || name == "objects" || name == "commondir";
}

bool bears_on_parts(std::string_view path, const std::function<bool(const std::string&)>& exists) {
  const std::string_view name = name_of(path);
  const bool has_such_a_name =
      is_landmark(name) || name == kPackedRefs || std::ranges::count(kCoreFiles, name) > 0;
  return (has_such_a_name && is_repository(parent_of(path), exists)) || part_at(path, exists);
}

std::map<std::string, std::string, std::less<>> parse_packed_refs(std::string_view text) {
  std::map<std::string, std::string, std::less<>> refs;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos || line.starts_with('#')) continue;
    refs.emplace(line.substr(space + 1), std::string(line.substr(0, space)) + '\n');
  }
  return refs;
}

}  // namespace stage::git
