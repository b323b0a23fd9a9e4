#include "base/paths.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace stage {

std::string join_path(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + name.size() + 1);
  path += folder;
  if (!folder.empty() && !name.empty() && !folder.ends_with('/')) path += '/';
  path += name;
  return path;
}

std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {};
  return path.substr(0, std::max<std::size_t>(slash, 1));
}

std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_within(std::string_view path, std::string_view folder) {
  if (!path.starts_with(folder)) return false;
  return folder.empty() || folder.ends_with('/') || path.size() == folder.size() ||
         path[folder.size()] == '/';
}

std::string path_below(std::string_view folder, std::string_view path) {
  return tidy_path(std::string("./") += path.substr(folder.size()));
}

std::strong_ordering compare_paths(std::string_view a, std::string_view b) {
  if (a == b) return std::strong_ordering::equal;
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  if (in_a == a.end() || in_b == b.end()) return a.size() <=> b.size();
  const auto rank = [](unsigned char byte) { return byte == '/' ? 0 : byte; };
  return rank(*in_a) <=> rank(*in_b);
}

std::string tree_order_key(std::string_view path) {
  std::string key(path);
  std::ranges::replace(key, '/', '\0');
  return key;
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && name.find('/') == std::string_view::npos &&
         name.find('\0') == std::string_view::npos;
}

bool is_plain_path(std::string_view path) {
  const auto names = split(path, '/');
  return std::all_of(names.begin(), names.end(), is_plain_name);
}

std::string tidy_path(std::string_view path) {
  std::string tidy = path.starts_with('/') ? "/" : "";
  for (const std::string_view name : split(path, '/')) {
    if (name != ".") tidy = join_path(tidy, name);
  }
  return tidy;
}

}  // namespace stage
