#pragma once

#include "base/paths.hpp"
#include "base/sum_line.hpp"
#include "sync/inside/contents.hpp"

namespace stage {

/// A folder, one file, or what a backup or a set of shards holds.
struct SummedFiles {
  Transport& place;
  Resolved root;
  std::optional<Container> container;
  std::optional<backup::When> at;
  IgnoreRules excluded;
  std::uint64_t bytes_per_second = 0;
  /// What a list calls it, if it is one file.
  std::string name{name_of(root.path)};

  /// Its files and links, in the order of a tree. One file has the empty path. Ignore files have no
  /// say, as a list of checksums is about what is there. A root that does not exist has none.
  Result<Spool<backup::ArchivedItem>> list(Observer& observer, const Cancel& cancel) const;

  using Wanted = std::function<std::optional<Algorithm>(const backup::Item&)>;
  using SumSink = std::function<void(const backup::Item&, const std::string& hex)>;
  /// Takes the sums that are wanted, in the order of `files`. A link stands for what it leads to. A
  /// file that cannot be read goes to the observer.
  Status take_sums(const Spool<backup::ArchivedItem>& files, const Wanted& wanted,
                   const SumSink& sink, Observer& observer, const Cancel& cancel) const;

  /// What a list calls the file with this path.
  [[nodiscard]] std::string name_for(const std::string& path) const {
    return path.empty() ? name : path;
  }
};

}  // namespace stage
