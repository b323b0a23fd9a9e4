#include "age/chunk_reader.hpp"

#include <algorithm>
#include <utility>

namespace stage::age {

Result<ChunkReader> ChunkReader::open(std::string_view start, std::uint64_t stored_size,
                                      const Opener& opener, std::optional<Range> plain) {
  STAGE_ASSIGN(Decryptor decryptor, Decryptor::open(start, stored_size, opener));
  const Range wanted = plain.value_or(Range{0, decryptor.plain_size()});
  STAGE_ASSIGN(const Range chunks, decryptor.stored_range(wanted));
  ChunkReader reader(std::move(decryptor));
  reader.position_ = wanted.offset / kChunkSize * kChunkSize;
  if (reader.position_ == 0) reader.start_ = start.substr(0, chunks.offset);
  reader.stored_ = {chunks.offset - reader.start_.size(), chunks.length + reader.start_.size()};
  reader.dropped_ = reader.stored_.offset;
  return reader;
}

void ChunkReader::add(std::string_view stored) {
  fetched_.erase(0, taken_).append(stored);
  dropped_ += std::exchange(taken_, 0);
}

std::optional<ChunkReader::Chunk> ChunkReader::next() {
  if (is_done()) return std::nullopt;
  const Range range{position_, std::min(kChunkSize, decryptor_.plain_size() - position_)};
  const auto [offset, length] = *decryptor_.stored_range(range);
  if (offset + length > dropped_ + fetched_.size()) return std::nullopt;
  taken_ = offset + length - dropped_;
  position_ += range.length;
  if (range.offset == 0 && !fetched_.starts_with(start_))
    return Chunk{range, Error{ErrorKind::damaged, "its header was changed"}};
  return Chunk{
      range, decryptor_.read(range, std::string_view(fetched_).substr(offset - dropped_, length))};
}

}  // namespace stage::age
