#pragma once

#include <string_view>

// macOS keeps some folders from every program that the user has not allowed. A program in a
// terminal has the terminal's permission; a scheduled one has none.
namespace stage {

constexpr std::string_view kPrivacySetting =
    "System Settings > Privacy & Security > Full Disk Access";

/// Whether this errno may come from that setting.
bool may_be_privacy_refusal(int number);

/// Whether macOS guards `path`, which is absolute and tidy, for the user who lives at `home`.
bool is_guarded_on_a_mac(std::string_view path, std::string_view home);

}  // namespace stage
