#include "sync/formats/sqlite.hpp"

#include "base/paths.hpp"

namespace stage::sqlite {

std::optional<std::string_view> database_of(std::string_view path) {
  for (const std::string_view suffix : kPartSuffixes) {
    if (path.ends_with(suffix) && name_of(path) != suffix)
      return path.substr(0, path.size() - suffix.size());
  }
  return std::nullopt;
}

bool is_database(std::string_view start) {
  return start.empty() || start.starts_with("SQLite format 3");
}

bool would_be_replayed(std::string_view start) {
  return start.starts_with("\x37\x7f\x06\x82") || start.starts_with("\x37\x7f\x06\x83") ||
         start.starts_with("\xd9\xd5\x05\xf9\x20\xa1\x63\xd7");
}

}  // namespace stage::sqlite
