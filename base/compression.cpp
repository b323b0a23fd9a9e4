#include "base/compression.hpp"

#include <zstd.h>

#include "base/text.hpp"
#include "base/units.hpp"

namespace stage {

namespace {

std::string at_level(int level, std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> kContext(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  std::string out(ZSTD_compressBound(bytes.size()), '\0');
  out.resize(
      ZSTD_compressCCtx(kContext.get(), out.data(), out.size(), bytes.data(), bytes.size(), level));
  return out;
}

}  // namespace

std::string squeezed(std::string_view bytes) { return at_level(-1, bytes); }

double likely_gain(std::string_view bytes) {
  constexpr std::size_t kSlices = 8;
  constexpr std::size_t kSliceSize = 1024;
  const std::size_t step = std::max(kSliceSize, bytes.size() / kSlices);
  std::string sample;
  for (std::size_t at = 0; at < bytes.size(); at += step) sample += bytes.substr(at, kSliceSize);
  return 1 - static_cast<double>(at_level(1, sample).size()) /
                 static_cast<double>(std::max<std::size_t>(sample.size(), 1));
}

std::string framed(std::string_view bytes) {
  constexpr double kLeastGain = 0.04;
  // In a short frame zstd has little to refer back to, so a closer search pays. At level 6 one core
  // about fills a gigabit.
  const int level = bytes.size() < kMiB ? 6 : ZSTD_CLEVEL_DEFAULT;
  return at_level(likely_gain(bytes) < kLeastGain ? ZSTD_minCLevel() : level, bytes);
}

std::optional<FrameSizes> first_frame_in(std::string_view bytes) {
  const std::size_t stored = ZSTD_findFrameCompressedSize(bytes.data(), bytes.size());
  if (ZSTD_isError(stored) != 0) return std::nullopt;
  return FrameSizes{stored, ZSTD_getFrameContentSize(bytes.data(), bytes.size())};
}

std::optional<std::string> expanded(std::string_view bytes, std::size_t limit) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> kContext(
      ZSTD_createDCtx(), ZSTD_freeDCtx);
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size > limit) return std::nullopt;
  std::string out(size, '\0');
  if (ZSTD_decompressDCtx(kContext.get(), out.data(), size, bytes.data(), bytes.size()) != size)
    return std::nullopt;
  return out;
}

Compressor::Compressor(ByteSink sink)
    : sink_(std::move(sink)),
      context_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      buffer_(ZSTD_CStreamOutSize(), '\0') {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  // Digests do not compress, so higher levels buy little.
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
}

Status Compressor::run(std::string_view bytes, bool last) {
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  for (;;) {
    ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
    const std::size_t left =
        ZSTD_compressStream2(context_.get(), &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) return Error{ErrorKind::failed, ZSTD_getErrorName(left)};
    if (out.pos > 0) STAGE_TRY(sink_({buffer_.data(), out.pos}));
    if (last ? left == 0 : in.pos == in.size) return {};
  }
}

Decompressor::Decompressor(ByteSink sink)
    : sink_(std::move(sink)),
      context_(ZSTD_createDCtx(), ZSTD_freeDCtx),
      buffer_(ZSTD_DStreamOutSize(), '\0') {}

Status Decompressor::add(std::string_view bytes) {
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  // zstd keeps back a frame's last byte until all of the output has been taken.
  while (in.pos < in.size) {
    ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
    const std::size_t left = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(left) != 0) {
      return Error{ErrorKind::damaged, lowercase(ZSTD_getErrorName(left))};
    }
    frame_ended_ = left == 0;
    STAGE_TRY(sink_({buffer_.data(), out.pos}));
  }
  return {};
}

Status Decompressor::finish() const {
  return frame_ended_ ? Status{} : Error{ErrorKind::damaged, "it is cut short"};
}

}  // namespace stage
