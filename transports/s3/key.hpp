#pragma once

#include "base/result.hpp"

// A transport's path is /BUCKET/KEY. A key must be UTF-8, so any other byte of a name is written as
// rclone writes it: a reversed quote and two hex digits.
namespace stage::s3 {

struct Key {
  std::string bucket;
  std::string name;  ///< Empty for the bucket itself.

  /// Fails if no object can have this path.
  static Result<Key> of(std::string_view path);

  /// What the keys in this folder start with. It is also the key of the folder's own marker.
  [[nodiscard]] Key as_folder() const { return {bucket, name.empty() ? "" : name + '/'}; }
  /// As it goes into a URL, from its first slash.
  [[nodiscard]] std::string url_path() const;
};

/// For a part of a key between two slashes. Empty if no file's name leads to it.
std::optional<std::string> file_name_for(std::string_view part);

}  // namespace stage::s3
