#include "places/shell_syntax.hpp"

#include <algorithm>
#include <cctype>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

/// Whether `name` has `sign`, and after it a letter for which `fits` holds.
template <class Fits>
bool has_pair(std::string_view name, char sign, Fits fits) {
  return std::ranges::adjacent_find(name, [&](char first, char next) {
           return first == sign && fits(static_cast<unsigned char>(next));
         }) != name.end();
}

bool has_variable(std::string_view name) {
  return has_pair(name, '$', [](unsigned char next) {
    return std::isalpha(next) != 0 || next == '_' || next == '{';
  });
}

/// `rest` is the path from `name` on, as a quotation may span several names.
bool has_quoting(std::string_view name, std::string_view rest) {
  const auto needs_escaping = [](unsigned char next) {
    return std::string_view(" ()[]&'\"$").find(static_cast<char>(next)) != std::string_view::npos;
  };
  const bool opens = name.starts_with('"') || name.starts_with('\'');
  return has_pair(name, '\\', needs_escaping) || contains(name, "\" \"") || contains(name, "' '") ||
         (opens && rest.find(name[0], 1) != std::string_view::npos);
}

/// What to write instead, or nothing if the name is an ordinary one.
std::string advice_for(const Place& typed, std::string_view name) {
  const auto offset = static_cast<std::size_t>(name.data() - typed.path.data());
  if (offset == 0 && name.starts_with('~')) {
    return typed.host.empty() ? "leave the ~ outside the quotes, or give the full path"
                              : "give the full path of that user's home";
  }
  // No shell could read a lone apostrophe, so this was not written for one.
  if (std::ranges::count(typed.path, '\'') == 1 && !contains(typed.path, "\\'")) return "";
  if (has_variable(name)) return "write the variable's value";
  const bool has_command = (contains(name, "$(") && name.ends_with(')')) ||
                           (name.ends_with('`') && name.find('`') + 1 < name.size());
  if (has_command) return "write the command's output";
  if (name.starts_with('*') || name.ends_with('*')) return "a wildcard is only for a source";
  if (has_quoting(name, std::string_view(typed.path).substr(offset)))
    return "quote it once, for your own shell";
  return "";
}

std::size_t count_names(std::string_view path) {
  return std::ranges::count_if(split(path, '/'), is_plain_name);
}

}  // namespace

Status refuse_shell_syntax(const Place& typed, const Resolved& found, std::size_t names_added) {
  if (found.entry) return {};
  const std::size_t existing = count_names(found.ancestor) + names_added;
  std::size_t missing = std::max(count_names(found.path), existing) - existing;
  const std::vector<std::string_view> names = split(typed.path, '/');
  for (std::size_t i = names.size(); i-- > 0 && missing > 0;) {
    if (!is_plain_name(names[i])) continue;
    --missing;
    const std::string advice = advice_for(typed, names[i]);
    if (advice.empty() || (i > 0 && names[i - 1] == ".")) continue;
    return usage_error("no shell reads " + typed.shown() + ", so " + printable(names[i]) +
                           " would be taken as a name",
                       advice + "; if you do mean that name, put ./ before it");
  }
  return {};
}

}  // namespace stage
