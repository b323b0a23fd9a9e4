#pragma once

#include "cluster/sites.hpp"

namespace stage::cluster {

/// A folder that has been looked up, with the profile of the site that it lies at.
struct SiteFolder {
  Transport& transport;
  const Site* site = nullptr;  ///< Null if none matches.
  std::string shown;
  std::string typed_path;  ///< Before its links were followed.
  Resolved root;

  [[nodiscard]] const Area* area() const {
    return site == nullptr ? nullptr : site->area_of(root.path);
  }
  [[nodiscard]] bool is_purged() const { return area() != nullptr && area()->purge; }
};

}  // namespace stage::cluster
