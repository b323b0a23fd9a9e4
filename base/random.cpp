#include "base/random.hpp"

#include <openssl/rand.h>

#include <cstring>
#include <stdexcept>

#include "base/text.hpp"

namespace stage {

std::string secure_random(std::size_t bytes) {
  std::string random(bytes, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(random.data()), static_cast<int>(bytes)) != 1)
    throw std::runtime_error("the system gives no random numbers");
  return random;
}

std::string random_hex(std::size_t digits) {
  return to_hex(secure_random((digits + 1) / 2)).substr(0, digits);
}

std::uint64_t random_number() {
  std::uint64_t number = 0;
  std::memcpy(&number, secure_random(sizeof number).data(), sizeof number);
  return number;
}

}  // namespace stage
