#include "places/typos.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "places/shell_syntax.hpp"
#include "sync/scan/walk.hpp"

namespace stage {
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

/// "narval:data" for the local path "narval/data", or nothing if it starts with no host's name.
std::string with_colon(const Place& place, const Places& places) {
  const std::string first(split(place.path, '/')[0]);
  if (!place.host.empty() || !is_plain_name(first)) return "";
  const auto& kinds = places.kinds();
  if (std::none_of(kinds.begin(), kinds.end(),
                   [&](const auto& kind) { return kind->suggests_a_colon(first); }))
    return "";
  return printable(std::string(place.path).replace(first.size(), 1, ":"));
}

/// For "narval:/projects", where the root of the server has no such name.
std::string slash_advice(const Place& place, const Resolved& missing, const Places& places) {
  if (!places.kind_of(place.host).is_over_ssh() || !place.path.starts_with('/') ||
      missing.ancestor != "/")
    return "";
  return " (without its first slash, the path would start at the login directory)";
}

}  // namespace

Error missing_place(const Result<Resolved>& found, Transport* transport, const Place& place,
                    const Places& places) {
  if (const std::string meant = with_colon(place, places); !meant.empty())
    return usage_error(place.shown() + " does not exist on this machine",
                       fmt::format("did you mean {}, with a colon?", meant));
  const bool has_wildcard = place.path.find_first_of("*?") != std::string::npos;
  const Status plain = found && !has_wildcard ? refuse_shell_syntax(place, *found) : Status{};
  if (!plain) return plain.error();
  const std::string nearest =
      found && transport != nullptr && !has_wildcard
          ? suggestion(first_missing(*found), siblings(*transport, *found, places.cancel), "")
          : "";
  std::string hint = nearest.empty() ? "check its spelling"
                                     : fmt::format("{} has no {}: {}", printable(found->ancestor),
                                                   printable(first_missing(*found)), nearest);
  if (has_wildcard) {
    return {ErrorKind::usage, place.shown() + " does not exist",
            "a wildcard must match something, in a source of push, pull, diff or verify",
            Reason::no_match};
  }
  if (found && !found->may_be_hidden.empty()) {
    return usage_error(
        place.shown() + " does not exist, or is hidden from this login",
        hint + (nearest.empty() ? ". If it is right, " : " If not, ") + found->may_be_hidden);
  }
  if (nearest.empty() && places.kind_of(place.host).is_over_ssh()) {
    hint +=
        fmt::format(" with stage ls {}", printable(place.prefix + (found ? found->ancestor : "")));
    if (!place.path.starts_with('/')) hint += " (a remote path starts at the login directory)";
  }
  if (found) hint += slash_advice(place, *found, places);
  return usage_error(place.shown() + " does not exist", hint);
}

std::optional<std::string> forgotten_colon(const Place& source, const Place& destination,
                                           const Places& places) {
  const std::string meant = source.host.empty() ? with_colon(destination, places) : "";
  if (meant.empty()) return std::nullopt;
  return fmt::format(
      "{0} has no colon, so it is on this machine; did you mean {1}? If not, write ./{0}",
      destination.shown(), meant);
}

std::optional<std::string> new_parent(Transport& transport, const Place& place,
                                      const Resolved& root, const Places& places) {
  if (root.entry || parent_of(root.path) == root.ancestor) return std::nullopt;
  const std::string name = first_missing(root);
  std::vector<std::string> names = siblings(transport, root, places.cancel);
  // A new run2 beside run1 is no typo.
  std::erase_if(names, [stem = without_digits(name)](const std::string& other) {
    return without_digits(other) == stem;
  });
  const std::string nearest = suggestion(name, names, "");
  if (nearest.empty() && !root.may_be_hidden.empty()) return std::nullopt;
  return fmt::format("{} is a new folder in {}{}{}", printable(name), printable(root.ancestor),
                     nearest.empty() ? "" : "; " + nearest, slash_advice(place, root, places));
}

std::optional<std::string> possible_namesake(const Resolved& root) {
  if (root.may_be_hidden.empty() || root.ancestor != "/") return std::nullopt;
  return fmt::format(
      "{} will be a new folder on Drive, which is fine unless you have one of that name already: "
      "{}",
      printable(first_missing(root)), root.may_be_hidden);
}

}  // namespace stage
