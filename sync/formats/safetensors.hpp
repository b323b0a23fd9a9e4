#pragma once

#include <algorithm>
#include <utility>

#include "base/json.hpp"
#include "base/text.hpp"
#include "sync/formats/format.hpp"

// The length of a JSON header, that header, and the tensors:
// https://github.com/huggingface/safetensors

namespace stage::formats::safetensors {

constexpr std::size_t kLengthSize = 8;
constexpr std::uint64_t kLargestHeader = 100'000'000;

inline std::uint64_t header_size(std::string_view start) {
  return kLengthSize + little_endian(start.substr(0, kLengthSize));
}

inline bool recognises(std::string_view start) {
  return bytes_at(start, kLengthSize, 1) == "{" && header_size(start) <= kLargestHeader &&
         (contains(start, "\"dtype\"") || contains(start, "\"__metadata__\""));
}

inline bool is_cut(const Ends& file) {
  const std::uint64_t data = header_size(file.start);
  if (file.size < data) return true;
  const auto header = Json::parse(file.start.substr(kLengthSize, data - kLengthSize));
  return header && std::ranges::any_of(header->values(), [&](const Json& tensor) {
           return std::cmp_greater(tensor.integer("/data_offsets/1").value_or(0), file.size - data);
         });
}

constexpr Format kFormat{recognises, is_cut, header_size};

}  // namespace stage::formats::safetensors
