#pragma once

#include "transports/s3/reply.hpp"
#include "transports/transport.hpp"

// How an object shows a file. docs/s3.md has the headers.
namespace stage::s3 {

constexpr std::uint16_t kUsualFileMode = 0644;
constexpr std::uint16_t kUsualFolderMode = 0755;

struct Object {
  /// Without a name, or a link's text.
  Entry entry;
  std::string etag;
  std::string md5;  ///< In hex, if it is known.
  /// What a copy of it must be told to keep.
  http::Headers metadata;

  /// From a listing, which has no time, mode or kind.
  static Object listed(pugi::xml_node contents);
  /// From the answer to a HEAD, or to a GET of a range.
  static Result<Object> described(const http::Response& answer);
  /// One that was just written.
  static Object written(Entry entry, std::string_view etag);

  /// Whether the stamp is of this content, whatever time it has been given since.
  [[nodiscard]] bool holds(const Stamp& stamp) const {
    return stamp.size == entry.stamp.size && stamp.token == entry.stamp.token;
  }
};

/// The headers that give an object the kind, mode and time of `entry`, on top of `others`.
http::Headers metadata_for(const Entry& entry, http::Headers others = {});

/// Without its quotes.
std::string bare_etag(std::string_view etag);
/// From hex to the spelling of a Content-MD5.
std::string md5_in_base64(const std::string& md5);

}  // namespace stage::s3
