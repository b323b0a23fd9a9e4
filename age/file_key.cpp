#include "age/file_key.hpp"

#include <algorithm>

#include "base/base64.hpp"
#include "base/random.hpp"
#include "base/text.hpp"

namespace stage::age {
namespace {

constexpr const char* kX25519 = "X25519";
constexpr const char* kScrypt = "scrypt";
constexpr std::size_t kSaltSize = 16;
/// As the age command has it. More would let a file claim over 4 GiB of memory.
constexpr int kMostLogWork = 22;

std::string label_of(const char* type) { return std::string("age-encryption.org/v1/") + type; }

Error malformed_stanza() { return {ErrorKind::damaged, "its header is garbled"}; }

Result<Secret> wrapping_key(const Secret& ours, std::string_view theirs,
                            const std::string& ephemeral, const Recipient& reader) {
  STAGE_ASSIGN(const Secret shared, x25519_shared(ours, theirs));
  return hkdf_sha256(shared, ephemeral + reader.point, label_of(kX25519));
}

// A wrapping key serves once, so the nonce is all zeros.
Result<std::string> wrapped(const Secret& file_key, const Secret& wrapping) {
  STAGE_ASSIGN(Cipher cipher, Cipher::with(wrapping));
  std::string body;
  STAGE_TRY(cipher.seal({}, file_key.bytes(), body));
  return body;
}

Result<std::string> mac_of(const Header& header, const Secret& file_key) {
  STAGE_ASSIGN(const Secret key, hkdf_sha256(file_key, "", "header"));
  return hmac_sha256(key, header.signed_text());
}

Result<Header> signed_header(std::vector<Stanza> stanzas, const Secret& file_key) {
  Header header{std::move(stanzas), ""};
  STAGE_ASSIGN(header.mac, mac_of(header, file_key));
  if (header.stanzas.empty() || header.text().size() > kLongestHeader)
    return usage_error("an encrypted file takes from 1 to 160 readers");
  return header;
}

Result<Secret> unwrapped(const Header& header, const Stanza& stanza, const Secret& wrapping) {
  STAGE_ASSIGN(Cipher cipher, Cipher::with(wrapping));
  std::string bytes;
  if (!cipher.open({}, stanza.body, bytes))
    return Error{ErrorKind::denied, "the passphrase is wrong"};
  Secret file_key(std::move(bytes));
  STAGE_ASSIGN(const std::string mac, mac_of(header, file_key));
  if (!are_the_same(mac, header.mac)) return Error{ErrorKind::damaged, "its header was changed"};
  return file_key;
}

/// The second word of a stanza of a known type, if all of the stanza has the right shape.
Result<std::string> argument_of(const Stanza& stanza, std::size_t words, std::size_t size) {
  auto bytes = stanza.words.size() == words ? from_base64(stanza.words[1]) : std::nullopt;
  if (!bytes || bytes->size() != size || stanza.body.size() != kFileKeySize + kTagSize)
    return malformed_stanza();
  return std::move(*bytes);
}

/// A passphrase also proves who wrote the file, unless there is another way in beside it.
Result<bool> has_a_passphrase(const Header& header) {
  const bool found = std::ranges::any_of(
      header.stanzas, [](const Stanza& stanza) { return stanza.words[0] == kScrypt; });
  if (found && header.stanzas.size() > 1) return malformed_stanza();
  return found;
}

}  // namespace

Result<Header> header_for(const Secret& file_key, std::span<const Recipient> readers) {
  std::vector<Stanza> stanzas;
  for (const Recipient& reader : readers) {
    STAGE_ASSIGN(const Identity ephemeral, Identity::generate());
    const std::string& share = ephemeral.recipient.point;
    STAGE_ASSIGN(const Secret key, wrapping_key(ephemeral.secret, reader.point, share, reader));
    STAGE_ASSIGN(std::string body, wrapped(file_key, key));
    stanzas.push_back({{kX25519, to_base64(share)}, std::move(body)});
  }
  return signed_header(std::move(stanzas), file_key);
}

Result<Header> header_for(const Secret& file_key, const Passphrase& passphrase) {
  if (passphrase.text.bytes().empty()) return usage_error("the passphrase is empty");
  const std::string salt = secure_random(kSaltSize);
  STAGE_ASSIGN(const Secret key,
               scrypt(passphrase.text, label_of(kScrypt) + salt, passphrase.log_work));
  STAGE_ASSIGN(std::string body, wrapped(file_key, key));
  return signed_header(
      {{{kScrypt, to_base64(salt), std::to_string(passphrase.log_work)}, std::move(body)}},
      file_key);
}

Result<Secret> file_key_in(const Header& header, std::span<const Identity> identities) {
  STAGE_ASSIGN(const bool wants_a_passphrase, has_a_passphrase(header));
  if (wants_a_passphrase) return Error{ErrorKind::denied, "it opens with a passphrase, not a key"};
  for (const Stanza& stanza : header.stanzas) {
    if (stanza.words[0] != kX25519) continue;
    STAGE_ASSIGN(const std::string share, argument_of(stanza, 2, kKeySize));
    for (const Identity& identity : identities) {
      STAGE_ASSIGN(const Secret key,
                   wrapping_key(identity.secret, share, share, identity.recipient));
      if (auto found = unwrapped(header, stanza, key); !found.is(ErrorKind::denied)) return found;
    }
  }
  return Error{ErrorKind::denied, "it was encrypted for another key"};
}

Result<Secret> file_key_in(const Header& header, const Passphrase& passphrase) {
  STAGE_ASSIGN(const bool wants_a_passphrase, has_a_passphrase(header));
  if (!wants_a_passphrase) return Error{ErrorKind::denied, "it opens with a key, not a passphrase"};
  const Stanza& stanza = header.stanzas[0];
  STAGE_ASSIGN(const std::string salt, argument_of(stanza, 3, kSaltSize));
  const int log_work = parse_integer<int>(stanza.words[2]).value_or(0);
  if (log_work < 1 || log_work > kMostLogWork || std::to_string(log_work) != stanza.words[2])
    return malformed_stanza();
  STAGE_ASSIGN(const Secret key, scrypt(passphrase.text, label_of(kScrypt) + salt, log_work));
  return unwrapped(header, stanza, key);
}

}  // namespace stage::age
