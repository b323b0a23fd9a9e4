#pragma once

#include "age/payload.hpp"
#include "base/digest.hpp"
#include "base/units.hpp"
#include "sync/state/table.hpp"

// A backup's pack is a tar in zstd frames, each of which opens by itself. A long one is cut into
// parts. In an encrypted backup each part is an age file.
namespace stage::backup {

constexpr std::string_view kTarSuffix = ".tar";
constexpr std::string_view kCompressedTarSuffix = ".tar.zst";
constexpr std::string_view kIndexSuffix = ".index.zst";
constexpr std::string_view kAgeSuffix = ".age";

/// To read one small file costs about this much of its pack.
constexpr std::uint32_t kSharedFrameSize = 64 * kKiB;
/// For a pack of many files whose tar starts like this.
std::uint32_t frame_size_for(std::string_view start);
/// Bounds what a crafted pack can make a reader hold.
constexpr std::uint32_t kLargestFrame = 16 * kMiB;

/// How a pack is written, and what its files' names end with.
struct PackForm {
  bool is_compressed = false;
  std::optional<age::Recipient> recipient;
  /// Its members never come here, so the place compresses it once the tar is whole.
  bool is_compressed_there = false;

  /// Of the last part, which is most often the only one.
  [[nodiscard]] std::string tar_suffix() const;
  /// Of the others, from 1.
  [[nodiscard]] std::string part_suffix(std::size_t number) const;
  [[nodiscard]] std::string index_suffix() const;
};

std::string_view without_age_suffix(std::string_view path);
bool is_a_compressed_pack(std::string_view path);
/// Empty unless `name` is that of a part before the last.
std::optional<std::size_t> part_number_in(std::string_view name);

struct PackPart {
  std::uint64_t plain_size = 0;
  /// How much of the tar each frame holds, but for the last.
  std::uint32_t frame_size = 0;
  /// Where each frame ends, before any encryption.
  std::vector<std::uint64_t> frame_ends;
  /// If it is encrypted: its header and nonce, and the SHA-256 of its file.
  std::string start;
  std::string sha256;

  [[nodiscard]] std::uint64_t start_of_frame(std::size_t frame) const {
    return frame == 0 ? 0 : frame_ends[frame - 1];
  }
  [[nodiscard]] std::uint64_t stored_size() const;
};

/// All that it takes to read any range of a compressed pack with one request.
struct PackShape {
  std::vector<PackPart> parts;

  /// From fields, one for each part.
  static std::optional<PackShape> parse(std::span<const std::string_view> fields);
  [[nodiscard]] std::string fields() const;

  [[nodiscard]] std::uint64_t plain_size() const;
};

/// Makes one part of a pack out of a stretch of its tar.
class PartEncoder {
public:
  static Result<PartEncoder> start(const PackForm& form, std::uint32_t frame_size);

  /// Gives the next bytes of its file.
  Result<std::string> add(std::string_view plain, bool is_the_end);
  /// Complete after the end.
  [[nodiscard]] const PackPart& part() const { return part_; }

private:
  void add_frame(std::string_view plain, std::string& frames);

  PackPart part_;
  std::string unframed_;
  std::optional<age::Encryptor> encryptor_;
  Sha256 sha256_;
};

}  // namespace stage::backup
