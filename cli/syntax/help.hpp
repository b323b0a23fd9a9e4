#pragma once

#include "cli/syntax/command.hpp"

// Help text, wrapped for 80 columns.
namespace stage::cli {

constexpr std::string_view kPurpose = "moves research data to and from clusters, over SFTP alone";
constexpr std::string_view kAboutPlaces =
    "A place is a local path, s3://bucket/path, drive:path for Google Drive, or [user@]host:path, "
    "where host is any "
    "name that ssh knows.";

/// Broken at spaces, and without a newline at its end.
std::string wrapped_line(std::string_view text);

std::string overview(const std::vector<Syntax>& commands);
std::string command_help(const Syntax& command, const std::vector<Flag>& common_flags);

}  // namespace stage::cli
