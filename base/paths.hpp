#pragma once

#include <compare>
#include <string>
#include <string_view>

// Paths are bytes with '/' between names, on every side. The empty path is a tree's own root.
namespace stage {

std::string join_path(std::string_view folder, std::string_view name);

/// "a/b" gives "a", "/a" gives "/", and "a" gives "".
std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);

/// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);

/// What is left of `path`, which is within `folder`.
std::string path_below(std::string_view folder, std::string_view path);

/// The order of a tree: by bytes, but with a folder's contents straight after it.
std::strong_ordering compare_paths(std::string_view a, std::string_view b);
/// Bytes that sort in that order.
std::string tree_order_key(std::string_view path);

/// Whether `name` can only mean one entry of a folder: not "..", and without '/' or NUL.
bool is_plain_name(std::string_view name);

/// Whether `path` is made of plain names only, and so stays below its root.
bool is_plain_path(std::string_view path);

/// Without "." names or doubled and trailing slashes. ".." stays, as links decide its meaning.
std::string tidy_path(std::string_view path);

}  // namespace stage
