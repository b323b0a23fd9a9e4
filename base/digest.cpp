#include "base/digest.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <xxhash.h>
#ifdef STAGE_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/random.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

// These calls fail only without memory, and a wrong digest must never come of that.
void require(bool succeeded) {
  if (!succeeded) std::abort();
}

}  // namespace

Digest Digest::of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

std::optional<Digest> Digest::parse(std::string_view hex) {
  if (hex.size() != 32) return std::nullopt;
  const auto high = parse_integer<std::uint64_t>(hex.substr(0, 16), 16);
  const auto low = parse_integer<std::uint64_t>(hex.substr(16), 16);
  if (!high || !low) return std::nullopt;
  return Digest{*high, *low};
}

std::string Digest::hex() const { return fmt::format(FMT_COMPILE("{:016x}{:016x}"), high, low); }

std::size_t DigestHash::operator()(Digest digest) const noexcept {
  static const XXH64_hash_t seed = random_number();
  return XXH3_64bits_withSeed(&digest, sizeof digest, seed);
}

Hasher::Hasher() : state_(XXH3_createState()) {
  require(XXH3_128bits_reset(state_.get()) == XXH_OK);
}

void Hasher::Free::operator()(XXH3_state_s* state) const { XXH3_freeState(state); }

void Hasher::add(std::string_view bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

Digest Hasher::digest() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return {hash.high64, hash.low64};
}

const char* word_for(Algorithm algorithm) {
  return std::array{
      "md5", "sha1", "sha224", "sha256", "sha384", "sha512"}[static_cast<std::size_t>(algorithm)];
}

std::optional<Algorithm> algorithm_with_digits(std::size_t digits) {
  constexpr std::array<std::size_t, 6> kDigits{32, 40, 56, 64, 96, 128};
  const auto* const found = std::ranges::find(kDigits, digits);
  if (found == kDigits.end()) return std::nullopt;
  return static_cast<Algorithm>(found - kDigits.begin());
}

Checksum::Checksum(Algorithm algorithm) : context_(EVP_MD_CTX_new()) {
  // Clusters in FIPS mode offer MD5 only when it is asked for as outside that standard.
  const std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> method(
      EVP_MD_fetch(nullptr, word_for(algorithm), "-fips"), EVP_MD_free);
  require(context_ && method && EVP_DigestInit_ex(context_.get(), method.get(), nullptr) == 1);
}

void Checksum::Free::operator()(evp_md_ctx_st* context) const { EVP_MD_CTX_free(context); }

void Checksum::add(std::string_view bytes) {
  require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
}

std::string Checksum::hex_of(Algorithm algorithm, std::string_view bytes) {
  Checksum sum(algorithm);
  sum.add(bytes);
  return sum.finish_hex();
}

std::string Checksum::finish_hex() {
  std::string sum(EVP_MD_CTX_get_size(context_.get()), '\0');
  require(EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(sum.data()),
                             nullptr) == 1);
  return to_hex(sum);
}

}  // namespace stage
