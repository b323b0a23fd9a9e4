#include "age/payload.hpp"

#include <algorithm>
#include <utility>

#include "base/random.hpp"

namespace stage::age {
namespace {

constexpr std::size_t kNonceSize = Decryptor::kLongestStart - kLongestHeader;
constexpr std::uint64_t kStoredChunkSize = kChunkSize + kTagSize;

/// An empty file has one chunk, which is empty too.
std::uint64_t last_chunk_of(std::uint64_t plain_size) {
  return plain_size == 0 ? 0 : (plain_size - 1) / kChunkSize;
}

Cipher::Nonce nonce_of(std::uint64_t chunk, bool is_last) {
  Cipher::Nonce nonce{};
  nonce.back() = is_last ? 1 : 0;
  for (std::size_t at = nonce.size() - 2; chunk != 0; chunk >>= 8) nonce[at--] = chunk & 0xff;
  return nonce;
}

Result<Cipher> payload_cipher(const Secret& file_key, std::string_view nonce) {
  STAGE_ASSIGN(const Secret key, hkdf_sha256(file_key, nonce, "payload"));
  return Cipher::with(key);
}

Error cut_short() { return {ErrorKind::damaged, "it is cut short"}; }

}  // namespace

std::uint64_t sealed_size(std::uint64_t plain_size) {
  return plain_size + kTagSize * (last_chunk_of(plain_size) + 1);
}

Encryptor::Encryptor(std::string start, Cipher cipher)
    : start_(std::move(start)), cipher_(std::move(cipher)) {}

Result<Encryptor> Encryptor::to(const Readers& readers) {
  const Secret file_key(secure_random(kFileKeySize));
  STAGE_ASSIGN(const Header header,
               std::visit([&](const auto& some) { return header_for(file_key, some); }, readers));
  const std::string nonce = secure_random(kNonceSize);
  STAGE_ASSIGN(Cipher cipher, payload_cipher(file_key, nonce));
  return Encryptor(header.text() + nonce, std::move(cipher));
}

std::uint64_t Encryptor::stored_size(std::uint64_t plain_size) const {
  return start_.size() + sealed_size(plain_size);
}

Result<std::string> Encryptor::add(std::string_view plain, bool is_the_end) {
  // A failure ends the file too, as it would have a gap.
  if (std::exchange(has_ended_, true))
    return Error{ErrorKind::failed, "an encrypted file cannot be added to"};
  std::string out = std::exchange(has_begun_, true) ? "" : start_;
  out.reserve(out.size() + sealed_size(held_back_.size() + plain.size()));
  while (held_back_.size() + plain.size() > kChunkSize) {
    const std::string_view part = plain.substr(0, kChunkSize - held_back_.size());
    plain.remove_prefix(part.size());
    STAGE_TRY(cipher_.seal(nonce_of(chunks_++, false),
                           held_back_.empty() ? part : held_back_.append(part), out));
    held_back_.clear();
  }
  held_back_ += plain;
  if (is_the_end) STAGE_TRY(cipher_.seal(nonce_of(chunks_++, true), held_back_, out));
  has_ended_ = is_the_end;
  return out;
}

Result<Decryptor> Decryptor::open(std::string_view start, std::uint64_t stored_size,
                                  const Opener& opener) {
  STAGE_ASSIGN(const Header header, parse_header(start));
  STAGE_ASSIGN(const Secret file_key,
               std::visit([&](const auto& one) { return file_key_in(header, one); }, opener));
  const std::uint64_t start_size = header.text().size() + kNonceSize;
  if (start.size() < start_size || stored_size < start_size + kTagSize) return cut_short();
  const std::uint64_t sealed = stored_size - start_size;
  const std::uint64_t plain_size = sealed - kTagSize * ((sealed - 1) / kStoredChunkSize + 1);
  if (sealed_size(plain_size) != sealed) return cut_short();
  STAGE_ASSIGN(Cipher cipher,
               payload_cipher(file_key, start.substr(start_size - kNonceSize, kNonceSize)));
  return Decryptor(std::move(cipher), start_size, plain_size);
}

Result<Range> Decryptor::stored_range(Range plain) const {
  if (plain.offset > plain_size_ || plain.length > plain_size_ - plain.offset) return cut_short();
  const std::uint64_t first = std::min(plain.offset / kChunkSize, last_chunk_of(plain_size_));
  const std::uint64_t last = std::max(first, last_chunk_of(plain.offset + plain.length));
  const std::uint64_t end = std::min((last + 1) * kStoredChunkSize, sealed_size(plain_size_));
  return Range{start_size_ + first * kStoredChunkSize, end - first * kStoredChunkSize};
}

Result<std::string> Decryptor::read(Range plain, std::string_view stored) {
  STAGE_ASSIGN(const Range chunks, stored_range(plain));
  if (stored.size() != chunks.length) return cut_short();
  const std::uint64_t first = (chunks.offset - start_size_) / kStoredChunkSize;
  std::string out;
  out.reserve(stored.size());
  for (std::uint64_t at = 0, chunk = first; at < stored.size(); at += kStoredChunkSize, ++chunk) {
    if (!cipher_.open(nonce_of(chunk, chunk == last_chunk_of(plain_size_)),
                      stored.substr(at, kStoredChunkSize), out))
      return Error{ErrorKind::damaged, "it was changed or cut short"};
  }
  out.erase(0, plain.offset - first * kChunkSize);
  out.resize(plain.length);
  return out;
}

Result<std::string> encrypted(std::string_view plain, const Readers& readers) {
  STAGE_ASSIGN(Encryptor file, Encryptor::to(readers));
  return file.add(plain, /*is_the_end=*/true);
}

Result<std::string> decrypted(std::string_view stored, const Opener& opener) {
  STAGE_ASSIGN(Decryptor file, Decryptor::open(stored, stored.size(), opener));
  const Range all{0, file.plain_size()};
  STAGE_ASSIGN(const Range chunks, file.stored_range(all));
  return file.read(all, stored.substr(chunks.offset));
}

}  // namespace stage::age
