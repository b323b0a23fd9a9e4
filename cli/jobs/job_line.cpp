#include "cli/jobs/job_line.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cli/gdrive/line.hpp"
#include "cli/syntax/arguments.hpp"

namespace stage::cli {

std::vector<std::string> settings_words(const CommonFlags& flags) {
  CommonFlags copy = flags;
  return words_for(copy.flags(), [](const std::string& name) {
    return is_among(name, "--ssh-config --config --ssh --compress --timeout");
  });
}

Result<JobLine> JobLine::parse(std::vector<std::string> words) {
  JobLine line;
  line.words_ = words;
  const auto name = take_command_name(line.common_->flags(), words);
  if (!name)
    return usage_error("the job has no command", "put one after --, as in -- backup SRC BACKUP");
  if (is_among(*name, "schedule run status login logout"))
    return usage_error("a job cannot be stage " + *name,
                       "schedule a command such as backup or push");
  if (const Status chosen = line.invocation_.choose(*name, *line.common_); !chosen)
    return chosen.error().within("a job is one of stage's own commands");
  STAGE_TRY(line.invocation_.parse(std::move(words)));
  for (const char* flag : {"--files-from", "--from"}) {
    if (line.value(flag) == "-")
      return usage_error("a job has no standard input", "name a file for " + std::string(flag));
  }
  for (const char* flag : {"--dry-run", "--help"}) {
    if (line.value(flag))
      return usage_error(std::string("a job with ") + flag + " would do nothing",
                         "put it before the --");
  }
  if (*name == "drive") {
    STAGE_TRY(gdrive::parse_line(line.invocation_.operands));
    line.places_ = {{"drive", "drive:"}, {"", "", "."}};
    return line;
  }
  const bool takes_hosts = is_among(*name, "quota doctor");
  for (const std::string& operand : line.invocation_.operands) {
    if (*name == "restore" && line.places_.size() == 2) break;
    const bool is_host = takes_hosts && operand != "." && !contains(operand, ":");
    STAGE_ASSIGN(Place place, parse_place(operand + (is_host ? ":" : "")));
    line.places_.push_back(std::move(place));
  }
  return line;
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

bool JobLine::has_source() const { return is_among(invocation_.syntax.name, "push pull backup"); }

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

std::vector<std::string> JobLine::beside(std::vector<std::string> words,
                                         std::string_view more_flags,
                                         const std::vector<std::string>& operands) const {
  for (const auto& more :
       {settings_words(*common_),
        words_for(invocation_.flags,
                  [&](const std::string& name) { return is_among(name, more_flags); }),
        std::vector<std::string>{"--quiet", "--"}, operands})
    words.insert(words.end(), more.begin(), more.end());
  return words;
}

std::vector<std::vector<std::string>> JobLine::trials() const {
  std::vector<std::string> words = words_;
  if (invocation_.syntax.name == "drive") {
    const gdrive::Line theirs = *gdrive::parse_line(invocation_.operands);
    if (is_among("--dry-run", theirs.verb->flags))
      words.emplace_back("--dry-run");
    else
      words = gdrive::with_same_login(theirs, {"drive", "about"});
    return {words};
  }
  if (invocation_.find_flag("--dry-run") != nullptr) {
    words.insert(std::find(words.begin(), words.end(), "--"), "--dry-run");
    return {words};
  }
  // The rest change nothing, but these two read every byte.
  if (!is_among(invocation_.syntax.name, "verify check")) return {words};
  std::vector<std::vector<std::string>> looks;
  looks.reserve(places_.size());
  for (const Place& place : places_) looks.push_back(beside({"ls"}, "", {place.text()}));
  return looks;
}

std::vector<std::vector<std::string>> JobLine::watches(const cron::Job& job) const {
  std::vector<std::vector<std::string>> commands;
  if (!job.warn_quota.empty()) {
    std::vector<std::string> where = remotes();
    for (std::string& host : where) host += ':';
    if (std::any_of(places_.begin(), places_.end(),
                    [](const Place& place) { return place.host.empty(); }))
      where.emplace_back(".");
    commands.push_back(beside({"quota", "--warn", job.warn_quota}, "", where));
  }
  if (!job.warn_expiring.empty() && has_source()) {
    std::vector<std::string> words{"expiring", "--within", job.warn_expiring};
    if (invocation_.syntax.name == "backup")
      words.insert(words.end(), {"--backup", places_.back().text()});
    for (std::size_t i = 0; i + 1 < places_.size(); ++i)
      commands.push_back(beside(words, "--after --by", {places_[i].text()}));
  }
  return commands;
}

}  // namespace stage::cli
