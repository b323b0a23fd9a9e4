#pragma once

#include "transports/transport.hpp"

namespace stage {

/// Whether one of two resolved paths is, or lies inside, the other.
///
/// Two transports can reach one file system, as on a login node that names its own cluster. Where
/// the paths and times suggest that, and `may_write`, a folder is made for a moment to find out.
Result<bool> places_overlap(Transport& source, const Resolved& from, Transport& destination,
                            const Resolved& to, bool may_write, const Cancel& cancel);

/// Whether two folders are one, by whatever paths and hosts they are reached. `to` must exist.
/// If the run is killed, the next call by the same `writer` clears up after it.
Result<bool> same_folder(Transport& source, const std::string& from, Transport& destination,
                         const std::string& to, const Entry& to_entry, std::string_view writer,
                         const Cancel& cancel);

}  // namespace stage
