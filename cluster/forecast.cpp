#include "cluster/forecast.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/scan/walk.hpp"

namespace stage::cluster {
namespace {

/// Some sites name a folder, in which the list has the user somewhere in its name.
Result<std::string> find_site_list(Transport& place, std::string path, const Cancel& cancel) {
  const std::string user = place.address().user;
  if (const std::size_t at = path.find("$USER"); at != std::string::npos)
    return path.replace(at, 5, user);
  STAGE_ASSIGN(const auto listing, list_folder(place, path, cancel));
  if (!listing) return path;
  std::string name = user;
  for (const Entry& entry : *listing) {
    if (contains('_' + entry.name + '_', '_' + user + '_')) name = entry.name;
  }
  return join_path(path, name);
}

Status read_site_list(const SiteFolder& folder, const Area& area, Forecast& forecast,
                      const Cancel& cancel) {
  STAGE_ASSIGN(const std::string path, find_site_list(folder.transport, area.purge_list, cancel));
  const auto text = read_whole(folder.transport, path, kGiB, cancel);
  if (ends_the_run(text)) return text.error();
  if (text) {
    forecast.listed = listed_below(*text, {folder.root.path, folder.typed_path});
    forecast.notes.push_back("the site's own list, " + printable(path) + ", counts too");
  } else if (!text.is(ErrorKind::not_found)) {
    forecast.notes.push_back(
        text.error().within("cannot read the site's list " + printable(path)).message);
  }
  return {};
}

Status apply_given(const GivenRule& given, std::optional<PurgeRule>& rule) {
  if (given.after) {
    const auto period = parse_period(*given.after);
    if (!period) return period.error().within("--after");
    if (!rule) rule = {.atime = true};
    rule->after = *period;
    rule->day_of_month = 0;
  }
  if (!given.by) return {};
  if (!rule) return usage_error("--by needs --after here");
  rule = {.after = rule->after, .day_of_month = rule->day_of_month};
  for (const std::string_view name : split(*given.by, ',')) STAGE_TRY(rule->add_time(name));
  return {};
}

}  // namespace

std::optional<std::int64_t> Forecast::due_within(std::string_view path, const Entry& file,
                                                 std::int64_t period) const {
  if (!rule) return std::nullopt;
  if (listed.contains(path)) return rule->next_purge(now);
  const std::int64_t due = rule->due(file, now);
  return due <= now + period ? std::optional(due) : std::nullopt;
}

Result<Forecast> forecast_for(const SiteFolder& folder, const GivenRule& given, Rule need,
                              const Cancel& cancel) {
  const Area* area = folder.area();
  Forecast forecast{area == nullptr ? std::nullopt : area->purge};
  STAGE_TRY(apply_given(given, forecast.rule));
  forecast.never_purged = !forecast.rule && area != nullptr && area->never_purged;
  if (!forecast.rule) {
    if (need == Rule::optional || forecast.never_purged) return forecast;
    return usage_error(
        "no purge rule is known for " + folder.shown,
        "give your site's, as in --after 60d --by atime,ctime, or write a site profile");
  }
  if (folder.transport.address().host.empty())
    return usage_error(folder.shown + " is not on a cluster, so it has no purge");
  if (area != nullptr && !area->confirmed && !given.after)
    forecast.notes.emplace_back(
        "this site's rule is unconfirmed, so check it against the site's policy");
  if (forecast.rule->ctime && !folder.transport.capabilities().shows_ctime)
    forecast.notes.emplace_back("SFTP does not show ctime, so this forecast may over-warn");
  if (forecast.rule->written)
    forecast.notes.emplace_back(
        "the site goes by a hidden time, for which mtime stands here, so this forecast may "
        "over-warn");
  if (area != nullptr && !area->purge_list.empty())
    STAGE_TRY(read_site_list(folder, *area, forecast, cancel));
  return forecast;
}

}  // namespace stage::cluster
