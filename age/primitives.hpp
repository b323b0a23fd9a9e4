#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.hpp"

struct evp_cipher_ctx_st;

// What the age format needs of OpenSSL. Any call may be refused, as by a host in FIPS mode.
namespace stage::age {

constexpr std::size_t kKeySize = 32;
constexpr std::size_t kTagSize = 16;

/// Bytes that are wiped when they are dropped.
class Secret {
public:
  explicit Secret(std::string bytes) : bytes_(std::move(bytes)) {}
  Secret(const Secret&) = default;
  Secret(Secret&&) = default;
  Secret& operator=(const Secret&) = delete;
  ~Secret();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

private:
  std::string bytes_;
};

Result<Secret> hkdf_sha256(const Secret& input, std::string_view salt, std::string_view info);
Result<std::string> hmac_sha256(const Secret& key, std::string_view text);
/// Takes the same time wherever they differ.
bool are_the_same(std::string_view a, std::string_view b);

/// With r = 8 and p = 1, which takes 2^`log_work` KiB of memory.
Result<Secret> scrypt(const Secret& passphrase, std::string_view salt, int log_work);

Result<std::string> x25519_public_half(const Secret& key);
/// Fails as `damaged` for a point of low order, with which anyone would know the secret.
Result<Secret> x25519_shared(const Secret& key, std::string_view point);

/// ChaCha20-Poly1305 under one key, for one thread.
class Cipher {
public:
  using Nonce = std::array<unsigned char, 12>;

  static Result<Cipher> with(const Secret& key);

  /// Appends the ciphertext and its tag to `out`.
  Status seal(const Nonce& nonce, std::string_view plain, std::string& out);
  /// Appends to `out`, and only if the tag is right.
  [[nodiscard]] bool open(const Nonce& nonce, std::string_view sealed, std::string& out);

private:
  Cipher();

  std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> context_;
};

}  // namespace stage::age
