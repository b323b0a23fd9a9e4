#include "sync/keys/ways_in.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/packs/shape.hpp"
#include "sync/scan/walk.hpp"
#include "sync/store/layout.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kSpareWayStart = "key-";

}  // namespace

std::array<std::string, 2> files_of_way(std::string_view name) {
  return {fmt::format("{}/{}{}", kKeys, name, kAgeSuffix),
          fmt::format("{}/{}{}{}", kSpares, kSpareWayStart, name, kAgeSuffix)};
}

std::optional<std::string> way_at(std::string_view path) {
  std::string_view name = name_of(path);
  if (parent_of(path) == kSpares && name.starts_with(kSpareWayStart))
    name.remove_prefix(kSpareWayStart.size());
  name = name.substr(0, name.find('.'));
  const auto files = files_of_way(name);
  if (!is_one_word(name) || (path != files[0] && path != files[1])) return std::nullopt;
  return std::string(name);
}

Result<age::Identity> WayIn::open(const age::Opener& opener) const {
  Result<std::string> text =
      copies[0] ? age::decrypted(*copies[0], opener) : Error{ErrorKind::not_found, "it is lost"};
  if (!text && copies[1] && copies[1] != copies[0]) text = age::decrypted(*copies[1], opener);
  STAGE_TRY(text);
  STAGE_ASSIGN(const auto identities, age::identities_in(age::Secret(std::move(*text)).bytes()));
  return identities[0];
}

Result<std::map<std::string, WayIn>> read_ways_in(Transport& place, const std::string& root,
                                                  const Cancel& cancel) {
  std::map<std::string, WayIn> ways;
  for (const std::string_view folder : {kKeys, kSpares}) {
    STAGE_ASSIGN(const auto listing, list_folder(place, join_path(root, folder), cancel));
    if (listing.is(ErrorKind::not_found)) continue;
    STAGE_TRY(listing);
    for (const Entry& file : *listing) {
      const std::string path = join_path(folder, file.name);
      const auto name = way_at(path);
      if (!name) continue;
      auto bytes = read_start(place, join_path(root, path), 2 * age::kLongestHeader, cancel);
      if (!bytes) return bytes.error().within("cannot read " + printable(join_path(root, path)));
      ways[*name].copies[folder == kKeys ? 0 : 1] = std::move(*bytes);
    }
  }
  return ways;
}

Result<std::string> wrapped_for(const age::Readers& reader, const age::Identity& backup_key) {
  return age::encrypted(age::Secret(backup_key.text() + '\n').bytes(), reader);
}

}  // namespace stage::backup
