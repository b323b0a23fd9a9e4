#pragma once

#include "sync/events.hpp"
#include "sync/scan/scope.hpp"

namespace stage {

/// Finds out where a source's links lead. One that leads out of the source is no copy of its data.
class LinkExaminer {
public:
  /// With `makes_relative`, an absolute link into the tree becomes one that works in a copy.
  LinkExaminer(Transport& source, const Filter& filter, bool makes_relative, Observer& observer,
               const Cancel& cancel)
      : source_(source),
        filter_(filter),
        makes_relative_(makes_relative),
        observer_(observer),
        cancel_(cancel) {}

  /// Names the links in one folder that lead out of `root`, or puts what they lead to in their
  /// place. `label` is what paths start with in reports.
  Status examine(const std::string& root, const std::string& label, const Scope& scope,
                 Listing& listing);

private:
  /// An absolute target's path below `root`, if it lies there by any spelling.
  Result<std::optional<std::string>> find_inside(const std::string& root,
                                                 const std::string& target);
  /// Gives back those that lead to nothing.
  Result<std::vector<Entry*>> follow(const Scope& scope, const std::vector<Entry*>& links);

  Transport& source_;
  const Filter& filter_;
  const bool makes_relative_;
  Observer& observer_;
  const Cancel& cancel_;
  std::map<std::string, std::string> real_folders_;
};

}  // namespace stage
