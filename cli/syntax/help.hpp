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

/// Commands that serve one purpose.
struct Task {
  std::string title;
  std::vector<std::string> commands;
  std::string example;
};

/// It fits a terminal of 24 lines.
std::string overview(const std::vector<Task>& tasks);
std::string command_help(const Syntax& command, const std::vector<Flag>& common_flags);

}  // namespace stage::cli
