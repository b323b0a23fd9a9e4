#include "sync/store/layout.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "sync/packs/packs.hpp"

namespace stage::backup {

PackId PackId::fresh(std::uint32_t snapshot, std::uint32_t index) {
  return {snapshot, index, static_cast<std::uint32_t>(random_number())};
}

std::optional<PackId> PackId::parse(std::string_view name) {
  const std::size_t first = name.find('-');
  const std::size_t last = name.rfind('-');
  if (first == last) return std::nullopt;
  const auto snapshot = parse_integer<std::uint32_t>(name.substr(0, first));
  const auto index = parse_integer<std::uint32_t>(name.substr(first + 1, last - first - 1));
  const auto salt = parse_integer<std::uint32_t>(name.substr(last + 1), 16);
  if (!snapshot || !index || !salt) return std::nullopt;
  return PackId{*snapshot, *index, *salt};
}

std::optional<PackId> PackId::of_file(std::string_view path) {
  return parse(split(name_of(path), '.')[0]);
}

std::string PackId::name() const {
  return fmt::format(FMT_COMPILE("{:06}-{:05}-{:08x}"), snapshot, index, salt);
}

std::string PackId::stem() const { return join_path(kPacks, name()); }

std::string manifest_path(std::uint32_t serial, std::string_view folder) {
  return fmt::format("{}/{:06}.zst", folder, serial);
}

std::string version_path(Digest digest) { return join_path(kVersions, digest.hex()); }

std::string unfinished_path(std::uint32_t snapshot) {
  return fmt::format("{}-{:06}.zst", kUnfinished, snapshot);
}

std::string damage_note_path(std::string_view path, Digest digest) {
  return join_path(kDamaged, Digest::of(fmt::format("{}\t{}", path, digest.hex())).hex());
}

bool is_hidden(std::string_view path) { return is_within(path, kOwnFolder); }

}  // namespace stage::backup
