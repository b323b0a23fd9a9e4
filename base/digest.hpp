#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

struct XXH3_state_s;
struct evp_md_ctx_st;

namespace stage {

/// XXH3-128 of some content. Its hex form is what `xxh128sum` prints.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static Digest of(std::string_view bytes);
  static std::optional<Digest> parse(std::string_view hex);
  [[nodiscard]] std::string hex() const;
  auto operator<=>(const Digest&) const = default;
};

/// Seeded anew in each run, so that a crafted manifest cannot fill one bucket.
struct DigestHash {
  std::size_t operator()(Digest digest) const noexcept;
};
using DigestSet = std::unordered_set<Digest, DigestHash>;

class Hasher {
public:
  Hasher();
  void add(std::string_view bytes);
  /// Of everything added so far; more may be added afterwards.
  [[nodiscard]] Digest digest() const;

private:
  struct Free {
    void operator()(XXH3_state_s* state) const;
  };
  std::unique_ptr<XXH3_state_s, Free> state_;
};

/// From the weakest to the strongest.
enum class Algorithm : std::uint8_t { md5, sha1, sha224, sha256, sha384, sha512 };
/// In lower case, as in the name of its command: "sha256".
const char* word_for(Algorithm algorithm);
/// The one whose sums have this many hex digits.
std::optional<Algorithm> algorithm_with_digits(std::size_t digits);

/// A standard hash, for comparing with one that another program has taken.
class Checksum {
public:
  explicit Checksum(Algorithm algorithm);
  void add(std::string_view bytes);
  std::string finish_hex();
  static std::string hex_of(Algorithm algorithm, std::string_view bytes);

private:
  struct Free {
    void operator()(evp_md_ctx_st* context) const;
  };
  std::unique_ptr<evp_md_ctx_st, Free> context_;
};

/// Few hosts have `xxh128sum`, and most have `sha256sum`.
struct Sha256 : Checksum {
  Sha256() : Checksum(Algorithm::sha256) {}
  static std::string of(std::string_view bytes) { return hex_of(Algorithm::sha256, bytes); }
};

/// The one that Drive always has.
struct Md5 : Checksum {
  Md5() : Checksum(Algorithm::md5) {}
  static std::string of(std::string_view bytes) { return hex_of(Algorithm::md5, bytes); }
};

}  // namespace stage
