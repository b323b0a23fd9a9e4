#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stage::age {

/// Bech32, which has a checksum against typing errors. All is in lower case, and bytes have one
/// spelling.
std::string to_bech32(std::string_view prefix, std::string_view bytes);
std::optional<std::string> from_bech32(std::string_view prefix, std::string_view text);

}  // namespace stage::age
