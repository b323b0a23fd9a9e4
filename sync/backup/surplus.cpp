#include "sync/backup/surplus.hpp"

namespace stage::backup {

Surplus surplus_in(const Catalog& catalog, std::optional<std::size_t> most) {
  const std::set<std::uint32_t> tagged = tagged_in(catalog.annals().snapshots);
  Surplus surplus;
  for (History& history : catalog.histories()) {
    if (history.size() == 1) continue;
    std::set<Digest> kept;
    for (const Version& version : history) {
      if (!version.is_replaced() || version.last_among(tagged))
        kept.insert({version.digest, stand_in_for(history, version).digest});
    }
    const auto newest_cut =
        std::find_if(history.rbegin(), history.rend(), std::mem_fn(&Version::is_cut));
    if (newest_cut != history.rend()) kept.insert(newest_cut->digest);
    // The newest whole one is among those above.
    std::size_t room = most.value_or(history.size() + 1) - 1;
    for (auto version = history.rbegin(); version != history.rend() && room > 0; ++version) {
      if (version->has_content() && !version->is_cut() && kept.insert(version->digest).second)
        --room;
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
