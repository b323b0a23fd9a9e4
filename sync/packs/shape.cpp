#include "sync/packs/shape.hpp"

#include <fmt/format.h>

#include "base/base64.hpp"
#include "base/compression.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kPartMark = ".part";

std::optional<PackPart> parse_part(std::string_view field) {
  const auto words = split(field, ':');
  if (words.size() != 3 && words.size() != 5) return std::nullopt;
  PackPart part{parse_integer<std::uint64_t>(words[0]).value_or(0),
                parse_integer<std::uint32_t>(words[1]).value_or(0)};
  for (const std::string_view word : split(words[2], ',')) {
    const std::uint32_t size = parse_integer<std::uint32_t>(word).value_or(0);
    if (size == 0 || size > 2 * kLargestFrame) return std::nullopt;
    part.frame_ends.push_back(part.start_of_frame(part.frame_ends.size()) + size);
  }
  if (words.size() == 5) {
    part.start = from_base64(words[3]).value_or("");
    part.sha256 = words[4];
    if (part.start.empty()) return std::nullopt;
  }
  const bool adds_up = part.plain_size > 0 && part.frame_size > 0 &&
                       part.frame_size <= kLargestFrame &&
                       (part.plain_size - 1) / part.frame_size + 1 == part.frame_ends.size();
  return adds_up ? std::optional(std::move(part)) : std::nullopt;
}

}  // namespace

// Text shrinks more in longer frames, which then cost little more to fetch.
std::uint32_t frame_size_for(std::string_view start) {
  return likely_gain(start) < 0.5 ? kSharedFrameSize : 8 * kSharedFrameSize;
}

std::string PackForm::tar_suffix() const {
  return std::string(is_compressed ? kCompressedTarSuffix : kTarSuffix) +=
         recipient ? kAgeSuffix : "";
}

std::string PackForm::part_suffix(std::size_t number) const {
  return fmt::format("{}{:06}.zst{}", kPartMark, number, recipient ? kAgeSuffix : "");
}

std::string PackForm::index_suffix() const {
  return std::string(kIndexSuffix) += recipient ? kAgeSuffix : "";
}

std::string_view without_age_suffix(std::string_view path) {
  if (path.ends_with(kAgeSuffix)) path.remove_suffix(kAgeSuffix.size());
  return path;
}

bool is_a_compressed_pack(std::string_view path) {
  return without_age_suffix(path).ends_with(kCompressedTarSuffix);
}

std::optional<std::size_t> part_number_in(std::string_view name) {
  const std::size_t mark = name.find(kPartMark);
  if (mark == std::string_view::npos) return std::nullopt;
  name.remove_prefix(mark + kPartMark.size());
  return parse_integer<std::size_t>(name.substr(0, name.find(".zst")));
}

std::uint64_t PackPart::stored_size() const {
  return start.empty() ? frame_ends.back() : start.size() + age::sealed_size(frame_ends.back());
}

std::optional<PackShape> PackShape::parse(std::span<const std::string_view> fields) {
  PackShape shape;
  for (const std::string_view field : fields) {
    auto part = parse_part(field);
    if (!part) return std::nullopt;
    shape.parts.push_back(std::move(*part));
  }
  return fields.empty() ? std::nullopt : std::optional(std::move(shape));
}

std::string PackShape::fields() const {
  std::string text;
  for (const PackPart& part : parts) {
    text += fmt::format("{}{}:{}", text.empty() ? "" : "\t", part.plain_size, part.frame_size);
    for (std::size_t frame = 0; frame < part.frame_ends.size(); ++frame)
      (text += frame == 0 ? ':' : ',') +=
          std::to_string(part.frame_ends[frame] - part.start_of_frame(frame));
    if (!part.start.empty()) text += fmt::format(":{}:{}", to_base64(part.start), part.sha256);
  }
  return text;
}

std::uint64_t PackShape::plain_size() const {
  std::uint64_t size = 0;
  for (const PackPart& part : parts) size += part.plain_size;
  return size;
}

Result<PartEncoder> PartEncoder::start(const PackForm& form, std::uint32_t frame_size) {
  PartEncoder encoder;
  encoder.part_.frame_size = frame_size;
  if (!form.recipient) return encoder;
  STAGE_ASSIGN(encoder.encryptor_, age::Encryptor::to(std::span(&*form.recipient, 1)));
  encoder.part_.start = encoder.encryptor_->start();
  return encoder;
}

void PartEncoder::add_frame(std::string_view plain, std::string& frames) {
  std::string frame = framed(plain);
  part_.plain_size += plain.size();
  part_.frame_ends.push_back(part_.start_of_frame(part_.frame_ends.size()) + frame.size());
  frames.empty() ? frames = std::move(frame) : frames += frame;
}

Result<std::string> PartEncoder::add(std::string_view plain, bool is_the_end) {
  std::string frames;
  while (unframed_.size() + plain.size() >= part_.frame_size) {
    const std::string_view rest = plain.substr(0, part_.frame_size - unframed_.size());
    plain.remove_prefix(rest.size());
    add_frame(unframed_.empty() ? rest : unframed_.append(rest), frames);
    unframed_.clear();
  }
  unframed_ += plain;
  if (is_the_end && !unframed_.empty()) add_frame(std::exchange(unframed_, {}), frames);
  if (!encryptor_) return frames;
  STAGE_ASSIGN(std::string sealed, encryptor_->add(frames, is_the_end));
  sha256_.add(sealed);
  if (is_the_end) part_.sha256 = sha256_.finish_hex();
  return sealed;
}

}  // namespace stage::backup
