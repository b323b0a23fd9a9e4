#pragma once

#include "transports/s3/store.hpp"

// A folder exists if any key lies below it. Its mode and time are those of its marker, which is an
// empty object whose key ends with a slash.
namespace stage::s3 {

/// Whether the questions go out together, for someone who is waiting on this one answer.
enum class Haste : bool { no, yes };

/// What is at a path. `not_found` means confirmed absent.
Result<Entry> look_at(Store& store, const std::string& path, Haste haste, const Cancel& cancel);
/// These two give no name.
Result<Entry> look_at_file(Store& store, const Key& key, const Cancel& cancel);
Result<Entry> look_at_folder(Store& store, const Key& key, Haste haste, const Cancel& cancel);

Result<Resolved> resolve_path(Store& store, const std::string& path, const Cancel& cancel);

}  // namespace stage::s3
