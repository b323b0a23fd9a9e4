#pragma once

#include "cluster/reports.hpp"
#include "cluster/sites.hpp"
#include "transports/channel.hpp"

namespace stage::cluster {

/// What a machine's shell says of the account's quotas.
struct Inquiry {
  bool shell_allowed = false;
  bool timed_out = false;
  std::string refusal;  ///< What came instead, if anything.
  std::vector<std::string> tools;
  std::string output;
  QuotaReport report;

  std::string user;
  std::vector<std::string> groups;  ///< The primary one first.
  /// The real folders that variables such as SCRATCH name, by the variable in lower case.
  std::map<std::string, std::string> folders;
  // Of the folder that was asked about, or the deepest above it that exists.
  std::string folder_group;
  std::string folder_device;
};

/// Finds the site's quota tool and runs it. Only a cancel is an error. `folder` is optional.
Result<Inquiry> inquire(Shell* shell, const Site* site, const std::string& folder, bool as_login,
                        Millis patience, const Cancel& cancel);

/// A folder that is about to be written to.
struct Target {
  std::string typed_path;
  std::string real_path;
  bool is_setgid = false;
};

/// The rows that its files are charged to. None where that is in doubt.
std::vector<QuotaRow> rows_for(const Inquiry& inquiry, const Target& target);

}  // namespace stage::cluster
