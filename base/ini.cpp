#include "base/ini.hpp"

#include "base/text.hpp"

namespace stage {

std::map<std::string, IniSection> parse_ini(std::string_view text) {
  std::map<std::string, IniSection> sections;
  std::string name;
  std::string outer;
  std::size_t outer_indent = 0;
  for (const std::string_view whole : saved_lines(text)) {
    const std::string_view line = trimmed(whole);
    const std::size_t equals = line.find('=');
    if (line.starts_with('[')) {
      name = trimmed(line.substr(1, line.find(']') - 1));
      sections.try_emplace(name);
      outer.clear();
    } else if (equals != std::string_view::npos && line[0] != '#' && line[0] != ';') {
      const std::size_t indent = whole.find_first_not_of(" \t");
      const std::string key = lowercase(trimmed(line.substr(0, equals)));
      const std::string_view value = trimmed(line.substr(equals + 1));
      const bool is_nested = !outer.empty() && indent > outer_indent;
      sections[name][is_nested ? outer + key : key] = value;
      if (is_nested) continue;
      outer = value.empty() ? key + '.' : "";
      outer_indent = indent;
    }
  }
  return sections;
}

}  // namespace stage
