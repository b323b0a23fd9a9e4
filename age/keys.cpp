#include "age/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "age/bech32.hpp"
#include "base/random.hpp"
#include "base/text.hpp"

namespace stage::age {
namespace {

constexpr std::string_view kPublicPrefix = "age";
constexpr std::string_view kSecretPrefix = "age-secret-key-";
constexpr const char* kHowToMakeOne = "make an X25519 key with age-keygen";

/// What else a line may be, by how it starts in lower case. The first match counts.
struct OtherKind {
  std::string_view start;
  std::string_view name;
};
constexpr std::array<OtherKind, 7> kUnsupported{{
    {"age-secret-key-pq-1", "a post-quantum key"},
    {"age1pq1", "a post-quantum key"},
    {"age-plugin-", "a plugin's key"},
    {"ssh-", "an SSH key"},
    {"-----begin openssh ", "an SSH key"},
    {"-----begin rsa ", "an RSA key"},
    {"-----begin pgp ", "a PGP key"},
}};

Status refuse_other_kinds(std::string_view line) {
  for (const auto& [start, name] : kUnsupported) {
    if (line.starts_with(start))
      return usage_error(fmt::format("it is {}, which is not supported", name), kHowToMakeOne);
  }
  return {};
}

std::optional<std::string> key_in(std::string_view prefix, std::string_view line) {
  auto bytes = from_bech32(prefix, line);
  return bytes && bytes->size() == kKeySize ? std::move(bytes) : std::nullopt;
}

}  // namespace

Result<Recipient> Recipient::parse(std::string_view text) {
  const std::string line = lowercase(trimmed(text));
  if (auto point = key_in(kPublicPrefix, line)) return Recipient{std::move(*point)};
  STAGE_TRY(refuse_other_kinds(line));
  if (line.starts_with(kSecretPrefix))
    return usage_error("it is a secret key", "give its public half, which age-keygen -y prints");
  return usage_error(line.starts_with("age1") ? "it is mistyped or cut short"
                                              : "it is not a public key, which starts with age1");
}

std::string Recipient::text() const { return to_bech32(kPublicPrefix, point); }

Result<Identity> Identity::generate() { return from(Secret(secure_random(kKeySize))); }

Result<Identity> Identity::from(Secret secret) {
  STAGE_ASSIGN(std::string point, x25519_public_half(secret));
  return Identity{std::move(secret), {std::move(point)}};
}

std::string Identity::text() const {
  std::string line = to_bech32(kSecretPrefix, secret.bytes());
  std::ranges::transform(line, line.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  return line;
}

Result<std::vector<Identity>> identities_in(std::string_view file) {
  if (is_utf16(file)) return usage_error("it is saved as UTF-16", "save it as UTF-8");
  std::vector<Identity> identities;
  int number = 0;
  for (const std::string_view saved : saved_lines(file)) {
    ++number;
    const Secret lowered(lowercase(trimmed(saved)));
    const std::string_view line = lowered.bytes();
    if (line.empty() || line.starts_with('#')) continue;
    if (auto secret = key_in(kSecretPrefix, line)) {
      STAGE_ASSIGN(Identity identity, Identity::from(Secret(std::move(*secret))));
      identities.push_back(std::move(identity));
      continue;
    }
    STAGE_TRY(refuse_other_kinds(line));
    if (line.starts_with("age1"))
      return usage_error("it is a public key, which opens nothing",
                         "give the file with the line AGE-SECRET-KEY-1...");
    return usage_error(fmt::format("line {} is {}", number,
                                   line.starts_with(kSecretPrefix)
                                       ? "a key that is mistyped or cut short"
                                       : "not an age key"));
  }
  if (identities.empty()) return usage_error("it holds no key", kHowToMakeOne);
  return identities;
}

}  // namespace stage::age
