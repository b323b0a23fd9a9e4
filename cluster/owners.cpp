#include "cluster/owners.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "transports/channel.hpp"

namespace stage::cluster {

std::map<std::uint32_t, std::string> names_of_owners(Transport& place,
                                                     const std::set<std::uint32_t>& owners,
                                                     Millis patience, const Cancel& cancel) {
  std::map<std::uint32_t, std::string> names;
  for (const std::uint32_t owner : owners)
    names[owner] = owner == kUnknownOwner ? "unknown" : fmt::format("user {}", owner);
  if (const std::uint32_t own = place.own_user(cancel); own != kUnknownOwner && names.contains(own))
    names[own] = place.address().user;
  if (place.shell() == nullptr || owners.empty()) return names;
  const auto answer = place.shell()->run(
      fmt::format("for n in {}; do echo \"owner:$n:$(id -nu $n 2>/dev/null)\"; done",
                  fmt::join(owners, " ")),
      /*as_login=*/false, patience, cancel);
  for (const std::string_view line : split(answer ? std::string_view(*answer) : "", '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() != 3 || fields[0] != "owner" || fields[2].empty()) continue;
    if (const auto owner = parse_integer<std::uint32_t>(fields[1]);
        owner && owners.contains(*owner))
      names[*owner] = fields[2];
  }
  return names;
}

}  // namespace stage::cluster
