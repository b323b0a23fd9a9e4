#include "sync/backup/hidden_names.hpp"

#include "base/paths.hpp"
#include "sync/scan/disk_names.hpp"

namespace stage::backup {
namespace {

bool wants_a_name(const PathFacts& facts) {
  return !facts.copy && !facts.is_hidden && !facts.path.empty() &&
         (facts.source_is(Kind::file) || facts.source_is(Kind::folder));
}

Digest key_of(const DiskNames& disk, std::string_view path) {
  return Digest::of(join_path(parent_of(path), disk.key_of(name_of(path))));
}

struct Trouble {
  bool has_odd_names = false;
  HashSet contested;  ///< Keys that several paths have.
};

Trouble find_trouble(const DiskNames& disk, const Survey& survey, const Tree& plain) {
  Trouble trouble;
  HashSet keys;
  for (const PathFacts& facts : survey.open_paths.read()) {
    if (!wants_a_name(facts)) continue;
    trouble.has_odd_names |= !disk.can_hold(name_of(facts.path));
    keys.insert(key_of(disk, facts.path));
  }
  if (keys.empty()) return trouble;
  for (const Found& copy : plain.found.read()) keys.insert(key_of(disk, copy.path));
  keys.insert(key_of(disk, kOwnFolder));
  trouble.contested = keys.repeated();
  return trouble;
}

}  // namespace

Status hide_unfit_names(Survey& survey, const Tree& plain, const Store& store,
                        std::string_view writer, const Cancel& cancel) {
  if (!store.place.capabilities().is_a_disk) return {};
  Trouble trouble = find_trouble(DiskNames(), survey, plain);
  if (!trouble.has_odd_names && trouble.contested.empty()) return {};
  STAGE_ASSIGN(const DiskNames disk, DiskNames::of(store.place, store.root.path, writer, cancel));

  // What lies there keeps its name. Of the new ones, the first gets it.
  DigestSet taken{key_of(disk, kOwnFolder)};
  const auto is_taken = [&](std::string_view path) {
    return trouble.contested.contains(key_of(DiskNames(), path)) &&
           !taken.insert(key_of(disk, path)).second;
  };
  for (const Found& copy : plain.found.read()) is_taken(copy.path);
  std::string last_hidden;
  for (PathFacts& facts : std::exchange(survey.open_paths, {}).read()) {
    if (!last_hidden.empty() && is_within(facts.path, last_hidden)) {
      facts.is_hidden = true;
    } else if (wants_a_name(facts) &&
               (!disk.can_hold(name_of(facts.path)) || is_taken(facts.path))) {
      facts.is_hidden = true;
      last_hidden = facts.path;
    }
    survey.open_paths.add(facts);
  }
  return {};
}

}  // namespace stage::backup
