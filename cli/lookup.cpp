#include "cli/lookup.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "cli/drives.hpp"
#include "sync/scan/walk.hpp"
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

/// The names that lie beside that one.
std::vector<std::string> siblings(Transport& transport, const Resolved& missing,
                                  const Cancel& cancel) {
  const auto listing = list_folder(transport, missing.ancestor, cancel);
  if (!listing || !*listing) return {};
  std::vector<std::string> names;
  for (const Entry& entry : **listing) names.push_back(printable(entry.name));
  return names;
}

std::string without_digits(std::string name) {
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

/// Not by `ssh -G`, which would run Match exec, and perhaps ask the DNS, about a local folder.
bool is_host_alias(std::string_view name, const Context& context) {
  const auto aliases = ssh::host_aliases(context.flags.ssh_config.value_or(""));
  return std::find(aliases.begin(), aliases.end(), ssh::without_user(name)) != aliases.end();
}

/// "narval:data" for the local path "narval/data", or nothing if it starts with no host's name.
std::string with_colon(const Place& place, const Context& context) {
  const std::string first(split(place.path, '/')[0]);
  if (!place.host.empty() || !is_plain_name(first)) return "";
  // In Colab, drive/ really is a folder.
  const bool like_a_drive =
      find_drive(context.config, first) != nullptr && ::access(first.c_str(), F_OK) != 0;
  if (!like_a_drive && !is_host_alias(first, context)) return "";
  return printable(std::string(place.path).replace(first.size(), 1, ":"));
}

/// For "narval:/projects", where the root of the server has no such name.
std::string slash_advice(const Place& place, const Resolved& missing, const Context& context) {
  if (!is_ssh_host(context.config, place.host) || !place.path.starts_with('/') ||
      missing.ancestor != "/")
    return "";
  return " (without its first slash, the path would start at the login directory)";
}

Error missing_place(const Result<Resolved>& found, Transport* transport, const Place& place,
                    const Context& context) {
  if (const std::string meant = with_colon(place, context); !meant.empty())
    return usage_error(place.shown() + " does not exist on this machine",
                       fmt::format("did you mean {}, with a colon?", meant));
  const bool has_wildcard = place.path.find_first_of("*?") != std::string::npos;
  const std::string nearest =
      found && transport != nullptr && !has_wildcard
          ? suggestion(first_missing(*found), siblings(*transport, *found, context.interrupted), "")
          : "";
  std::string hint = nearest.empty() ? "check its spelling"
                                     : fmt::format("{} has no {}: {}", printable(found->ancestor),
                                                   printable(first_missing(*found)), nearest);
  if (has_wildcard) {
    hint =
        "wildcards are not expanded here, so name the folder, with --exclude '*' --include PATTERN";
  } else if (found && !found->may_be_hidden.empty()) {
    return usage_error(
        place.shown() + " does not exist, or is hidden from this login",
        hint + (nearest.empty() ? ". If it is right, " : " If not, ") + found->may_be_hidden);
  } else if (nearest.empty() && is_ssh_host(context.config, place.host)) {
    hint +=
        fmt::format(" with stage ls {}", printable(place.prefix + (found ? found->ancestor : "")));
    if (!place.path.starts_with('/')) hint += " (a remote path starts at the login directory)";
  }
  if (found) hint += slash_advice(place, *found, context);
  return usage_error(place.shown() + " does not exist", hint);
}

}  // namespace

Result<Resolved> checked_lookup(Result<Resolved> found, Transport* transport, const Place& place,
                                bool must_exist, const Context& context) {
  if (found.is(ErrorKind::not_found) || (found && must_exist && !found->entry))
    return missing_place(found, transport, place, context);
  return found ? std::move(found) : found.error().within("cannot reach " + place.shown());
}

Result<Resolved> look_up(Transport& transport, const Place& place, bool must_exist,
                         const Context& context) {
  STAGE_ASSIGN(auto found, transport.resolve({place.transport_path()}, context.interrupted));
  return checked_lookup(std::move(found[0]), &transport, place, must_exist, context);
}

void note_forgotten_colon(const Place& source, const Place& destination, Context& context) {
  const std::string meant = source.host.empty() ? with_colon(destination, context) : "";
  if (meant.empty()) return;
  context.console.warning(fmt::format(
      "{0} has no colon, so it is on this machine; did you mean {1}? If not, write ./{0}",
      destination.shown(), meant));
}

void note_new_parent(Transport& transport, const Place& place, const Resolved& root,
                     Context& context) {
  if (!context.console.is_watched() || root.entry || parent_of(root.path) == root.ancestor) return;
  const std::string name = first_missing(root);
  std::vector<std::string> names = siblings(transport, root, context.interrupted);
  // A new run2 beside run1 is no slip.
  std::erase_if(names, [stem = without_digits(name)](const std::string& other) {
    return without_digits(other) == stem;
  });
  const std::string nearest = suggestion(name, names, "");
  if (nearest.empty() && !root.may_be_hidden.empty()) return;
  context.console.note(fmt::format("{} is a new folder in {}{}{}", printable(name),
                                   printable(root.ancestor), nearest.empty() ? "" : "; " + nearest,
                                   slash_advice(place, root, context)));
}

void note_possible_namesake(const Resolved& root, Console& console) {
  if (root.may_be_hidden.empty() || root.ancestor != "/") return;
  console.note(
      fmt::format("{} will be a new folder on Drive, which is fine unless you have one of that "
                  "name already: {}",
                  printable(first_missing(root)), root.may_be_hidden));
}

}  // namespace stage::cli
