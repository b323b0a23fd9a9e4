#pragma once

#include <string>

#include "base/result.hpp"

namespace stage {

/// The host of s3://BUCKET/PATH. No host of SSH's can have this name, so `s3:` is still one of
/// those.
constexpr std::string_view kS3Host = "s3://";

/// A place as it was typed.
struct Place {
  std::string host;    ///< `[user@]host` for ssh; empty for this machine.
  std::string prefix;  ///< The typed text up to and with the colon.
  std::string path;    ///< The typed text after it.

  /// The path that a transport takes. A remote one is relative to the login directory.
  [[nodiscard]] std::string transport_path() const;
  /// Its last name, or nothing if it has none of its own, as with "data/." and "host:".
  [[nodiscard]] std::string name() const;
  /// Whether it is spelled as a folder to put things in.
  [[nodiscard]] bool ends_like_a_folder() const;

  [[nodiscard]] Place inside(const std::string& child) const;
  /// The same place from any folder of this machine.
  [[nodiscard]] Place absolute() const;
  [[nodiscard]] Place without_trailing_slash() const;
  /// One spelling, which holds in any folder.
  [[nodiscard]] std::string for_the_record() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string shown() const;
  /// Quoted for a shell, where that is needed.
  [[nodiscard]] std::string as_typed() const;
};

/// By its words alone.
Result<Place> parse_place(const std::string& text);

/// A name that exists on this machine is that, colons and all.
Result<Place> read_source(const std::string& text);
/// Refuses a name that could be on this machine or on a host.
Result<Place> read_destination(const std::string& text);

}  // namespace stage
