#pragma once

#include <memory>

#include "sync/scan/ignore.hpp"
#include "transports/transport.hpp"

namespace stage {

constexpr std::string_view kGitIgnoreFile = ".gitignore";

/// What git leaves out of one folder: all but what `git ls-files --cached --others
/// --exclude-standard` lists. A repository inside another goes by its own rules.
class GitScope {
public:
  /// Takes up the folder's .gitignore and its repository, if it has them, and for a source's root
  /// those above it. `listing` has at least those two names, if they are there.
  Status read(Transport& place, const std::string& folder, const Listing& listing,
              const Cancel& cancel);

  /// The pattern and file that leave the name out. Empty if none does.
  [[nodiscard]] std::string reason_to_ignore(std::string_view name, bool is_folder) const;
  /// With `is_forced`, the user wants the folder whatever git says of it.
  [[nodiscard]] GitScope enter(std::string_view name, bool is_forced) const;
  [[nodiscard]] std::size_t files_read() const { return files_read_; }

private:
  struct Repository;
  struct RuleFile;

  Status read_above(Transport& place, const std::string& folder, const Cancel& cancel);
  Status open_repository(Transport& place, const std::string& top, const Cancel& cancel);
  Status add_rules(Transport& place, const std::string& path, const std::string& shown,
                   const Cancel& cancel);
  [[nodiscard]] std::string rule_against(const std::string& path, bool is_folder) const;

  std::shared_ptr<const Repository> repository_;
  std::string path_;  ///< Below the repository's top, or without one below the source's.
  /// The later outrank the earlier.
  std::vector<std::shared_ptr<const RuleFile>> rules_;
  /// Set in an ignored folder, which was entered for the files in it that git tracks.
  std::string all_ignored_by_;
  bool has_looked_above_ = false;
  std::size_t files_read_ = 0;
};

}  // namespace stage
