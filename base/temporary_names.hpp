#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// ".stage-WRITER-RANDOM.tmp". The writer lets a run clear away its own leftovers and no one
// else's. The random part is never reused for other content, since a server may still carry out a
// killed run's RENAME after the next run has begun.
namespace stage {

/// Eight hex digits that stand for this machine, this user and `purpose`.
std::string writer_id(std::string_view purpose);

/// A fresh temporary path in the folder of `path`.
std::string temporary_beside(std::string_view path, std::string_view writer);

/// The same name each time, for a writer that holds a lock and never renames it.
std::string fixed_temporary_name(std::string_view writer);

/// Empty if `name` is not one of these.
std::optional<std::string_view> writer_of_temporary(std::string_view name);

/// Whether another writer's temporary file is too old to be still in use.
bool is_abandoned(std::int64_t last_written, std::int64_t now);

}  // namespace stage
