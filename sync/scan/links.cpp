#include "sync/scan/links.hpp"

#include <filesystem>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/lists/lists.hpp"

namespace stage {
namespace {

std::string without_dots(const std::string& path) {
  return tidy_path(std::filesystem::path(path).lexically_normal().string());
}

/// Whether a relative target goes up by more than `depth` folders at any point.
bool climbs_out(std::string_view target, std::size_t depth) {
  for (const std::string_view name : split(target, '/')) {
    if (name == ".." && depth == 0) return true;
    if (name == "..") --depth;
    if (is_plain_name(name)) ++depth;
  }
  return false;
}

}  // namespace

Status LinkExaminer::examine(const std::string& root, const std::string& label, const Scope& scope,
                             Listing& listing) {
  if (filter_.follow_links || (filter_.outside_links == OutsideLinks::ignore && !makes_relative_))
    return {};
  std::vector<Entry*> outside;
  for (Entry& link : listing) {
    if (link.kind != Kind::link || !scope.admits(link.name, false)) continue;
    const bool is_absolute = link.target.starts_with('/');
    if (!is_absolute && !climbs_out(link.target, scope.depth())) continue;
    const std::string target =
        without_dots(is_absolute ? link.target : join_path(scope.real_path(), link.target));
    std::optional<std::string> inside;
    if (is_absolute) {
      STAGE_ASSIGN(inside, find_inside(root, target));
    }
    if (inside && makes_relative_) {
      link.target = std::filesystem::path('/' + *inside).lexically_relative('/' + scope.path());
    } else if (!inside && !lists::system_files().covers(target.substr(1), true)) {
      outside.push_back(&link);
    }
  }
  const bool follows = filter_.outside_links == OutsideLinks::follow;
  if (follows && !outside.empty()) {
    STAGE_ASSIGN(outside, follow(scope, outside));
  }
  const char* advice = "--copy-unsafe-links takes what such links lead to";
  if (makes_relative_) advice = "what it leads to is not moved";
  if (follows) advice = "nothing can be read there";
  for (const Entry* link : outside) {
    if (!filter_.limits.admit(*link)) continue;
    observer_.on_problem({Problem::What::outside,
                          join_path(label, join_path(scope.path(), link->name)),
                          {ErrorKind::failed,
                           "it leads out of the source, to " + printable(link->target) +
                               ", and only the link is copied",
                           advice}});
  }
  return {};
}

Result<std::optional<std::string>> LinkExaminer::find_inside(const std::string& root,
                                                             const std::string& target) {
  const auto below = [&root](const std::string& path) {
    return is_within(path, root) ? std::optional(path_below(root, path)) : std::nullopt;
  };
  // A folder of links may point into thousands of others, and each question is a round trip.
  const bool worth_asking = source_.capabilities().local || makes_relative_ ||
                            contains(target + '/', join_path("/", name_of(root)) + '/');
  if (below(target) || !worth_asking) return below(target);
  const auto [known, is_new] = real_folders_.try_emplace(std::string(parent_of(target)));
  if (is_new) {
    STAGE_ASSIGN(const auto found, source_.resolve({known->first}, cancel_));
    known->second = found[0] ? found[0]->path : known->first;
  }
  return below(join_path(known->second, name_of(target)));
}

Result<std::vector<Entry*>> LinkExaminer::follow(const Scope& scope,
                                                 const std::vector<Entry*>& links) {
  std::vector<std::string> paths;
  paths.reserve(links.size());
  for (const Entry* link : links) paths.push_back(join_path(scope.real_path(), link->name));
  STAGE_ASSIGN(auto found, source_.resolve(paths, cancel_));
  std::vector<Entry*> dangling;
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (!found[i] || !found[i]->entry) {
      dangling.push_back(links[i]);
      continue;
    }
    Entry& real = *found[i]->entry;
    real.name = links[i]->name;
    if (real.kind == Kind::folder) real.target = found[i]->path;
    *links[i] = std::move(real);
  }
  return dangling;
}

}  // namespace stage
