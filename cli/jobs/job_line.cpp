#include "cli/jobs/job_line.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cli/gdrive/line.hpp"
#include "cli/syntax/arguments.hpp"
#include "transports/ssh/openssh_connection.hpp"

namespace stage::cli {

std::vector<std::string> settings_words(const CommonFlags& flags) {
  CommonFlags copy = flags;
  return words_for(copy.flags(), is_a_setting);
}

Result<JobLine> JobLine::parse(const std::vector<std::string>& words) {
  JobLine line;
  const auto for_gdrive = gdrive::recognise("stage", words);
  STAGE_TRY(for_gdrive ? line.read_gdrive_line(*for_gdrive) : line.read_own_line(words));
  for (const char* flag : {"--files-from", "--exclude-from", "--from", "--sums", "--key"}) {
    if (line.value(flag) == "-")
      return usage_error("a job has no standard input", "name a file for " + std::string(flag));
  }
  for (const char* flag : {"--dry-run", "--help"}) {
    if (line.value(flag))
      return usage_error(std::string("a job with ") + flag + " would do nothing",
                         "put it before the --");
  }
  return line;
}

Status JobLine::read_own_line(const std::vector<std::string>& words) {
  std::vector<std::string> rest = words;
  const auto name = take_command_name(common_->flags(), rest);
  if (!name)
    return usage_error("the job has no command", "put one after --, as in -- backup SRC BACKUP");
  if (const Status chosen = invocation_.choose(*name, *common_); !chosen)
    return chosen.error().within("a job is one of stage's own commands");
  if (!traits().allowed)
    return usage_error("a job cannot be stage " + *name,
                       "schedule a command such as backup or push");
  STAGE_TRY(invocation_.parse(std::move(rest)));
  for (const std::string& operand : invocation_.operands) {
    if (places_.size() == traits().most_places) break;
    const bool is_host = traits().takes_hosts && operand != "." && !contains(operand, ":");
    STAGE_ASSIGN(Place place, read_source(operand + (is_host ? ":" : "")));
    places_.push_back(std::move(place));
  }

  if (traits().copies && places_.size() < 2)
    return usage_error("a job must name its source and destination");
  if (value("--watch")) return usage_error("a job with --watch would never end");

  if (traits().reads_all) {
    for (const Place& place : places_)
      trials_.push_back(with_same_settings({"ls"}, "", {place.text()}));
    return {};
  }
  // A command without a dry run changes nothing.
  std::vector<std::string>& trial = trials_.emplace_back(words);
  if (invocation_.find_flag("--dry-run") != nullptr)
    trial.insert(std::find(trial.begin(), trial.end(), "--"), "--dry-run");
  return {};
}

Status JobLine::read_gdrive_line(const gdrive::SplitLine& split_line) {
  is_gdrives_ = true;
  invocation_.flags = common_->flags();
  STAGE_TRY(parse_arguments(invocation_.flags, split_line.own_flags));
  STAGE_ASSIGN(const gdrive::Line line, gdrive::parse_line(split_line.words));
  places_ = {{"drive", "drive:"}, {"", "", "."}};

  std::vector<std::string> harmless = split_line.words;
  harmless.emplace_back("--dry-run");
  if (!is_among("--dry-run", line.verb->flags)) harmless = gdrive::with_same_login(line, {"about"});
  std::vector<std::string>& trial = trials_.emplace_back(split_line.own_flags);
  trial.emplace_back("drive");
  trial.insert(trial.end(), harmless.begin(), harmless.end());
  return {};
}

std::optional<std::string> JobLine::value(std::string_view flag) const {
  const Flag* found = invocation_.find_flag(flag);
  const auto values = found == nullptr ? std::vector<std::string>() : values_of(*found);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::vector<std::string> JobLine::remotes() const {
  std::set<std::string> hosts;
  for (const Place& place : places_) {
    if (!place.host.empty()) hosts.insert(place.host);
  }
  return {hosts.begin(), hosts.end()};
}

bool JobLine::has_relative_paths() const {
  const auto is_relative = [](const Place& place) {
    return place.host.empty() && !place.path.starts_with('/');
  };
  const auto names_relative = [](const Flag& flag) {
    const auto values = values_of(flag);
    return is_among(flag.value_name, "FILE BACKUP") && !values.empty() &&
           !values[0].starts_with('/');
  };
  return std::any_of(places_.begin(), places_.end(), is_relative) ||
         std::any_of(invocation_.flags.begin(), invocation_.flags.end(), names_relative);
}

std::vector<std::string> JobLine::with_same_settings(
    std::vector<std::string> words, std::string_view more_flags,
    const std::vector<std::string>& operands) const {
  for (const auto& more :
       {settings_words(*common_),
        words_for(invocation_.flags,
                  [&](const std::string& name) { return is_among(name, more_flags); }),
        std::vector<std::string>{"--quiet", "--"}, operands})
    words.insert(words.end(), more.begin(), more.end());
  return words;
}

std::vector<jobs::Watch> JobLine::watches(const cron::Job& job) const {
  std::vector<jobs::Watch> commands;
  if (!job.warn_quota.empty()) {
    std::vector<std::string> where = remotes();
    for (std::string& host : where) host += ':';
    if (std::any_of(places_.begin(), places_.end(),
                    [](const Place& place) { return place.host.empty(); }))
      where.emplace_back(".");
    commands.push_back({jobs::Watch::Subject::quota,
                        with_same_settings({"quota", "--warn", job.warn_quota}, "", where)});
  }
  if (!job.warn_expiring.empty() && has_source()) {
    std::vector<std::string> words{"expiring", "--within", job.warn_expiring};
    if (traits().backs_up) words.insert(words.end(), {"--backup", places_.back().text()});
    for (std::size_t i = 0; i + 1 < places_.size(); ++i)
      commands.push_back({jobs::Watch::Subject::purge,
                          with_same_settings(words, "--after --by", {places_[i].text()})});
  }
  return commands;
}

Result<Masters> masters_of(const JobLine& line) {
  Access access;
  STAGE_ASSIGN(access.config, load_config(line.common().config));
  const Cancel never;
  const Places places(never, std::move(access));
  Masters masters;
  for (const std::string& host : line.remotes()) {
    if (!places.kind_of(host).is_over_ssh()) continue;
    STAGE_ASSIGN(
        const auto settings,
        ssh::Settings::resolve(host, line.common().ssh_config.value_or(""), line.common().ssh));
    // A host without a ControlPath is one that a key alone opens.
    if (!settings.enabled("controlpath")) continue;
    (ssh::master_is_open(settings) ? masters.open : masters.closed).push_back(host);
  }
  return masters;
}

Result<std::vector<std::string>> unconnected_hosts(const JobLine& line) {
  STAGE_ASSIGN(const Masters masters, masters_of(line));
  if (!masters.open.empty() || !masters.closed.empty()) return masters.closed;
  return usage_error(
      "--when-connected waits for a ControlMaster, and no host of this job has a ControlPath",
      "give it ControlMaster auto, a ControlPath and ControlPersist 8h in ~/.ssh/config");
}

}  // namespace stage::cli
