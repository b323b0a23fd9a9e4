#pragma once

#include <string>

#include "sync/formats/format.hpp"

namespace stage {

/// Whether a file was written to its end. That is known only of some formats.
enum class Wholeness : std::uint8_t { unknown, whole, cut };

struct Appearance {
  Wholeness wholeness = Wholeness::unknown;
  bool is_database = false;
};

Appearance appearance_of(std::string_view content);

/// Keeps as much of a file's two ends as tells whether it is whole.
class Glimpse {
public:
  explicit Glimpse(std::uint64_t size);

  /// The file's bytes, in order.
  void add(std::string_view data);

  struct Range {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
  };
  /// Passes over what is of no interest, and says what to add next. Its length is 0 at the end.
  Range skip_ahead();

  /// Unknown until both ends have passed.
  [[nodiscard]] Appearance appearance() const;

private:
  void plan_for_format();

  std::uint64_t size_;
  std::uint64_t position_ = 0;
  const formats::Format* format_ = nullptr;
  std::uint64_t start_size_;
  std::uint64_t end_size_ = 0;
  std::string start_;
  std::string end_;
};

}  // namespace stage
