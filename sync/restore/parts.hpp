#pragma once

#include "sync/store/locate.hpp"

// A passing part, such as a database's log or a repository's lock, means something only beside one
// state of its owner. This chooses each part's version by the owner's; spare_the_living.hpp then
// holds the parts against what the destination has.
namespace stage::backup {

/// Of one snapshot, the paths that may be parts or their owners.
struct Excerpt {
  std::uint32_t number = 0;
  /// As they were then.
  ByName<History> paths;
  /// What lies under their own names now.
  ByName<std::optional<Digest>> under_their_names;

  [[nodiscard]] const Version* newest(std::string_view path) const;
};

using Versions = std::map<std::string_view, const Version*>;

struct LooseRef {
  std::string name;
  std::string packed_refs;  ///< The path of that file in its repository.
  /// That file as it was when the ref was last seen. Empty if there was none, or it is not kept.
  std::optional<ArchivedItem> packed_refs_then;
};

struct Parts {
  /// For each part, the files that make up its owner.
  ByName<std::vector<std::string>> owners;
  ByName<LooseRef> loose_refs;

  [[nodiscard]] bool empty() const { return owners.empty() && loose_refs.empty(); }
};

/// By its name, and those of the files beside it.
bool is_passing_part(const Excerpt& snapshot, std::string_view path);

/// Changes `chosen` so that each part is from its owner's moment, and a database has its parts.
Result<Parts> choose_parts(const Store& store, const Excerpt& snapshot, Versions& chosen,
                           Observer& observer, const Cancel& cancel);

}  // namespace stage::backup
