#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "sync/formats/format.hpp"

// NetCDF's classic formats:
// https://docs.unidata.ucar.edu/netcdf-c/current/file_format_specifications.html

namespace stage::formats::netcdf {

constexpr std::uint64_t kLargestHeader = 1 << 20;

/// Works out from a header how long its file must be.
class Header {
public:
  explicit Header(std::string_view start)
      : rest_(start.substr(4)),
        count_width_(start[3] == 5 ? 8 : 4),
        offset_width_(start[3] == 1 ? 4 : 8) {
    std::uint64_t records = count();
    // All ones mean that they are still being counted.
    if (records == ~std::uint64_t{0} >> (64 - 8 * count_width_)) records = 0;
    for (std::uint64_t left = list_length(); left > 0 && !ran_out; --left) {
      skip(count());
      dimensions_.push_back(count());
    }
    skip_attributes();
    for (std::uint64_t left = list_length(); left > 0 && !ran_out; --left) take_variable();
    if (records > 0)
      least_size = std::max(least_size, first_record_end_ + (records - 1) * record_size_);
  }

  bool ran_out = false;
  std::uint64_t least_size = 0;

private:
  static std::uint64_t padded(std::uint64_t length) { return (length + 3) / 4 * 4; }

  std::string_view take(std::uint64_t length) {
    ran_out |= length > rest_.size();
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  void skip(std::uint64_t length) { take(padded(length)); }
  std::uint64_t count() { return big_endian(take(count_width_)); }
  std::uint64_t list_length() {
    take(4);
    return count();
  }
  std::uint64_t size_of_type() {
    constexpr std::array<std::uint64_t, 12> kSizes{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const std::uint64_t type = big_endian(take(4));
    return type < kSizes.size() ? kSizes[type] : 0;
  }

  void skip_attributes() {
    for (std::uint64_t left = list_length(); left > 0 && !ran_out; --left) {
      skip(count());
      const std::uint64_t each = size_of_type();
      skip(each * count());
    }
  }

  void take_variable() {
    skip(count());
    bool is_in_records = false;
    std::uint64_t size = 1;
    for (std::uint64_t left = count(); left > 0 && !ran_out; --left) {
      const std::uint64_t id = count();
      const std::uint64_t length = id < dimensions_.size() ? dimensions_[id] : 1;
      is_in_records |= length == 0;
      size *= std::max<std::uint64_t>(length, 1);
    }
    skip_attributes();
    size *= size_of_type();
    count();  // Its size again, which overflows.
    std::uint64_t& end = is_in_records ? first_record_end_ : least_size;
    end = std::max(end, big_endian(take(offset_width_)) + size);
    // A record of just one variable is not padded.
    if (is_in_records)
      record_size_ = record_size_ == 0 ? size : padded(record_size_) + padded(size);
  }

  std::string_view rest_;
  std::size_t count_width_;
  std::size_t offset_width_;
  std::vector<std::uint64_t> dimensions_;
  std::uint64_t first_record_end_ = 0;
  std::uint64_t record_size_ = 0;
};

inline bool recognises(std::string_view start) {
  return start.starts_with("CDF\1") || start.starts_with("CDF\2") || start.starts_with("CDF\5");
}

inline bool is_cut(const Ends& file) {
  const Header header(file.start);
  return header.ran_out ? file.start.size() == file.size : file.size < header.least_size;
}

constexpr Format kFormat{recognises, is_cut, [](std::string_view start) -> std::uint64_t {
                           return Header(start).ran_out ? kLargestHeader : 0;
                         }};

}  // namespace stage::formats::netcdf
