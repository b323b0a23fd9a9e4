#include "cluster/sites.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/folder_items.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"

namespace stage::cluster {
namespace {

constexpr int kProfileVersion = 1;

Error wrong_at(const toml::node& node, const std::string& what) {
  return {ErrorKind::usage, fmt::format("line {}: {}", node.source().begin.line, what)};
}

template <class T>
Status take_value(const std::string& key, const toml::node& node, T& into) {
  const auto value = node.value<T>();
  if (!value) return wrong_at(node, key + " has a value of the wrong kind");
  into = *value;
  return {};
}

Status take_texts(const std::string& key, const toml::node& node, std::vector<std::string>& into) {
  into.clear();
  if (!node.is_array()) return take_value(key, node, into.emplace_back());
  for (const toml::node& item : *node.as_array())
    STAGE_TRY(take_value(key, item, into.emplace_back()));
  return {};
}

Status take_rule_setting(const std::string& key, const toml::node& node, Area& area,
                         PurgeRule& rule) {
  if (key == "purge_day") {
    STAGE_TRY(take_value(key, node, rule.day_of_month));
    return rule.day_of_month >= 0 && rule.day_of_month <= 28
               ? Status{}
               : wrong_at(node, "purge_day must be from 1 to 28, or 0");
  }
  std::vector<std::string> texts;
  STAGE_TRY(take_texts(key, node, texts));
  if (key == "purge_by") rule = {.after = rule.after, .day_of_month = rule.day_of_month};
  for (const std::string& text : texts) {
    if (key == "purge_by") {
      if (const Status added = rule.add_time(text); !added)
        return wrong_at(node, added.error().sentence());
      continue;
    }
    area.never_purged = lowercase(trimmed(text)) == "never";
    const auto period = area.never_purged ? 0 : parse_period(text);
    if (!period) return wrong_at(node, period.error().sentence() + ", or never");
    rule.after = *period;
  }
  return {};
}

/// The profile may be read for another account, so a user's name stands for anyone's.
Status take_paths(const std::string& key, const toml::node& node, std::vector<std::string>& into) {
  std::vector<std::string> typed;
  STAGE_TRY(take_texts(key, node, typed));
  into.clear();
  for (const std::string& pattern : typed) {
    std::string path;
    bool is_in_a_home = false;
    for (const std::string_view name : split(pattern, '/')) {
      if (path.empty() && is_among(name, "~ $HOME ${HOME}")) {
        is_in_a_home = true;
      } else if (is_among(name, "$USER ${USER} $LOGNAME ${LOGNAME}")) {
        path += "/*";
      } else if (contains(name, "$")) {
        return wrong_at(node,
                        "paths cannot have " + printable(name) + "; write what it stands for");
      } else if (!name.empty()) {
        (path += '/') += name;
      }
    }
    std::error_code unknown;
    if (is_in_a_home)
      into.push_back(std::filesystem::weakly_canonical(home_folder() + path, unknown));
    into.push_back(is_in_a_home ? "/home*/*" + path : path);
  }
  return {};
}

Status take_tape(const toml::node& table, std::optional<Tape>& into) {
  if (const auto is_tape = table.value_exact<bool>()) {
    into = *is_tape ? into.value_or(Tape()) : std::optional<Tape>();
    return {};
  }
  if (!table.is_table()) return wrong_at(table, "tape is true, false or a table of its limits");
  Tape tape = into.value_or(Tape());
  const std::map<std::string, std::uint64_t*> limits{{"piece", &tape.piece},
                                                     {"least_average", &tape.least_average},
                                                     {"largest", &tape.largest},
                                                     {"most_files", &tape.most_files}};
  for (const auto& [name, node] : *table.as_table()) {
    const auto limit = limits.find(lowercase(name.str()));
    if (limit == limits.end())
      return wrong_at(node, "tape has no setting " + printable(name.str()));
    if (!node.is_string()) {
      STAGE_TRY(take_value(limit->first, node, *limit->second));
      continue;
    }
    const auto size = parse_size(node.value_or(std::string()), 1);
    if (!size) return wrong_at(node, size.error().sentence());
    *limit->second = *size;
  }
  if (tape.piece == 0 || tape.piece < tape.least_average ||
      (tape.largest > 0 && tape.piece > tape.largest))
    return wrong_at(table, "a tape's piece must lie between its least_average and its largest");
  into = tape;
  return {};
}

Status take_area_setting(const std::string& key, const toml::node& node, Area& area,
                         PurgeRule& rule) {
  if (key == "paths") return take_paths(key, node, area.paths);
  if (key == "tape") return take_tape(node, area.tape);
  if (key == "limits") return take_value(key, node, area.limits);
  if (key == "purge_list") return take_value(key, node, area.purge_list);
  if (key == "confirmed") return take_value(key, node, area.confirmed);
  if (key == "purge" || key == "purge_by" || key == "purge_day")
    return take_rule_setting(key, node, area, rule);
  return wrong_at(node, "an area has no setting " + printable(key));
}

Status take_area(const toml::node& table, Area& area) {
  if (!table.is_table()) return wrong_at(table, "an area's settings go under [areas.NAME]");
  PurgeRule rule = area.purge.value_or(PurgeRule());
  for (const auto& [name, node] : *table.as_table())
    STAGE_TRY(take_area_setting(lowercase(name.str()), node, area, rule));
  if (area.paths.empty()) return wrong_at(table, "this area needs paths");
  if (rule.after > 0 && !rule.atime && !rule.mtime && !rule.ctime && !rule.written)
    return wrong_at(table, "a purge needs purge_by, such as [\"atime\"]");
  area.purge = rule.after > 0 ? std::optional(rule) : std::nullopt;
  return {};
}

Status take_site_setting(const std::string& key, const toml::node& node, Site& site) {
  for (const auto& [known, text] : {std::pair{"title", &site.title},
                                    {"marker", &site.marker},
                                    {"quota", &site.quota_command},
                                    {"scheduler", &site.scheduler},
                                    {"node_disk", &site.node_disk},
                                    {"sbatch_advice", &site.sbatch_advice},
                                    {"policy", &site.policy}}) {
    if (key == known) return take_value(key, node, *text);
  }
  if (key == "version") return {};
  for (const auto& [known, truth] : {std::pair{"cron", &site.allows_cron},
                                     {"compute_internet", &site.compute_internet},
                                     {"compute_submits", &site.compute_submits},
                                     {"compute_writes_home", &site.compute_writes_home},
                                     {"slurm_memory", &site.slurm_memory}}) {
    if (key == known) return take_value(key, node, *truth);
  }
  if (key == "hosts") return take_texts(key, node, site.hosts);
  if (key == "quota_scale") {
    STAGE_TRY(take_value(key, node, site.quota_scale));
    return site.quota_scale >= 0.5 && site.quota_scale <= 2
               ? Status{}
               : wrong_at(node, "quota_scale must be from 0.5 to 2");
  }
  if (key != "areas" || !node.is_table())
    return wrong_at(node, "a site has no setting " + printable(key));
  for (const auto& [name, area] : *node.as_table())
    STAGE_TRY(take_area(area, site.areas[lowercase(name.str())]));
  return {};
}

Status take_profile(std::string_view text, Site& site) {
  STAGE_ASSIGN(const toml::table table, parse_toml(text));
  if (table["version"].value<int>() > kProfileVersion)
    return Error{ErrorKind::usage, "it is of a later version than this stage reads",
                 "upgrade stage"};
  for (const auto& [key, node] : table)
    STAGE_TRY(take_site_setting(lowercase(key.str()), node, site));
  return {};
}

const std::map<std::string, std::string_view>& built_in_profiles() {
  static const std::map<std::string, std::string_view> kProfiles{
#include <sites.inc>
  };
  return kProfiles;
}

Result<Site> read_users_profile(const std::string& name, const std::string& path) {
  const auto built_in = built_in_site(name);
  Site site = built_in ? *built_in : Site{.title = name};
  site.is_the_users = true;
  STAGE_ASSIGN(const std::string text, read_file(path, kMiB));
  STAGE_TRY(take_profile(text, site));
  return site;
}

bool has_host(const Site& site, const std::string& name) {
  return std::any_of(site.hosts.begin(), site.hosts.end(), [&](const std::string& pattern) {
    return ::fnmatch(lowercase(pattern).c_str(), lowercase(name).c_str(), 0) == 0;
  });
}

bool marker_is_set(const Site& site) {
  const auto marker = split(site.marker, '=');
  return marker.size() == 2 && environment(std::string(marker[0]).c_str()) == marker[1];
}

const Site* best_match(const std::map<std::string, Site>& sites,
                       const std::function<bool(const Site&)>& matches) {
  const Site* found = nullptr;
  for (const auto& [name, site] : sites) {
    if (matches(site) && (found == nullptr || (site.is_the_users && !found->is_the_users)))
      found = &site;
  }
  return found;
}

}  // namespace

const Area* Site::area_of(const std::string& real_path) const {
  for (std::string folder = real_path; folder.size() > 1; folder = std::string(parent_of(folder))) {
    for (const auto& [name, area] : areas) {
      for (const std::string& pattern : area.paths) {
        if (::fnmatch(tidy_path(pattern).c_str(), folder.c_str(), FNM_PATHNAME) == 0) return &area;
      }
    }
  }
  return nullptr;
}

Result<Site> built_in_site(const std::string& name) {
  const auto found = built_in_profiles().find(name);
  if (found == built_in_profiles().end())
    return Error{ErrorKind::not_found, "there is no such profile"};
  Site site;
  STAGE_TRY(take_profile(found->second, site));
  return site;
}

Result<Sites> Sites::load(const std::string& folder) {
  Sites sites;
  for (const auto& [name, text] : built_in_profiles()) sites.profiles_->names.insert(name);
  for (const auto& file : items_in(folder)) {
    if (lowercase(file.extension().string()) != ".toml") continue;
    const std::string name = lowercase(file.stem().string());
    // Editors and macOS leave such files beside the real one.
    if (name.starts_with('.') || name.starts_with('~')) continue;
    auto site = read_users_profile(name, file);
    if (!site)
      return usage_error(site.error().within(printable(file.string())).message, site.error().hint);
    sites.profiles_->names.insert(name);
    sites.profiles_->parsed[name] = std::move(*site);
  }
  return sites;
}

std::set<std::string> Sites::names() const { return profiles_->names; }

const std::map<std::string, Site>& Sites::all() const {
  std::call_once(profiles_->completed, [this] {
    for (const std::string& name : profiles_->names) {
      if (profiles_->parsed.contains(name)) continue;
      // A test checks that every built-in profile parses.
      if (auto site = built_in_site(name)) profiles_->parsed[name] = std::move(*site);
    }
  });
  return profiles_->parsed;
}

const Site* Sites::of_host(const std::vector<std::string>& host_names) const {
  return best_match(all(), [&](const Site& site) {
    return std::any_of(host_names.begin(), host_names.end(),
                       [&](const std::string& name) { return has_host(site, name); });
  });
}

const Site* Sites::of_this_machine() const {
  return best_match(all(), [name = host_name()](const Site& site) {
    return marker_is_set(site) || has_host(site, name);
  });
}

}  // namespace stage::cluster
