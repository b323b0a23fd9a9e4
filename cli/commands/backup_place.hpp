#pragma once

#include "cli/context.hpp"
#include "sync/backup/store.hpp"

// What the commands on a backup share.
namespace stage::cli {

struct OpenFolder {
  Place place;
  Transport* transport = nullptr;
  Resolved root;
};

/// Logs in and looks the folder up. It is always the folder itself, with or without a slash.
Result<OpenFolder> open_folder(const std::string& text, bool must_exist, Context& context);

/// Fails as `usage` if one lies inside the other.
Status refuse_overlap(const OpenFolder& from, const OpenFolder& to, bool may_write,
                      const Cancel& cancel);

/// Loads the backup and calls `use`, and does both again after a lost link.
Status with_store(const OpenFolder& backup, Observer& observer, const Cancel& cancel,
                  const std::function<Status(backup::Store&)>& use, bool reads_everything = false);

/// A whole number from 1 up. Zero if the flag was not given.
Result<std::size_t> parse_count(const std::optional<std::string>& text, const std::string& flag);

}  // namespace stage::cli
