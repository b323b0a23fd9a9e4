#pragma once

#include "transports/transport.hpp"

namespace stage {

/// Whether the folder is, or would be made in, a project's.
bool lies_in_project(const Resolved& folder);

/// What gives a project's group its access to a new folder, if the umask took that away.
std::optional<Change> opening_to_group(const std::string& path, const Entry& folder);

/// `shared` says that it lies in a project.
Result<Entry> make_folder(Transport& place, const std::string& path, bool shared,
                          const Cancel& cancel, std::uint16_t mode = 0777);

/// Makes the folders that are missing above `target`. Under a project's folder, they are the
/// group's to write in too.
Status make_parents(Transport& place, const Resolved& target, const Cancel& cancel);

}  // namespace stage
