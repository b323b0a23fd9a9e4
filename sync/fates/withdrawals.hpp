#pragma once

#include "base/hash_set.hpp"
#include "sync/fates/shift.hpp"
#include "sync/formats/git.hpp"
#include "sync/store/store.hpp"

namespace stage::backup {

/// Where the contents of the two sides of a Shift can be read.
struct Sides {
  const Store& store;
  Transport& place;
  std::string root;
  const Cancel& cancel;
};

/// Finds what a database or a repository that lives on has removed of itself. Each step takes all
/// of its input before the next. What cannot be read is no evidence.
class Withdrawals {
public:
  Withdrawals(const FateRules& rules, const Sides& sides) : rules_(rules), sides_(sides) {}

  void note(const Version& gone);
  void see(const Shift& shift);
  Result<bool> explains(const Version& gone);

private:
  struct Refs {
    ByName<std::string> packed_before;
    ByName<std::string> packed_now;
    /// Git never removes the branch that is checked out, so something else has been at work.
    bool lacks_its_branch = false;
  };

  [[nodiscard]] bool is_there(const std::string& path) const;
  [[nodiscard]] bool lives(std::string_view repository) const;
  [[nodiscard]] Result<std::string> read_now(const std::string& path) const;
  [[nodiscard]] Result<std::string> read_before(const std::string& path) const;
  Result<const Refs*> refs_of(std::string_view repository);
  Result<bool> explains_ref(const Version& gone, std::string_view repository,
                            std::string_view name);
  Result<bool> explains_reflog(const Version& gone);
  [[nodiscard]] bool explains_shallow(const Version& gone) const;
  Status read_packs_of(std::string_view repository);
  Result<bool> explains_object(const git::ObjectFile& gone, const Version& file);
  /// What it was can be read only from the backup, and this run has only the job key.
  [[nodiscard]] bool is_sealed(const std::string& path) const;

  const FateRules& rules_;
  const Sides& sides_;
  bool concerns_git_ = false;
  /// Those whose side files have gone, and whether they are known to be SQLite's.
  ByName<std::optional<bool>> databases_;
  /// The files by which repositories are judged.
  ByName<Shift> git_files_;
  ByName<Refs> refs_;
  std::set<std::string, std::less<>> with_packs_read_;
  std::set<std::string, std::less<>> with_new_packs_;
  /// The objects that are there now, each after its repository's path.
  HashSet objects_;
  ByName<bool> repacked_;
};

}  // namespace stage::backup
