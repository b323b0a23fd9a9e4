#pragma once

#include <map>
#include <string>
#include <string_view>

namespace stage {

/// By key, in lower case. A key that is indented under one with no value, as AWS nests its
/// settings, is "outer.inner".
using IniSection = std::map<std::string, std::string>;

/// Other programs' settings, by section. Lines that are neither a heading nor a setting are
/// skipped.
std::map<std::string, IniSection> parse_ini(std::string_view text);

}  // namespace stage
