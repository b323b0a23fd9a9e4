#pragma once

#include "base/clock.hpp"
#include "base/json.hpp"
#include "cli/gdrive/line.hpp"
#include "cli/output/columns.hpp"

// Sizes, times and tables as gdrive prints them, since scripts parse them.
namespace stage::cli::gdrive {

/// Empty for zero.
std::string size_text(std::optional<std::int64_t> bytes, bool exact = false);
/// "RATE/s".
std::string rate_text(std::uint64_t bytes, Steady::time_point start);
/// From Drive's RFC 3339 to local time.
std::string time_text(const std::string& moment);
std::string conflict_time_text(Time time);
/// In Go's notation.
std::string duration_text(Steady::duration duration);
std::string truth_text(const std::string& json_value);
std::string type_text(const Json& file);

/// Safe to print, and with its middle left out if it is wider than `width`.
std::string shortened(const std::string& name, std::int64_t width);
/// The first row is the header.
std::string table_text(Rows rows, const Line& line);

/// Empty where the extension or the type is not known.
std::string media_type_of(std::string_view name);
std::string extension_for(std::string_view media_type);

}  // namespace stage::cli::gdrive
