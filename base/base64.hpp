#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stage {

/// Without padding.
std::string to_base64(std::string_view bytes);
/// It takes only what to_base64() would give, so bytes have one spelling.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace stage
