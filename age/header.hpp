#pragma once

#include <vector>

#include "age/primitives.hpp"

// The text at the start of an age file: https://c2sp.org/age
namespace stage::age {

bool looks_encrypted(std::string_view start);

/// The file's key, wrapped for one reader. The first word is its type.
struct Stanza {
  std::vector<std::string> words;
  std::string body;
};

struct Header {
  std::vector<Stanza> stanzas;
  std::string mac;

  /// What the MAC is of.
  [[nodiscard]] std::string signed_text() const;
  [[nodiscard]] std::string text() const;
};

/// Room for 160 readers. A longer header is refused, as each stanza costs a key exchange.
constexpr std::size_t kLongestHeader = std::size_t{16} * 1024;

/// `start` begins with exactly the header's text(), or this fails as `damaged`.
Result<Header> parse_header(std::string_view start);

}  // namespace stage::age
