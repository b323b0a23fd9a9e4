#pragma once

#include <optional>
#include <string>
#include <string_view>

// Each reader takes only what its writer would give, so bytes have one spelling.
namespace stage::age {

/// Without padding.
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

/// Bech32, which has a checksum against typing errors. All is in lower case.
std::string to_bech32(std::string_view prefix, std::string_view bytes);
std::optional<std::string> from_bech32(std::string_view prefix, std::string_view text);

}  // namespace stage::age
