#pragma once

#include "sync/events.hpp"

namespace stage::exec {

/// This user's folder on the disk of the node that runs the job.
struct NodeDisk {
  std::string folder;
  std::string variable;  ///< The one that named the disk, if any did.
  /// The scheduler empties it when the job ends.
  bool is_the_jobs_own = false;

  /// `variable_of_site` is tried first, unless it is empty.
  static Result<NodeDisk> open(const std::string& variable_of_site);

  /// Fails as `guard` unless that much more fits.
  [[nodiscard]] Status check_room(Transport& local, const Demand& demand,
                                  const Cancel& cancel) const;
};

/// As far as it can, and read-only folders too.
void remove_tree(const std::string& path);

}  // namespace stage::exec
