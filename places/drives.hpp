#pragma once

#include "places/config.hpp"
#include "transports/drive/credentials.hpp"

namespace stage {

/// The drive that a place's `host` names, if it names one.
const DriveConfig* find_drive(const Config& config, const std::string& host);

/// The login behind "drive", "lab" or "lab:", as an operand of login or logout.
Result<drive::Account> account_named(const Config& config,
                                     const std::vector<std::string>& operands);
drive::Account account_of(const DriveConfig& drive);

}  // namespace stage
