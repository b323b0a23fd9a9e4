#pragma once

#include "sync/plan/run.hpp"

// A copy that wrote into a backup would replace versions that nothing else keeps.
namespace stage {

/// Those that exist.
std::set<std::string> folders_above(const Resolved& path);

/// Which of these folders are backups, in one round trip.
Result<std::set<std::string>> backups_among(Transport& place, const std::set<std::string>& folders,
                                            const Cancel& cancel);

/// For a folder that has been listed. Most take no request.
Result<bool> lists_a_backup(Transport& place, const std::string& folder, const Listing& listing,
                            const Cancel& cancel);

Error is_a_backup(const std::string& folder);

/// Fails as `guard` if the run would write inside a backup, or move files out of one.
Status refuse_changes_in_backups(const SyncRequest& request, const Cancel& cancel);
/// Reports each source that is a folder of a backup, and so may show only some of its files.
Status name_packed_sources(const SyncRequest& request, Observer& observer, const Cancel& cancel);

/// For a folder that the scan has listed. If either side is a backup, it is taken out of the plan,
/// and the answer is true: a whole backup goes to Plan::backups, and one that would be removed is
/// reported. Fails as `guard` if other files would be written into one.
Result<bool> set_backup_apart(Run& run, Step& folder, const Scope& scope, const Listing& source,
                              const Listing& destination);

}  // namespace stage
