#include "cli/machines.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/drives.hpp"

namespace stage::cli {

const cluster::Site* site_for(const Context& context, const std::string& host,
                              const Transport& transport) {
  if (find_drive(context.config, host) != nullptr) return nullptr;
  const std::string alias = lowercase(ssh::without_user(host));
  const std::string chosen =
      host.empty() ? context.config.site : context.config.settings_for(host).site;
  if (!chosen.empty()) return &context.sites.at(chosen);
  const std::string machine = transport.address().host;
  if (host.empty()) return cluster::site_of(context.sites, {machine}, true);
  return cluster::site_of(context.sites, {alias, machine}, false);
}

const cluster::Area* area_for(const Context& context, const Place& place,
                              const Transport& transport, const std::string& real_path) {
  const cluster::Site* site = site_for(context, place.host, transport);
  return site == nullptr ? nullptr : site->area_of(real_path);
}

std::string label_of(const cluster::QuotaRow& row) {
  const std::string owner(trimmed(row.scope + ' ' + row.name));
  return printable(trimmed(row.filesystem + (owner.empty() ? "" : " (" + owner + ")")));
}

Flag times_flag(std::optional<std::string>& choice) {
  return {"--times",
          "keep|now",
          "the modification time of new copies: now where a site purges by it, else keep",
          &choice,
          {"keep", "now"}};
}

Result<std::optional<Time>> time_for_copies(const std::optional<std::string>& choice,
                                            const cluster::Area* area, Console& console) {
  const std::string word = lowercase(choice.value_or(""));
  if (choice && word != "keep" && word != "now")
    return usage_error("--times must be keep or now, not " + printable(*choice));
  const bool by_site = !choice && area != nullptr && area->purge && area->purge->takes_old_copies();
  if (by_site) {
    console.note(fmt::format(
        "new copies get the present time, as at the destination {}{}; --times keep overrides that",
        area->purge->described(), area->confirmed ? "" : " (unconfirmed)"));
  }
  if (!by_site && word != "now") return {std::nullopt};
  // Just past, so that an edit in this very second would show.
  return {Time{wall_clock().seconds - 1, 0}};
}

}  // namespace stage::cli
