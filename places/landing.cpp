#include "places/landing.hpp"

#include <fmt/format.h>

#include <map>

#include "base/text.hpp"

namespace stage {

Result<std::vector<Landing>> plan_landings(const std::vector<Place>& sources, const Place& into) {
  const bool inside = into.ends_like_a_folder();
  if (sources.size() > 1 && !inside) {
    return usage_error("several sources cannot all become " + into.shown(),
                       fmt::format("write {}/ to put them inside it", into.as_typed()));
  }
  std::vector<Landing> landings;
  std::map<std::string, std::string> taken;
  for (const Place& typed : sources) {
    const Place source = typed.without_trailing_slash();
    const std::string name = source.name();
    if (sources.size() == 1 && inside && !name.empty() && name == into.name()) {
      return usage_error(
          fmt::format("this would mean {}", into.inside(name).shown()),
          fmt::format("write {} for the copy itself, or {} if you do mean that",
                      into.without_trailing_slash().as_typed(), into.inside(name).as_typed()));
    }
    if (const auto [other, is_new] = taken.emplace(name, source.text()); !is_new) {
      if (other->second == source.text()) continue;
      if (!name.empty()) {
        return usage_error(fmt::format("{} and {} would both become {}", printable(other->second),
                                       source.shown(), into.inside(name).shown()),
                           "copy them one at a time, under different names");
      }
    }
    landings.push_back(
        {source, inside ? into.inside(name).without_trailing_slash() : into, !inside});
  }
  return landings;
}

Error folder_aimed_at_another(const Landing& landing, const std::string& real_name) {
  const Place& source = landing.source;
  const Place& folder = landing.destination;
  const bool has_name = !source.name().empty();
  const Place inside = folder.inside(has_name ? source.name() : real_name);
  return {
      ErrorKind::guard,
      fmt::format("{} holds other files, and is not evidently a copy of {}, so nothing was written",
                  folder.shown(), source.shown()),
      fmt::format("write {} {} to make {}, or {} {}/ to mix the contents in", source.as_typed(),
                  has_name ? folder.as_typed() + '/' : inside.as_typed(), inside.shown(),
                  (has_name ? source.inside(".") : source).as_typed(), folder.as_typed())};
}

Error file_aimed_at_folder(const Landing& landing) {
  const Place& folder = landing.destination;
  return usage_error(
      fmt::format("{} is a file, and {} is a folder", landing.source.shown(), folder.shown()),
      fmt::format("write {}/ to put it inside, or {} to name the copy", folder.as_typed(),
                  folder.inside(landing.source.name()).as_typed()));
}

}  // namespace stage
