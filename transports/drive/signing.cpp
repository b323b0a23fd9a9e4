#include "transports/drive/signing.hpp"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rand.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "base/base64.hpp"
#include "base/digest.hpp"
#include "base/text.hpp"

namespace stage::drive {
namespace {

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string base64_url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  return text;
}

}  // namespace

std::string random_secret() {
  std::string bytes(32, '\0');
  if (RAND_bytes(bytes_of(bytes), static_cast<int>(bytes.size())) != 1)
    throw std::runtime_error("this system gives no random numbers");
  return base64_url(bytes);
}

std::string challenge_for(const std::string& verifier) {
  return base64_url(from_hex(Sha256::of(verifier)).value_or(""));
}

Result<std::string> signed_token(const std::string& claims, const std::string& private_key) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(
      BIO_new_mem_buf(private_key.data(), static_cast<int>(private_key.size())), BIO_free);
  // Without a passphrase, OpenSSL would ask for one on the terminal.
  std::string passphrase;
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(pem.get(), nullptr, nullptr, passphrase.data()), EVP_PKEY_free);
  const Error unusable{ErrorKind::login, "the service account's private key cannot be used",
                       "download a new key from Google's console"};
  if (!key) return unusable;

  std::string token = base64_url(R"({"alg":"RS256","typ":"JWT"})") + '.' + base64_url(claims);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> signer(EVP_MD_CTX_new(),
                                                                       EVP_MD_CTX_free);
  std::size_t size = EVP_PKEY_get_size(key.get());
  std::string signature(size, '\0');
  if (EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(signer.get(), bytes_of(signature), &size, bytes_of(token), token.size()) != 1)
    return unusable;
  return token + '.' + base64_url(signature.substr(0, size));
}

}  // namespace stage::drive
