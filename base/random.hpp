#pragma once

#include <cstdint>
#include <string>

// From OpenSSL's secure generator, so that a name can be neither guessed nor repeated.
namespace stage {

std::string secure_random(std::size_t bytes);
std::string random_hex(std::size_t digits);
std::uint64_t random_number();

}  // namespace stage
