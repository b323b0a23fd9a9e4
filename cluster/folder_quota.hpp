#pragma once

#include "cluster/inquiry.hpp"
#include "cluster/site_folder.hpp"

// What the check before a transfer and the diagnosis after one both ask of a destination.
namespace stage::cluster {

/// The rows of the site's report that new files in the folder are charged to. None if in doubt.
std::vector<QuotaRow> quota_rows_of(const SiteFolder& folder, Millis patience,
                                    const Cancel& cancel);

/// The last folder on the way to `path`, which is relative to the root, that lies in a setgid
/// folder and lacks the bit itself. Empty if there is none.
std::string folder_without_setgid(const SiteFolder& folder, const std::string& path,
                                  const Cancel& cancel);
std::string setgid_advice(const std::string& folder);

/// "46 GiB of 50 GiB".
std::string space_of(const Use& use);
/// "95 of 100 files".
std::string files_of(const Use& use);

}  // namespace stage::cluster
