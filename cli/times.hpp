#pragma once

#include <cstdint>
#include <string>

namespace stage::cli {

/// "2026-12-01 14:30:05", in local time.
std::string format_local_time(std::int64_t seconds);

}  // namespace stage::cli
