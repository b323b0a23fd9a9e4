#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace stage {

using ByteSink = std::function<Status(std::string_view)>;

/// A small block in one step, at one of zstd's fastest levels.
std::string squeezed(std::string_view bytes);
/// The same to be kept: at a usual level if a sample shows a gain, and else hardly at all.
std::string framed(std::string_view bytes);
/// The share of its size that compression saves, judged by a sample.
double likely_gain(std::string_view bytes);

struct FrameSizes {
  std::size_t stored = 0;
  std::size_t plain = 0;
};
/// Of the frame that `bytes` start with. Empty unless it is all there.
std::optional<FrameSizes> first_frame_in(std::string_view bytes);
/// Empty if it is damaged, or would be longer than `limit`.
std::optional<std::string> expanded(std::string_view bytes, std::size_t limit);

/// Writes one zstd frame, with a checksum of its content.
class Compressor {
public:
  explicit Compressor(ByteSink sink);
  Status add(std::string_view bytes) { return run(bytes, /*last=*/false); }
  Status finish() { return run({}, /*last=*/true); }

private:
  Status run(std::string_view bytes, bool last);

  ByteSink sink_;
  std::shared_ptr<ZSTD_CCtx_s> context_;
  std::string buffer_;
};

class Decompressor {
public:
  explicit Decompressor(ByteSink sink);
  Status add(std::string_view bytes);
  /// Fails if the frame was cut short. Only now is the checksum known to be right.
  Status finish() const;

private:
  ByteSink sink_;
  std::shared_ptr<ZSTD_DCtx_s> context_;
  std::string buffer_;
  bool frame_ended_ = false;
};

}  // namespace stage
