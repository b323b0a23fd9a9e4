#include "cli/lookup.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "sync/walk.hpp"
#include "transports/ssh/aliases.hpp"

namespace stage::cli {
namespace {

/// The first name on the way to a missing place that is not there.
std::string first_missing(const Resolved& missing) {
  if (!is_within(missing.path, missing.ancestor)) return std::string(name_of(missing.path));
  std::string_view rest = std::string_view(missing.path).substr(missing.ancestor.size());
  if (rest.starts_with('/')) rest.remove_prefix(1);
  return std::string(split(rest, '/')[0]);
}

/// "did you mean X?" of what lies beside that name, or nothing.
std::string nearest_sibling(Transport& transport, const Resolved& missing, const Cancel& cancel) {
  const auto listing = list_folder(transport, missing.ancestor, cancel);
  if (!listing || !*listing) return "";
  std::vector<std::string> names;
  for (const Entry& entry : **listing) names.push_back(printable(entry.name));
  return suggestion(first_missing(missing), names, "");
}

Error missing_place(const Result<Resolved>& found, Transport* transport, const Place& place,
                    const Cancel& cancel) {
  const std::string nearest =
      found && transport != nullptr ? nearest_sibling(*transport, *found, cancel) : "";
  std::string hint = nearest.empty() ? "check its spelling"
                                     : fmt::format("{} has no {}: {}", printable(found->ancestor),
                                                   printable(first_missing(*found)), nearest);
  if (place.path.find_first_of("*?") != std::string::npos) {
    hint =
        "wildcards are not expanded here, so name the folder, with --exclude '*' --include PATTERN";
  } else if (found && !found->may_be_hidden.empty()) {
    return usage_error(
        place.shown() + " does not exist, or is hidden from this login",
        hint + (nearest.empty() ? ". If it is right, " : " If not, ") + found->may_be_hidden);
  } else if (nearest.empty() && !place.host.empty() && place.host != "drive") {
    hint +=
        fmt::format(" with stage ls {}", printable(place.prefix + (found ? found->ancestor : "")));
    if (!place.path.starts_with('/')) hint += " (a remote path starts at the login directory)";
  }
  return usage_error(place.shown() + " does not exist", hint);
}

/// Not by `ssh -G`, which would run Match exec, and perhaps ask the DNS, about a local folder.
bool is_host_alias(std::string_view name, const Context& context) {
  const auto aliases = ssh::host_aliases(context.flags.ssh_config.value_or(""));
  return std::find(aliases.begin(), aliases.end(), ssh::without_user(name)) != aliases.end();
}

}  // namespace

Result<Resolved> checked_lookup(Result<Resolved> found, Transport* transport, const Place& place,
                                bool must_exist, const Cancel& cancel) {
  if (found.is(ErrorKind::not_found) || (found && must_exist && !found->entry))
    return missing_place(found, transport, place, cancel);
  return found ? std::move(found) : found.error().within("cannot reach " + place.shown());
}

Result<Resolved> look_up(Transport& transport, const Place& place, bool must_exist,
                         const Cancel& cancel) {
  STAGE_ASSIGN(auto found, transport.resolve({place.transport_path()}, cancel));
  return checked_lookup(std::move(found[0]), &transport, place, must_exist, cancel);
}

void note_forgotten_colon(const Place& source, const Place& destination, Context& context) {
  const std::string first(split(destination.path, '/')[0]);
  if (!source.host.empty() || !destination.host.empty() || !is_plain_name(first)) return;
  // In Colab, drive/ really is a folder.
  const bool like_a_drive =
      context.config.drives.contains(first) && ::access(first.c_str(), F_OK) != 0;
  if (!like_a_drive && !is_host_alias(first, context)) return;
  context.console.warning(
      fmt::format("without a colon, {0} is a folder on this machine; write {0}: if you meant the "
                  "other, and ./{0} if not",
                  printable(first)));
}

void note_new_parent(Transport& transport, const Resolved& root, Context& context) {
  if (!context.console.is_watched() || root.entry || parent_of(root.path) == root.ancestor) return;
  const std::string nearest = nearest_sibling(transport, root, context.interrupted);
  if (nearest.empty() && !root.may_be_hidden.empty()) return;
  context.console.note(fmt::format("{} is a new folder in {}{}", printable(first_missing(root)),
                                   printable(root.ancestor),
                                   nearest.empty() ? "" : "; " + nearest));
}

void note_possible_twin(const Resolved& root, Console& console) {
  if (root.may_be_hidden.empty() || root.ancestor != "/") return;
  console.note(
      fmt::format("{} will be a new folder on Drive, which is fine unless you have one of that "
                  "name already: {}",
                  printable(first_missing(root)), root.may_be_hidden));
}

}  // namespace stage::cli
