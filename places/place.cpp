#include "places/place.hpp"

#include <filesystem>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

/// As for scp, a slash before the first colon makes it a local path.
bool looks_remote(const std::string& text) {
  const std::size_t colon = text.find(':');
  return colon != std::string::npos && colon != 0 && colon < text.find('/');
}

bool exists_here(const std::string& path) {
  std::error_code missing;
  return std::filesystem::exists(std::filesystem::symlink_status(path, missing));
}

}  // namespace

Result<Place> parse_place(const std::string& text) {
  if (text.empty()) return usage_error("a place is empty", "write . for the current folder");
  if (!looks_remote(text)) return Place{"", "", text};
  if (lowercase(text).starts_with(kS3Host)) {
    const std::string path = text.substr(kS3Host.size());
    if (contains(split(path, '/')[0], "@"))
      return usage_error("keys do not go in an s3:// address", "put them in ~/.aws/credentials");
    return Place{std::string(kS3Host), std::string(kS3Host), path};
  }
  std::size_t colon = text.find(':');
  if (const std::size_t bracket = text.find("]:");
      text.find('[') < colon && bracket != std::string::npos) {
    colon = bracket + 1;
  }
  Place place{text.substr(0, colon), text.substr(0, colon + 1), text.substr(colon + 1)};
  std::erase_if(place.host, [](char c) { return c == '[' || c == ']'; });
  if (place.host == "drive") return place;
  if (place.path.starts_with("//") &&
      (place.host == "sftp" || place.host == "ssh" || place.host == "scp")) {
    return usage_error(printable(text) + " is a URL", "write it as user@host:path");
  }
  if (place.path.starts_with("//") && is_among(place.host, "http https s3a s3n"))
    return usage_error(printable(text) + " is a URL", "write a bucket as s3://BUCKET/PATH");
  if (place.path.starts_with(':')) {
    return usage_error(printable(text) + " would be taken literally, as SFTP has no modules",
                       "give the path itself, or start it with ./ if you mean that name");
  }
  return place;
}

Result<Place> read_source(const std::string& text) {
  return looks_remote(text) && exists_here(text) ? Place{"", "", "./" + text} : parse_place(text);
}

Result<Place> read_destination(const std::string& text) {
  const std::string first(split(text, '/')[0]);
  if (!looks_remote(text) || !(exists_here(text) || exists_here(first + '/')))
    return parse_place(text);
  return usage_error(
      printable(text) + " could be on a host, or on this machine, which has a " + printable(first),
      "write " + printable(shell_quoted("./" + text)) +
          " for this machine; for the host, rename that first");
}

std::string Place::transport_path() const {
  const bool from_home = !host.empty() && (path == "~" || path.starts_with("~/"));
  const std::string tidy = tidy_path(from_home ? "." + path.substr(1) : path);
  return tidy.empty() ? "." : tidy;
}

Place Place::absolute() const {
  if (!host.empty() || path.starts_with('/')) return *this;
  std::error_code unknown;
  const std::string whole = tidy_path(std::filesystem::absolute(path, unknown).string());
  // How it ends says where a copy lands.
  if (name().empty()) return {"", "", whole + "/."};
  return {"", "", path.ends_with('/') ? whole + '/' : whole};
}

Place Place::without_trailing_slash() const {
  Place bare = *this;
  while (bare.path.size() > 1 && bare.path.ends_with('/')) bare.path.pop_back();
  return bare;
}

std::string Place::name() const {
  const std::string bare = without_trailing_slash().path;
  const std::string_view last = name_of(bare);
  return is_plain_name(last) && (host.empty() || bare != "~") ? std::string(last) : "";
}

bool Place::ends_like_a_folder() const { return path.ends_with('/') || name().empty(); }

Place Place::inside(const std::string& child) const {
  return {host, prefix, join_path(path, child)};
}

std::string Place::for_the_record() const {
  return prefix + tidy_path(std::filesystem::path(absolute().path).lexically_normal().string());
}

std::string Place::text() const {
  return prefix + (host == kS3Host && path.starts_with('/') ? path.substr(1) : path);
}

std::string Place::shown() const { return printable(text()); }

std::string Place::as_typed() const { return printable(shell_quoted(text())); }

}  // namespace stage
