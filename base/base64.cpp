#include "base/base64.hpp"

#include <openssl/evp.h>

namespace stage {
namespace {

std::string through(int (*convert)(unsigned char*, const unsigned char*, int),
                    std::string_view input) {
  std::string out(input.size() / 3 * 4 + 5, '\0');
  const int size =
      convert(reinterpret_cast<unsigned char*>(out.data()),
              reinterpret_cast<const unsigned char*>(input.data()), static_cast<int>(input.size()));
  out.resize(size < 0 ? 0 : size);
  return out;
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  const std::string padded = through(EVP_EncodeBlock, bytes);
  return padded.substr(0, padded.find('='));
}

std::optional<std::string> from_base64(std::string_view text) {
  const std::string padded = std::string(text) + std::string((4 - text.size() % 4) % 4, 'A');
  std::string bytes = through(EVP_DecodeBlock, padded);
  bytes.resize(text.size() * 3 / 4);
  return to_base64(bytes) == text ? std::optional(bytes) : std::nullopt;
}

}  // namespace stage
