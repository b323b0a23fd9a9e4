#include "age/bech32.hpp"

#include <array>
#include <cstdint>

namespace stage::age {
namespace {

constexpr std::string_view kBech32Digits = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
constexpr std::size_t kChecksumDigits = 6;

/// Values of `from` bits as values of `to` bits. What is left over is padded to a last one.
std::string regrouped(std::string_view values, int from, int to) {
  std::string out;
  std::uint32_t bits = 0;
  int count = 0;
  const auto take = [&] { out += static_cast<char>((bits >> (count -= to)) & ((1U << to) - 1)); };
  for (const unsigned char value : values) {
    bits = bits << from | value;
    count += from;
    while (count >= to) take();
  }
  if (count > 0) {
    bits <<= to - count;
    count = to;
    take();
  }
  return out;
}

/// As BIP 173 defines it.
std::string checksum_of(std::string_view prefix, std::string_view digits) {
  constexpr std::array<std::uint32_t, 5> kGenerator{0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                                    0x2a1462b3};
  std::uint32_t sum = 1;
  const auto add = [&](std::uint32_t digit) {
    const std::uint32_t top = sum >> 25;
    sum = (sum & 0x1ffffff) << 5 ^ digit;
    for (std::size_t bit = 0; bit < kGenerator.size(); ++bit)
      sum ^= (top >> bit & 1) * kGenerator[bit];
  };
  for (const unsigned char letter : prefix) add(letter >> 5);
  add(0);
  for (const unsigned char letter : prefix) add(letter & 31);
  for (const unsigned char digit : digits) add(digit);
  for (std::size_t i = 0; i < kChecksumDigits; ++i) add(0);
  sum ^= 1;
  std::string checksum;
  for (std::size_t i = kChecksumDigits; i-- > 0;) checksum += static_cast<char>(sum >> 5 * i & 31);
  return checksum;
}

}  // namespace

std::string to_bech32(std::string_view prefix, std::string_view bytes) {
  const std::string digits = regrouped(bytes, 8, 5);
  std::string text = std::string(prefix) + '1';
  for (const unsigned char digit : digits + checksum_of(prefix, digits))
    text += kBech32Digits[digit];
  return text;
}

std::optional<std::string> from_bech32(std::string_view prefix, std::string_view text) {
  const std::size_t overhead = prefix.size() + 1 + kChecksumDigits;
  if (text.size() < overhead) return std::nullopt;
  std::string digits;
  for (const char letter : text.substr(prefix.size() + 1, text.size() - overhead))
    digits += static_cast<char>(kBech32Digits.find(letter) & 31);
  std::string bytes = regrouped(digits, 5, 8);
  bytes.resize(digits.size() * 5 / 8);
  return to_bech32(prefix, bytes) == text ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace stage::age
