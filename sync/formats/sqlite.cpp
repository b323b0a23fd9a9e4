#include "sync/formats/sqlite.hpp"

#include "base/paths.hpp"

namespace stage::sqlite {
namespace {

bool has_magic(std::string_view start) { return start.starts_with("SQLite format 3"); }

bool lacks_pages(const formats::Ends& file) {
  constexpr std::size_t kHeaderSize = 100;
  if (file.size < kHeaderSize) return true;
  const auto number = [&file](std::size_t offset, std::size_t width) {
    return formats::big_endian(file.start.substr(offset, width));
  };
  const std::uint64_t page_size = number(16, 2) == 1 ? 65'536 : number(16, 2);
  // Very old releases of SQLite did not keep the count of pages up.
  const bool is_counted = number(24, 4) == number(92, 4);
  return file.size < page_size * (is_counted ? number(28, 4) : 1);
}

}  // namespace

const formats::Format kFormat{[](std::string_view start) {
                                return has_magic(start) &&
                                       formats::bytes_at(start, kMagicSize - 1).starts_with('\0');
                              },
                              lacks_pages};

std::optional<std::string_view> database_of(std::string_view path) {
  for (const std::string_view suffix : kPartSuffixes) {
    if (path.ends_with(suffix) && name_of(path) != suffix)
      return path.substr(0, path.size() - suffix.size());
  }
  return std::nullopt;
}

bool is_a_log(std::string_view path) { return database_of(path) && !path.ends_with(kIndexSuffix); }

bool is_database(std::string_view start) { return start.empty() || has_magic(start); }

bool would_be_replayed(std::string_view start) {
  return start.starts_with("\x37\x7f\x06\x82") || start.starts_with("\x37\x7f\x06\x83") ||
         start.starts_with("\xd9\xd5\x05\xf9\x20\xa1\x63\xd7");
}

}  // namespace stage::sqlite
