#include "transports/s3/key.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "transports/http/url.hpp"

namespace stage::s3 {
namespace {

constexpr std::string_view kEscape = "\u201b";
constexpr std::size_t kLongestKey = 1024;

std::string escape_for(char byte) {
  return fmt::format("{}{:02X}", kEscape, static_cast<unsigned char>(byte));
}

/// The byte that the start of `text` stands for, if it is an escape.
std::optional<char> escaped_byte(std::string_view text) {
  if (!text.starts_with(kEscape)) return std::nullopt;
  const auto byte = parse_integer<unsigned char>(text.substr(kEscape.size(), 2), 16);
  if (!byte || *byte < 0x80 || !text.starts_with(escape_for(static_cast<char>(*byte))))
    return std::nullopt;
  return static_cast<char>(*byte);
}

std::string escaped(std::string_view path) {
  if (is_utf8(path) && !contains(path, kEscape)) return std::string(path);
  std::string key;
  while (!path.empty()) {
    std::size_t length = 1;
    while (length <= 4 && !is_utf8(path.substr(0, length))) ++length;
    const bool stays = length <= 4 && !escaped_byte(path);
    key += stays ? std::string(path.substr(0, length)) : escape_for(path[0]);
    path.remove_prefix(stays ? length : 1);
  }
  return key;
}

}  // namespace

Result<Key> Key::of(std::string_view path) {
  if (path.starts_with('/')) path.remove_prefix(1);
  const std::size_t slash = std::min(path.find('/'), path.size());
  Key key{std::string(path.substr(0, slash)),
          escaped(path.substr(std::min(slash + 1, path.size())))};
  if (key.bucket.starts_with('.'))
    return Error{ErrorKind::not_found, "no bucket can have such a name"};
  if (key.name.size() > kLongestKey)
    return Error{ErrorKind::failed, "its path is longer than the 1024 bytes that S3 allows",
                 "shorten it"};
  return key;
}

std::string Key::url_path() const {
  std::string path = '/' + http::url_encoded(bucket);
  if (name.empty()) return path;
  for (const std::string_view part : split(name, '/')) path += '/' + http::url_encoded(part);
  return path;
}

std::optional<std::string> file_name_for(std::string_view part) {
  std::string name;
  for (std::string_view rest = part; !rest.empty();) {
    const auto byte = escaped_byte(rest);
    name += byte.value_or(rest[0]);
    rest.remove_prefix(byte ? kEscape.size() + 2 : 1);
  }
  return is_plain_name(name) && escaped(name) == part ? std::optional(name) : std::nullopt;
}

}  // namespace stage::s3
