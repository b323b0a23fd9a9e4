#include "cli/jobs/definition.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "base/machine.hpp"
#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/jobs/job_line.hpp"
#include "cron/slurm.hpp"
#include "jobs/files.hpp"
#include "jobs/notify.hpp"

namespace stage::cli {
namespace {

constexpr std::int64_t kMostRetries = 100;

void keep_variable(const std::string& name, cron::Variables& into) {
  if (std::string value = environment(name.c_str()); !value.empty()) into[name] = std::move(value);
}

/// The path on PATH by which stage was started. If that is a link, it outlasts an upgrade, and the
/// file that it points to may not.
std::string lasting_path(const Context& context) {
  std::string real = context.own_path();
  if (contains(context.program, "/")) return real;
  for (const std::string& place : places_on_path(context.program)) {
    std::error_code unusable;
    const auto path = std::filesystem::absolute(place, unusable).lexically_normal();
    if (std::filesystem::equivalent(path, real, unusable)) return path;
  }
  return real;
}

Status take_launch_settings(cron::Job& job, const Context& context) {
  job.program = lasting_path(context);
  if (home_folder() != account_home()) keep_variable("HOME", job.launch_environment);
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_STATE_HOME"})
    keep_variable(name, job.launch_environment);
  // Kept only if stage cannot start without it: on clusters it may not fit a crontab line.
  if (!environment("LD_LIBRARY_PATH").empty()) {
    const auto without = run_program({.words = {job.program, "--version"},
                                      .environment = cron::bare_environment(job),
                                      .without_terminal = true,
                                      .bare = true});
    if (!without || without->exit_code != 0)
      keep_variable("LD_LIBRARY_PATH", job.launch_environment);
  }
  for (const std::string& path : {job.program, config_folder(), state_folder(), home_folder()}) {
    if (path.find_first_of("\r\n") != std::string::npos)
      return usage_error("no scheduler can take the line break in " + printable(path));
  }
  return {};
}

Status take_variables(const std::vector<std::string>& named, cron::Job& job,
                      const Context& context) {
  for (const std::string_view name : split(cron::kLastingVariables, ' '))
    keep_variable(std::string(name), job.environment);
  for (const auto& [name, site] : context.places.access.sites.all())
    keep_variable(std::string(split(site.marker, '=')[0]), job.environment);
  for (const std::string& setting : named) {
    const std::string name(split(setting, '=')[0]);
    if (!is_one_word(name))
      return usage_error("--env takes NAME or NAME=VALUE, not " + printable(setting));
    if (name == setting && environment(name.c_str()).empty())
      return usage_error("--env names " + name + ", which is not set");
    job.environment[name] =
        name == setting ? environment(name.c_str()) : setting.substr(name.size() + 1);
  }
  return {};
}

Status take_timetable(const JobFlags& flags, cron::Job& job) {
  if (flags.at.has_value() + flags.every.has_value() + flags.calendar.has_value() != 1)
    return usage_error("a job takes one of --at, --every and --cron",
                       "write --at 02:00 for every night");
  const auto take = [&job](const std::string& flag, const std::string& value,
                           auto parse) -> Status {
    const auto timetable = parse(value, wall_clock().seconds);
    if (!timetable) return timetable.error().within(flag);
    job.timetable = *timetable;
    job.when = shell_line({flag, replaced(trimmed(value), '\t', " ")});
    return {};
  };
  if (flags.at) return take("--at", *flags.at, cron::Timetable::daily_at);
  if (flags.every) return take("--every", *flags.every, cron::Timetable::every);
  return take("--cron", flags.calendar.value_or(""), cron::Timetable::by_cron);
}

Status take_limits_and_notices(const JobFlags& flags, const JobLine& line, cron::Job& job) {
  if (flags.max_time) {
    STAGE_ASSIGN(job.max_time, parse_max_time(*flags.max_time));
  }
  if (flags.retries)
    job.retries = parse_integer<std::int64_t>(trimmed(*flags.retries)).value_or(-1);
  if (job.retries < 0 || job.retries > kMostRetries)
    return usage_error(fmt::format("--retries takes a number from 0 to {}", kMostRetries));
  job.notify = flags.notify;
  job.heartbeat = flags.heartbeat;
  job.trim_targets();
  for (const auto* targets : {&job.notify, &job.heartbeat}) {
    for (const std::string& target : *targets) STAGE_TRY(jobs::check_notify_target(target));
  }
  job.warn_quota = flags.warn_quota.value_or("");
  job.warn_expiring = flags.warn_expiring.value_or("");
  if (const auto share = flags.warn_quota ? parse_percentage(job.warn_quota) : 0.0; !share)
    return share.error().within("--warn-quota");
  if (const auto period = flags.warn_expiring ? cluster::parse_period(job.warn_expiring) : 0;
      !period)
    return period.error().within("--warn-expiring");
  if (flags.warn_expiring && !line.has_source())
    return usage_error("--warn-expiring is for a backup, push or pull");
  return {};
}

}  // namespace

std::vector<Flag> JobFlags::flags() {
  return {
      {"--at", "TIME", "every day at this time, as 02:00", &at},
      {"--every", "PERIOD", "at this interval, as 30m, 6h or 2d", &every},
      {"--cron", "EXPR", "by a cron expression, as '0 2 * * mon-fri'", &calendar},
      {"--when-connected", "",
       "once due, wait for a ControlMaster to be open; for hosts that want a second factor",
       &when_connected},
      {"--max-time", "PERIOD", "stop cleanly after this long; the next run continues", &max_time},
      {"--retries", "N", "how often to try again after a network failure (3)", &retries},
      {"--notify", "URL|COMMAND", "call this on a failure or a warning", &notify},
      {"--heartbeat", "URL|COMMAND", "call this after each success", &heartbeat},
      {"--warn-quota", "PERCENT", "warn when a quota at the job's places is fuller than this",
       &warn_quota},
      {"--warn-expiring", "PERIOD", "warn when the purge will take unsaved files within PERIOD",
       &warn_expiring},
      {"--sbatch", "OPTIONS", "for sbatch and scrontab, as '--account=def-philg'", &sbatch},
      {"--env", "NAME[=VALUE]", "give the job this variable too", &variables}};
}

Result<cron::Job> JobFlags::define(const std::string& name, std::vector<std::string> command,
                                   const Context& context) const {
  STAGE_TRY(cron::check_job_name(name));
  cron::Job job{.name = name, .host = host_name(), .when_connected = when_connected};
  STAGE_TRY(take_timetable(*this, job));
  if (!command.empty() && name_of(command[0]) == "stage")
    command.erase(command.begin());
  else if (!command.empty() && name_of(command[0]) == "gdrive")
    command[0] = "drive";
  job.command = settings_words(context.flags);
  job.command.insert(job.command.end(), command.begin(), command.end());
  auto parsed = JobLine::parse(job.command);
  command.insert(command.begin(), name);
  if (!parsed && JobLine::parse(command))
    return usage_error("the job has no name", "write stage schedule add NAME");
  STAGE_ASSIGN(const JobLine line, std::move(parsed));
  std::error_code gone;
  job.directory = std::filesystem::current_path(gone);
  job.needs_directory = line.has_relative_paths();
  STAGE_TRY(jobs::enter_directory(job));
  STAGE_TRY(take_limits_and_notices(*this, line, job));
  STAGE_ASSIGN(job.sbatch, cron::sbatch_words(sbatch));
  STAGE_TRY(take_variables(variables, job, context));
  STAGE_TRY(take_launch_settings(job, context));
  return job;
}

std::string adding_line(const cron::Job& job) {
  std::vector<std::string> words{"--with", job.scheduler};
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  };
  if (job.when_connected) words.emplace_back("--when-connected");
  add("--max-time", job.max_time > 0 ? format_duration(job.max_time) : "");
  add("--retries", job.retries != cron::Job().retries ? std::to_string(job.retries) : "");
  for (const std::string& target : job.notify) add("--notify", jobs::shown_target(target));
  for (const std::string& target : job.heartbeat) add("--heartbeat", jobs::shown_target(target));
  add("--warn-quota", job.warn_quota);
  add("--warn-expiring", job.warn_expiring);
  add("--sbatch", fmt::to_string(fmt::join(job.sbatch, " ")));
  return printable(fmt::format("stage schedule add {} {} {} -- {}", job.name, job.when,
                               shell_line(words), shell_line(job.command)));
}

Result<std::int64_t> parse_max_time(const std::string& text) {
  if (const auto seconds = parse_duration(text); seconds > 0 && seconds <= 366 * kDay)
    return *seconds;
  return usage_error("--max-time takes a period such as 45m or 2h, not " + printable(text));
}

}  // namespace stage::cli
