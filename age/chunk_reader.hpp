#pragma once

#include "age/payload.hpp"

namespace stage::age {

/// Opens a stretch of one file, chunk by chunk, as its stored bytes come.
class ChunkReader {
public:
  /// For the chunks that hold `plain`, or else for all. See Decryptor::open().
  static Result<ChunkReader> open(std::string_view start, std::uint64_t stored_size,
                                  const Opener& opener, std::optional<Range> plain = {});

  /// What add() is to get. With the first chunk comes the file's start, which must be as given.
  [[nodiscard]] Range stored_range() const { return stored_; }
  void add(std::string_view stored);

  struct Chunk {
    Range range;
    Result<std::string> plain;
  };
  /// Empty until more has been added. It goes on after a chunk that is damaged.
  std::optional<Chunk> next();
  [[nodiscard]] std::uint64_t position() const { return position_; }
  [[nodiscard]] bool is_done() const {
    return dropped_ + taken_ == stored_.offset + stored_.length;
  }

private:
  explicit ChunkReader(Decryptor decryptor) : decryptor_(std::move(decryptor)) {}

  Decryptor decryptor_;
  std::string start_;
  Range stored_;
  std::uint64_t position_ = 0;
  /// The file from `dropped_` on, of which `taken_` bytes have been opened.
  std::string fetched_;
  std::uint64_t dropped_ = 0;
  std::uint64_t taken_ = 0;
};

}  // namespace stage::age
