#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stage::http {

using Parameters = std::vector<std::pair<std::string, std::string>>;

std::string url_encoded(std::string_view text);
std::string url_decoded(std::string_view text);
/// For a query or a form. Those without a value are left out.
std::string encoded(const Parameters& parameters);

}  // namespace stage::http
