#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.hpp"

// What stage knows of git's files: https://git-scm.com/docs/gitrepository-layout
namespace stage::git {

/// The files that stand for a repository's state. If one of them is there, the repository lives.
constexpr std::array<std::string_view, 3> kCoreFiles{"HEAD", "index", "config"};
constexpr std::string_view kIndex = "index";
constexpr std::string_view kPackedRefs = "packed-refs";
/// Says where the history of a shallow clone ends.
constexpr std::string_view kShallow = "shallow";
constexpr std::string_view kLastFetch = "FETCH_HEAD";
constexpr std::uint64_t kLargestRead = std::uint64_t{1} << 30;  ///< Of packed-refs or an .idx.

/// A file or folder of a repository that can do harm if it comes back by itself.
struct Part {
  std::string_view repository;  ///< Such as "code/.git".
  /// Such as "refs/heads/main". Otherwise it is a lock, or the state of a merge or its like.
  std::optional<std::string_view> loose_ref;
};

/// `exists` says whether the tree has a path, by which a bare repository or a submodule's is known.
std::optional<Part> part_at(std::string_view path,
                            const std::function<bool(const std::string&)>& exists);

/// Whether `exists` may be asked about this path, or it shows a repository by itself.
bool is_landmark(std::string_view path);
/// Whether it is a part, or one of the files by which a repository's parts are judged.
bool bears_on_parts(std::string_view path, const std::function<bool(const std::string&)>& exists);

/// Paths such as "code/.git".
using Repositories = std::set<std::string, std::less<>>;
/// The innermost that holds `path`.
std::optional<std::string_view> repository_of(std::string_view path, const Repositories& all);
/// Whether it is one of that repository's files that may name objects, as a ref or the index does.
bool points_to_objects(std::string_view path, std::string_view repository);

/// Whether it is a file of a ".git" that a commit changes so that it names the new objects.
bool follows_commits(std::string_view path);

/// A file of a repository's objects.
struct ObjectFile {
  std::string_view repository;
  /// The bytes of a loose object's id. Empty for a file of a pack.
  std::string id;
  /// Otherwise its path without a suffix, which the pack's other files share.
  std::string_view pack;
};
/// By its path alone.
std::optional<ObjectFile> object_file_at(std::string_view path);
/// The ids that a pack's .idx lists. Empty if it cannot be understood.
std::vector<std::string_view> objects_in(std::string_view pack, std::string_view index);

/// Whether the file has the name and place of an index, also that of a submodule or a worktree.
bool is_index(std::string_view path);

/// The digest of an index without its caches, which `git status` rewrites. Empty if it is no index.
std::optional<Digest> essence_of_index(std::string_view bytes);

/// The files that an index tracks. Empty if it cannot be read, or is split over two files.
std::optional<std::vector<std::string>> paths_in_index(std::string_view bytes);

/// What git's configuration says about ignoring.
struct IgnoreSettings {
  std::string excludes_file;
  bool ignores_case = false;

  /// A later file outranks an earlier one.
  void read(std::string_view config);
};

/// For each ref in the text of packed-refs, what its loose file would hold.
std::map<std::string, std::string, std::less<>> parse_packed_refs(std::string_view text);

}  // namespace stage::git
