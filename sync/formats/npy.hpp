#pragma once

#include <algorithm>

#include "base/text.hpp"
#include "sync/formats/format.hpp"

// One array: https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html

namespace stage::formats::npy {

constexpr std::uint64_t kLargestHeader = 1 << 20;

inline std::uint64_t data_offset(std::string_view start) {
  const std::size_t width = bytes_at(start, 6, 1) == "\1" ? 2 : 4;
  return 8 + width + little_endian(bytes_at(start, 8, width));
}

/// 6 for "(2, 3)" and whatever follows it.
inline double element_count(std::string_view shape) {
  double count = 1;
  for (const std::string_view length : split(bytes_at(shape, 1, shape.find(')') - 1), ',')) {
    if (!trimmed(length).empty())
      count *= static_cast<double>(parse_integer<std::uint64_t>(trimmed(length)).value_or(0));
  }
  return count;
}

/// Adds up the types in a header, such as '<f4'. That is too little for arrays of records within
/// records, and 0 for pickled objects.
inline double least_element_size(std::string_view header) {
  const std::vector<std::string_view> parts = split(header, '\'');
  double size = 0;
  for (std::size_t i = 1; i + 1 < parts.size(); i += 2) {
    const std::string_view type = parts[i];
    if (type.size() < 2 || !contains("<>|", type.substr(0, 1)) || parts[i - 1].ends_with('('))
      continue;
    if (type[1] == 'O') return 0;
    const auto width = parse_integer<std::uint32_t>(type.substr(2, type.find('[') - 2)).value_or(0);
    size += (type[1] == 'U' ? 4.0 : 1.0) * width *
            (parts[i + 1].starts_with(", (") ? element_count(parts[i + 1].substr(2)) : 1);
  }
  return size;
}

inline bool is_cut(const Ends& file) {
  const std::uint64_t data = data_offset(file.start);
  if (file.size < data) return true;
  const std::string_view header = bytes_at(file.start.substr(0, data), 10);
  const std::size_t shape = header.find('(', header.rfind("'shape':"));
  return shape != std::string_view::npos &&
         element_count(header.substr(shape)) *
                 least_element_size(bytes_at(header, header.find('{'))) >
             static_cast<double>(file.size - data);
}

constexpr Format kFormat{
    [](std::string_view start) { return start.starts_with("\x93NUMPY"); }, is_cut,
    [](std::string_view start) { return std::min(data_offset(start), kLargestHeader); }};

}  // namespace stage::formats::npy
