#pragma once

#include <vector>

#include "age/primitives.hpp"

namespace stage::age {

/// The public half of a key: `age1...`.
struct Recipient {
  std::string point;

  static Result<Recipient> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  bool operator==(const Recipient&) const = default;
};

/// A whole X25519 key: `AGE-SECRET-KEY-1...`.
struct Identity {
  Secret secret;
  Recipient recipient;

  static Result<Identity> generate();
  static Result<Identity> from(Secret secret);
  [[nodiscard]] std::string text() const;
};

/// The keys in a file such as age-keygen writes; at least one. No error quotes the file.
Result<std::vector<Identity>> identities_in(std::string_view file);

}  // namespace stage::age
