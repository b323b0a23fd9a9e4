#include "sync/backup/surplus.hpp"

namespace stage::backup {

Surplus surplus_in(const Catalog& catalog, std::size_t most) {
  const std::set<std::uint32_t> tagged = tagged_in(catalog.annals().snapshots);
  Surplus surplus;
  for (History& history : catalog.histories()) {
    if (history.size() <= most) continue;
    std::set<Digest> kept;
    for (const Version& version : history) {
      if (!version.is_replaced() || version.last_among(tagged)) kept.insert(version.digest);
    }
    std::size_t room = most - 1;
    for (auto version = history.rbegin(); version != history.rend() && room > 0; ++version) {
      if (version->has_content() && kept.insert(version->digest).second) --room;
    }
    std::set<Digest> dropped;
    for (Version& version : history) {
      if (!version.has_content() || kept.contains(version.digest)) continue;
      dropped.insert(version.digest);
      version.stored = {Stored::In::dropped};
      surplus.rows.add(version);
    }
    surplus.versions += dropped.size();
  }
  return surplus;
}

}  // namespace stage::backup
