#pragma once

#include "transports/transport.hpp"

// One file or one name at a time, for the few places where a stream would be too much.
namespace stage {

/// Hands the file's data to `take` in order. Ends early, as `cancelled`, if that returns false.
Status read_through(Transport& place, ReadRequest request,
                    const std::function<bool(std::string)>& take, const Cancel& cancel);

Result<std::string> read_whole(Transport& place, const std::string& path, std::size_t limit,
                               const Cancel& cancel);

/// The first `length` bytes, or all of a shorter file.
Result<std::string> read_start(Transport& place, const std::string& path, std::size_t length,
                               const Cancel& cancel);

/// `target.size` is taken from `content`.
Result<Outcome> write_whole(Transport& place, WriteTarget target, std::string_view content,
                            const Cancel& cancel);

/// Writes what `next` yields until that is empty, and publishes it unless `next` fails. With
/// `exact_size`, the file is flushed and closed without waiting for that last call.
Result<Outcome> write_stream(Transport& place, const WriteTarget& target,
                             const std::function<Result<std::string>()>& next, const Cancel& cancel,
                             std::optional<std::uint64_t> exact_size = {});

Result<Outcome> apply_one(Transport& place, Change change, const Cancel& cancel);

/// Applies changes whose failure costs nothing but tidiness. What they remove is our own litter,
/// and goes to no trash.
Status tidy_up(Transport& place, std::vector<Change> changes, const Cancel& cancel);

/// Removes temporary files, marks and the like, as far as it can. It leaves any other file alone.
Status remove_own_files(Transport& place, const std::vector<std::string>& paths,
                        const Cancel& cancel);

}  // namespace stage
