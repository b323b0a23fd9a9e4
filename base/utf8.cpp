#include "base/utf8.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/text.hpp"

namespace stage {
namespace {

/// Removes the first code point and gives it, or else removes one byte that is not UTF-8.
std::optional<utf8proc_int32_t> take_code_point(std::string_view& text) {
  utf8proc_int32_t code_point = 0;
  const utf8proc_ssize_t length = utf8proc_iterate(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code_point);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? std::optional(code_point) : std::nullopt;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::string mapped(std::string_view text, utf8proc_option_t how) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t length = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes, how);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(bytes, std::free);
  return length < 0 ? std::string(text) : std::string(bytes, bytes + length);
}

}  // namespace

std::string case_folded(std::string_view text) {
  return is_ascii(text) ? lowercase(text) : mapped(text, UTF8PROC_CASEFOLD);
}

std::string decomposed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : mapped(text, UTF8PROC_DECOMPOSE);
}

bool is_utf8(std::string_view bytes) {
  if (is_ascii(bytes)) return true;
  while (!bytes.empty()) {
    if (!take_code_point(bytes)) return false;
  }
  return true;
}

std::size_t count_code_points(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) take_code_point(text);
  return count;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const auto code_point = take_code_point(text);
    width += code_point ? utf8proc_charwidth(*code_point) : 1;
  }
  return width;
}

}  // namespace stage
