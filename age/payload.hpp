#pragma once

#include "age/file_key.hpp"

// After its header, an age file has a nonce and then chunks, each of which opens by itself.
namespace stage::age {

constexpr std::uint64_t kChunkSize = std::uint64_t{64} * 1024;

/// What the chunks take, after the header and the nonce.
std::uint64_t sealed_size(std::uint64_t plain_size);

/// Whom a file is for, and what opens one.
using Readers = std::variant<std::span<const Recipient>, Passphrase>;
using Opener = std::variant<std::span<const Identity>, Passphrase>;

/// Writes one file, under a key that nothing else has or can be given. So a file that was stopped
/// cannot be continued, and no nonce serves twice.
class Encryptor {
public:
  static Result<Encryptor> to(const Readers& readers);

  /// Its header and nonce.
  [[nodiscard]] const std::string& start() const { return start_; }
  [[nodiscard]] std::uint64_t stored_size(std::uint64_t plain_size) const;

  /// Gives the next bytes of the file. Up to a chunk is held back until it is known to be the last.
  Result<std::string> add(std::string_view plain, bool is_the_end);

private:
  Encryptor(std::string start, Cipher cipher);

  std::string start_;
  bool has_begun_ = false;
  Cipher cipher_;
  std::string held_back_;
  std::uint64_t chunks_ = 0;
  bool has_ended_ = false;
};

struct Range {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

/// Reads any part of one file, on one thread.
class Decryptor {
public:
  /// This much of a file's start is always enough for open().
  static constexpr std::size_t kLongestStart = kLongestHeader + 16;

  static Result<Decryptor> open(std::string_view start, std::uint64_t stored_size,
                                const Opener& opener);

  /// It follows from the stored size, so a cut shows only when the end is read.
  [[nodiscard]] std::uint64_t plain_size() const { return plain_size_; }

  /// The whole chunks that hold `plain`. Fails if that goes past the end.
  [[nodiscard]] Result<Range> stored_range(Range plain) const;
  /// `stored` is what the file has at stored_range(). Gives nothing of it unless all is sound.
  Result<std::string> read(Range plain, std::string_view stored);

private:
  Decryptor(Cipher cipher, std::uint64_t start_size, std::uint64_t plain_size)
      : cipher_(std::move(cipher)), start_size_(start_size), plain_size_(plain_size) {}

  Cipher cipher_;
  std::uint64_t start_size_;
  std::uint64_t plain_size_;
};

/// For a file that fits in memory.
Result<std::string> encrypted(std::string_view plain, const Readers& readers);
Result<std::string> decrypted(std::string_view stored, const Opener& opener);

}  // namespace stage::age
