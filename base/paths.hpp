#pragma once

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

/// Whether `name` can only mean one entry of a folder: not "..", and without '/' or NUL.
bool is_plain_name(std::string_view name);

/// Whether `path` is made of plain names only, and so stays below its root.
bool is_plain_path(std::string_view path);

/// Without "." names or doubled and trailing slashes. ".." stays, as links decide its meaning.
std::string tidy_path(std::string_view path);

}  // namespace stage
