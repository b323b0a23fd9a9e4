#include "age/primitives.hpp"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>

#include <limits>

namespace stage::age {
namespace {

using KeyHandle = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Derivation = std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)>;

// OpenSSL takes a null pointer for "not given", which is not the same as empty.
const unsigned char* input_of(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.empty() ? "" : bytes.data());
}
unsigned char* output_at(std::string& bytes, std::size_t offset = 0) {
  return reinterpret_cast<unsigned char*>(bytes.data() + offset);
}
int length_of(std::string_view bytes) { return static_cast<int>(bytes.size()); }

Error refused(const std::string& algorithm) {
  return {ErrorKind::failed, "this system's OpenSSL could not run " + algorithm,
          "if it is in FIPS mode, use the release's tarball"};
}

KeyHandle x25519_key(const Secret& key) {
  return {EVP_PKEY_new_raw_private_key(EVP_PKEY_X25519, nullptr, input_of(key.bytes()),
                                       key.bytes().size()),
          EVP_PKEY_free};
}

std::optional<Secret> derived(const Derivation& derivation) {
  std::string key(kKeySize, '\0');
  std::size_t size = key.size();
  if (EVP_PKEY_derive(derivation.get(), output_at(key), &size) > 0) return Secret(std::move(key));
  // This thread's next use of TLS would take the error for its own.
  ERR_clear_error();
  return std::nullopt;
}

}  // namespace

Secret::~Secret() { OPENSSL_cleanse(bytes_.data(), bytes_.capacity()); }

Result<Secret> hkdf_sha256(const Secret& input, std::string_view salt, std::string_view info) {
  const Derivation hkdf(EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY_CTX* const context = hkdf.get();
  const bool is_ready =
      context != nullptr && EVP_PKEY_derive_init(context) > 0 &&
      EVP_PKEY_CTX_set_hkdf_md(context, EVP_sha256()) > 0 &&
      EVP_PKEY_CTX_set1_hkdf_key(context, input_of(input.bytes()), length_of(input.bytes())) > 0 &&
      EVP_PKEY_CTX_set1_hkdf_salt(context, input_of(salt), length_of(salt)) > 0 &&
      EVP_PKEY_CTX_add1_hkdf_info(context, input_of(info), length_of(info)) > 0;
  auto key = is_ready ? derived(hkdf) : std::nullopt;
  if (!key) return refused("HKDF");
  return std::move(*key);
}

Result<std::string> hmac_sha256(const Secret& key, std::string_view text) {
  std::string mac(kKeySize, '\0');
  if (HMAC(EVP_sha256(), key.bytes().data(), length_of(key.bytes()), input_of(text), text.size(),
           output_at(mac), nullptr) == nullptr)
    return refused("HMAC");
  return mac;
}

bool are_the_same(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

Result<Secret> scrypt(const Secret& passphrase, std::string_view salt, int log_work) {
  // OpenSSL's own limit on memory is below age's usual work.
  constexpr auto kNoLimit = std::numeric_limits<std::uint64_t>::max();
  std::string key(kKeySize, '\0');
  if (EVP_PBE_scrypt(passphrase.bytes().data(), passphrase.bytes().size(), input_of(salt),
                     salt.size(), std::uint64_t{1} << log_work, 8, 1, kNoLimit, output_at(key),
                     key.size()) != 1)
    return refused("scrypt");
  return Secret(std::move(key));
}

Result<std::string> x25519_public_half(const Secret& key) {
  const KeyHandle ours = x25519_key(key);
  std::string point(kKeySize, '\0');
  std::size_t size = point.size();
  if (!ours || EVP_PKEY_get_raw_public_key(ours.get(), output_at(point), &size) != 1)
    return refused("X25519");
  return point;
}

Result<Secret> x25519_shared(const Secret& key, std::string_view point) {
  const KeyHandle ours = x25519_key(key);
  const KeyHandle theirs(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, nullptr, input_of(point), point.size()),
      EVP_PKEY_free);
  if (!ours || !theirs) return refused("X25519");
  const Derivation exchange(EVP_PKEY_CTX_new(ours.get(), nullptr), EVP_PKEY_CTX_free);
  if (!exchange || EVP_PKEY_derive_init(exchange.get()) <= 0 ||
      EVP_PKEY_derive_set_peer(exchange.get(), theirs.get()) <= 0)
    return refused("X25519");
  auto secret = derived(exchange);
  if (!secret) return Error{ErrorKind::damaged, "a public key in it is not safe to use"};
  return std::move(*secret);
}

Cipher::Cipher() : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {}

Result<Cipher> Cipher::with(const Secret& key) {
  Cipher cipher;
  if (!cipher.context_ || key.bytes().size() != kKeySize ||
      EVP_CipherInit_ex(cipher.context_.get(), EVP_chacha20_poly1305(), nullptr,
                        input_of(key.bytes()), nullptr, 1) != 1)
    return refused("ChaCha20-Poly1305");
  return cipher;
}

Status Cipher::seal(const Nonce& nonce, std::string_view plain, std::string& out) {
  EVP_CIPHER_CTX* const context = context_.get();
  const std::size_t start = out.size();
  out.resize(start + plain.size() + kTagSize);
  unsigned char* const tag = output_at(out, start + plain.size());
  int count = 0;
  if (EVP_CipherInit_ex(context, nullptr, nullptr, nullptr, nonce.data(), 1) == 1 &&
      EVP_CipherUpdate(context, output_at(out, start), &count, input_of(plain), length_of(plain)) ==
          1 &&
      EVP_CipherFinal_ex(context, tag, &count) == 1 &&
      EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, kTagSize, tag) == 1)
    return {};
  out.resize(start);
  return refused("ChaCha20-Poly1305");
}

bool Cipher::open(const Nonce& nonce, std::string_view sealed, std::string& out) {
  if (sealed.size() < kTagSize) return false;
  EVP_CIPHER_CTX* const context = context_.get();
  const std::string_view text = sealed.substr(0, sealed.size() - kTagSize);
  std::array<char, kTagSize> tag{};
  sealed.copy(tag.data(), kTagSize, text.size());
  const std::size_t start = out.size();
  out.resize(start + text.size());
  int count = 0;
  const bool is_sound =
      EVP_CipherInit_ex(context, nullptr, nullptr, nullptr, nonce.data(), 0) == 1 &&
      EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, kTagSize, tag.data()) == 1 &&
      EVP_CipherUpdate(context, output_at(out, start), &count, input_of(text), length_of(text)) ==
          1 &&
      EVP_CipherFinal_ex(context, output_at(out, out.size()), &count) == 1;
  if (!is_sound) out.resize(start);
  return is_sound;
}

}  // namespace stage::age
