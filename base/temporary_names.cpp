#include "base/temporary_names.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/digest.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage {
namespace {

constexpr std::string_view kPrefix = ".stage-";
constexpr std::size_t kWriterDigits = 8;
constexpr std::size_t kRandomDigits = 12;

}  // namespace

std::string writer_id(std::string_view purpose) {
  return Digest::of(fmt::format("{} {} {}", host_name(), ::getuid(), purpose))
      .hex()
      .substr(0, kWriterDigits);
}

std::string temporary_beside(std::string_view path, std::string_view writer) {
  return join_path(parent_of(path),
                   fmt::format("{}{}-{}.tmp", kPrefix, writer, random_hex(kRandomDigits)));
}

std::string fixed_temporary_name(std::string_view writer) {
  return fmt::format("{}{}-{:0{}}.tmp", kPrefix, writer, 0, kRandomDigits);
}

std::optional<std::string_view> writer_of_temporary(std::string_view name) {
  if (!name.starts_with(kPrefix) || !name.ends_with(".tmp")) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  const auto parts = split(name.substr(0, name.find('.')), '-');
  if (parts.size() != 2 || parts[0].size() != kWriterDigits || parts[1].size() != kRandomDigits ||
      !from_hex(parts[0]) || !from_hex(parts[1])) {
    return std::nullopt;
  }
  return parts[0];
}

bool is_abandoned(std::int64_t last_written, std::int64_t now) { return now - last_written > kDay; }

}  // namespace stage
