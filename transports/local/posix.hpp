#pragma once

#include <sys/stat.h>

#include "transports/transport.hpp"

// What the local transport's calls share.
namespace stage::local {

/// From now on, this process stamps files as a client does that has SFTP and a shell: with whole
/// seconds, and an optional token. Call it before any thread starts.
void stamp_as_clients_do();

Entry entry_from(const struct stat& status);
Result<Entry> entry_of(int fd);

/// With a link's text. `path` is relative to the open folder `folder_fd`, or AT_FDCWD.
Result<Entry> entry_at(int folder_fd, const std::string& path);

/// What `path` leads to, with its real path in `target`.
Result<Entry> entry_through_links(const std::string& path);

/// Fails as `changed` unless `path` has this stamp.
Status confirm_stamp(const std::string& path, const Stamp& expected);
/// Makes a hard link. confirm_stamp() ignores the change of ctime that this causes.
Status add_name(const std::string& file, const std::string& name);

/// For a file that has been written. Says why one of them could not be set, if so.
std::optional<Error> set_mode_and_time(int fd, std::uint16_t mode, Time mtime);

/// Renames `temporary` to `path`, provided that `path` holds `replaces`, or nothing if empty.
Status publish(const std::string& temporary, const std::string& path,
               const std::optional<Stamp>& replaces);

/// Runs `work` on `count` threads, the calling one among them, and says whether it was cancelled.
Status run_workers(const std::function<void()>& work, const Cancel& cancel, std::size_t count);

}  // namespace stage::local
