#pragma once

#include "cli/context.hpp"
#include "transports/drive/credentials.hpp"

namespace stage::cli {

/// The drive that a place's `host` names, if it names one.
const DriveConfig* find_drive(const Config& config, const std::string& host);
/// Neither this machine nor a drive.
bool is_ssh_host(const Config& config, const std::string& host);

/// The login behind "drive", "lab" or "lab:", as an operand of login or logout.
Result<drive::Account> account_named(const Config& config,
                                     const std::vector<std::string>& operands);
drive::Account account_of(const DriveConfig& drive);

Millis drive_timeout(const Context& context);

/// No request is made yet.
Result<std::unique_ptr<Transport>> open_drive(const DriveConfig& drive, Context& context);

}  // namespace stage::cli
