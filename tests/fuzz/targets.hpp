#pragma once

#include <map>
#include <string>
#include <string_view>

namespace stage::fuzz {

/// One for each parser of ours, by name. Each takes any bytes, and aborts if a rule is broken.
const std::map<std::string, void (*)(std::string_view)>& targets();

}  // namespace stage::fuzz
