#include "cli/jobs/vetting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <filesystem>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/platform/privacy.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "cron/launchd.hpp"
#include "jobs/attempt.hpp"
#include "jobs/files.hpp"
#include "jobs/notify.hpp"

namespace stage::cli {
namespace {

const cluster::Site* own_site(const Context& context) { return context.places.site_of(""); }

/// Why the scheduler does not suit this job or site, even if it is installed.
std::optional<cron::Obstacle> objection_to(const cron::Scheduler& scheduler, const cron::Job& job,
                                           const cluster::Site* site) {
  const auto traits = scheduler.traits();
  if (job.when_connected && traits.on_compute_nodes)
    return cron::Obstacle{"a batch job cannot use your ControlMaster"};
  if (!job.sbatch.empty() && !traits.on_compute_nodes)
    return cron::Obstacle{"it takes no --sbatch options"};
  if (site == nullptr) return std::nullopt;
  if (traits.name == "cron" && !site->allows_cron)
    return cron::Obstacle{printable(site->title) + " has no cron"};
  const std::string nodes = "compute nodes at " + printable(site->title);
  if (traits.name == "sbatch" && !site->compute_submits)
    return cron::Obstacle{nodes + " cannot submit the next run"};
  if (traits.on_compute_nodes && !site->compute_writes_home)
    return cron::Obstacle{nodes + " cannot write in your home or project"};
  return std::nullopt;
}

std::string why_chosen(const cron::Scheduler& scheduler) {
  const std::string_view name = scheduler.traits().name;
  if (name == "sbatch") return "each run is a batch job that first submits the next";
  if (name == "systemd" || name == "launchd")
    return "it works here, and makes up for runs that were missed";
  return "it works here";
}

Result<Choice> named_scheduler(const std::string& typed, const cron::Job& job, bool preview,
                               const cluster::Site* site) {
  const cron::Scheduler* scheduler = cron::find_scheduler(lowercase(trimmed(typed)));
  if (scheduler == nullptr) {
    const std::vector<std::string> names = cron::scheduler_names();
    return usage_error(
        "there is no scheduler " + printable(typed),
        suggestion(typed, names, fmt::format("there are {}", fmt::join(names, ", "))));
  }
  // The user may know the site better than its profile does.
  auto obstacle = objection_to(*scheduler, job, nullptr);
  const bool misfit = obstacle.has_value();
  if (!obstacle) obstacle = scheduler->obstacle();
  const std::string lead = fmt::format("{} will not do here: ", scheduler->traits().name);
  if (obstacle && obstacle->fatal && (misfit || !preview))
    return usage_error(lead + obstacle->reason, "leave out --with, and stage picks one");
  if (!obstacle) obstacle = objection_to(*scheduler, job, site);
  return Choice{scheduler, "", obstacle ? "the job may never run: " + obstacle->reason : ""};
}

const cluster::Area* area_of(const cluster::Site* site, const Place& place) {
  if (site == nullptr) return nullptr;
  const std::string path = place.transport_path();
  // Without a login, a remote "scratch/run" is taken for the link to /scratch that it usually is.
  std::string real_path = tidy_path('/' + path);
  if (place.host.empty()) {
    std::error_code unknown;
    real_path =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown), unknown);
  }
  return site->area_of(real_path);
}

const cluster::Area* purged_area(const cluster::Site* site, const Place& place) {
  const cluster::Area* area = area_of(site, place);
  return area != nullptr && area->purge ? area : nullptr;
}

/// Then there is no safer place on this machine to advise.
std::optional<std::string> warning_of_purged_home(const cluster::Site* site) {
  const cluster::Area* area = area_of(site, {.path = home_folder()});
  if (area == nullptr || area->never_purged) return std::nullopt;
  const auto scratch = site->areas.find("scratch");
  if (!area->purge && (scratch == site->areas.end() || area != &scratch->second))
    return std::nullopt;
  return fmt::format(
      "your home, {}, itself lies in scratch ({}), and a purge would end this job with its "
      "settings and logins; add --heartbeat to hear of that, or run the job from your laptop",
      printable(home_folder()), area->purge ? area->purge->described() : "its rule is not known");
}

void warn_of_purged_files(const cron::Job& job, const JobLine& line, const Context& context,
                          std::vector<std::string>& out) {
  if (auto warning = warning_of_purged_home(own_site(context)))
    return out.push_back(std::move(*warning));
  std::vector<std::pair<std::string, std::string>> files{
      {"the stage binary", job.program},
      {"the configuration", line.common().config.value_or(jobs::job_files().path(job.name))},
      {"the job's history", jobs::job_state_folder()}};
  if (line.common().config)
    files.emplace_back("the job's configuration", jobs::job_files().path(job.name));
  if (line.common().ssh_config)
    files.emplace_back("the SSH configuration", *line.common().ssh_config);
  for (const std::string& host : line.remotes()) {
    if (const auto token = context.places.kind_of(host).token_file(host))
      files.emplace_back("the " + context.places.kind_of(host).title() + " token", *token);
  }
  if (job.needs_directory)
    files.emplace_back("the folder that its paths are relative to", job.directory);
  for (const auto& [what, path] : files) {
    if (const cluster::Area* area = purged_area(own_site(context), {.path = path}))
      out.push_back(
          fmt::format("{}, {}, lies where it will be purged ({}); keep it in your home or project",
                      what, printable(path), area->purge->described()));
  }
}

void warn_of_long_interval(const cron::Job& job, const JobLine& line, Context& context,
                           std::vector<std::string>& out) {
  if (!line.has_source()) return;
  const Place& source = line.places()[0];
  Access access = context.places.access;
  access.ssh_config = line.common().ssh_config.value_or("");
  const Places jobs_places(context.interrupted, std::move(access));
  const cluster::Site* site = jobs_places.site_of(source.host);
  const cluster::Area* area = purged_area(site, source);
  const auto given = cluster::parse_period(line.value("--after").value_or(""));
  const std::int64_t by_site = area != nullptr ? area->purge->after : 0;
  const std::int64_t purge = given ? *given : by_site;
  const std::int64_t gap = job.timetable.longest_gap(job.timetable.since);
  if (purge == 0 || 2 * gap < purge) return;
  out.push_back(fmt::format(
      "the interval, up to {}, is too long for a purge after {}: {}; run it more often",
      format_duration(gap), format_duration(purge),
      gap >= purge ? "files can come and go between two runs" : "one missed run can lose files"));
}

/// Without them the trial would fail, or would pass with other keys than the user has tried.
Status check_login_variables(const cron::Job& job, const JobLine& line, const Places& places) {
  for (const std::string& host : line.remotes()) {
    const std::vector<std::string> needed = places.kind_of(host).login_variables(host);
    if (std::ranges::all_of(needed,
                            [&](const auto& name) { return job.environment.contains(name); }))
      continue;
    return usage_error(
        fmt::format("the keys for {} are in this shell's variables, which a job will not have",
                    printable(host)),
        fmt::format("put them in ~/.aws/credentials and unset the variables; or --env {} would "
                    "copy them into the job's file",
                    fmt::join(needed, " --env ")));
  }
  return {};
}

void warn_of_guarded_folders(const cron::Job& job, const JobLine& line,
                             std::vector<std::string>& out) {
  for (const Place& place : line.places()) {
    const std::string path =
        tidy_path((std::filesystem::path(job.directory) / place.path).string());
    if (place.host.empty() && is_guarded_on_a_mac(path, home_folder()))
      out.push_back(
          fmt::format("macOS keeps a scheduled job out of all or part of {} until you add {} in {}",
                      printable(path), printable(job.program), kPrivacySetting));
  }
}

void warn_of_missing_programs(const cron::Job& job, std::vector<std::string>& out) {
  for (const auto* targets : {&job.notify, &job.heartbeat}) {
    for (const std::string& target : *targets) {
      const std::string program = jobs::program_of(target);
      if (jobs::is_url(target) || program.empty()) continue;
      const auto found = run_program({.words = {"/bin/sh", "-c", "command -v \"$0\"", program},
                                      .environment = cron::bare_environment(job),
                                      .without_terminal = true,
                                      .bare = true});
      if (found && found->exit_code != 0)
        out.push_back("there is no program " + program + " to notify with");
    }
  }
}

std::string source_of(const cron::Job& job, const JobLine& line) {
  const Place& source = line.places()[0];
  if (!source.host.empty()) return source.host + ':' + tidy_path(source.transport_path());
  std::error_code unknown;
  return tidy_path(std::filesystem::weakly_canonical(
                       std::filesystem::path(job.directory) / source.transport_path(), unknown)
                       .string());
}

/// A dry run does not notice a destination that cannot be written.
Status check_destination(const JobLine& line) {
  if (!line.has_source() || !line.places().back().host.empty()) return {};
  std::error_code unknown;
  std::filesystem::path folder = std::filesystem::absolute(line.places().back().path, unknown);
  while (!std::filesystem::is_directory(folder, unknown) && folder.has_relative_path())
    folder = folder.parent_path();
  const Status writable = checked(::access(folder.c_str(), W_OK));
  return writable ? writable
                  : usage_error(writable.error()
                                    .within("cannot write in " + printable(folder.string()))
                                    .message);
}

Error trial_failure(const jobs::Attempt& attempt, const JobLine& line, const Places& places) {
  const std::vector<std::string> remotes = line.remotes();
  const bool uses_ssh = std::any_of(remotes.begin(), remotes.end(), [&](const std::string& host) {
    return places.kind_of(host).is_over_ssh();
  });
  const bool no_link = attempt.code == ExitCode::no_link;
  const bool was_refused = no_link && !attempt.result.link_lost && uses_ssh;
  const ErrorKind link_failure =
      attempt.result.link_lost ? ErrorKind::unreachable : ErrorKind::login;
  return {no_link ? link_failure : ErrorKind::usage, "the trial run failed: " + attempt.cause(),
          was_refused ? "a scheduler has no SSH agent or terminal; with --when-connected, the job "
                        "waits for a login of yours"
                      : ""};
}

}  // namespace

Result<Choice> choose_scheduler(const std::optional<std::string>& named, const cron::Job& job,
                                bool preview, const Context& context) {
  if (named) return named_scheduler(*named, job, preview, own_site(context));
  std::vector<std::string> passed_over;
  Choice doubtful;
  for (const cron::Scheduler* scheduler : cron::schedulers()) {
    auto obstacle = objection_to(*scheduler, job, own_site(context));
    if (!obstacle) obstacle = scheduler->obstacle();
    if (!obstacle)
      return Choice{
          scheduler,
          why_chosen(*scheduler) +
              (passed_over.empty() ? ""
                                   : fmt::format(" (not {})", fmt::join(passed_over, "; nor ")))};
    if (scheduler != &cron::launchd_scheduler())
      passed_over.push_back(fmt::format("{}: {}", scheduler->traits().name, obstacle->reason));
    if (!obstacle->fatal && doubtful.scheduler == nullptr)
      doubtful = {scheduler, "nothing else works here",
                  "the job may never run: " + obstacle->reason};
  }
  if (doubtful.scheduler != nullptr) return doubtful;
  return usage_error(
      fmt::format("no scheduler works here ({})", fmt::join(passed_over, "; ")),
      "add the job on another machine, such as your laptop, which can reach this one");
}

Status refuse_other_source(const cron::Job& job, const JobLine& line) {
  const auto earlier = jobs::job_files().load(job.name);
  if (!earlier) return {};
  const auto earlier_line = JobLine::parse(earlier->command);
  if (!earlier_line || !earlier_line->has_source()) return {};
  const std::string source = source_of(*earlier, *earlier_line);
  if (line.has_source() && source == source_of(job, line)) return {};
  return Error{ErrorKind::guard,
               fmt::format("the job {} looks after {}, which would then have no job", job.name,
                           printable(source)),
               "choose another name, or add --force to replace it"};
}

std::vector<std::string> job_warnings(const cron::Job& job, const JobLine& line,
                                      const cron::Scheduler& scheduler, Context& context) {
  std::vector<std::string> warnings;
  warn_of_purged_files(job, line, context, warnings);
  const cluster::Site* site = own_site(context);
  if (scheduler.traits().on_compute_nodes && site != nullptr && !site->compute_internet) {
    const std::string lead = "compute nodes at " + printable(site->title) +
                             " have no internet, so the job cannot reach ";
    if (!line.remotes().empty())
      warnings.push_back(
          lead + printable(line.remotes()[0]) +
          (site->compute_writes_home
               ? ":; back up scratch to project here, and project to Drive from your laptop"
               : ":; run it from your laptop"));
    if (std::any_of(job.notify.begin(), job.notify.end(), jobs::is_url) ||
        std::any_of(job.heartbeat.begin(), job.heartbeat.end(), jobs::is_url))
      warnings.push_back(lead + "a URL to notify; Slurm's mail on failure still comes");
  }
  if (scheduler.traits().on_compute_nodes && site != nullptr && job.sbatch.empty() &&
      !site->sbatch_advice.empty())
    warnings.push_back(fmt::format("such jobs at {} usually need --sbatch {}",
                                   printable(site->title),
                                   printable(shell_quoted(site->sbatch_advice))));
  for (const std::string& host : line.remotes()) {
    if (context.places.kind_of(host).login_expires(host))
      warnings.push_back("the keys for " + printable(host) +
                         " will expire, and the job will fail until they are renewed");
  }
  warn_of_long_interval(job, line, context, warnings);
  // The trial run cannot show this, as it has the terminal's permission.
  if (&scheduler == &cron::launchd_scheduler()) warn_of_guarded_folders(job, line, warnings);
  warn_of_missing_programs(job, warnings);
  return warnings;
}

Result<std::vector<std::string>> try_job(const cron::Job& job, const JobLine& line,
                                         Context& context) {
  STAGE_TRY(check_destination(line));
  STAGE_TRY(check_login_variables(job, line, context.places));
  std::vector<std::string> warnings;
  if (job.when_connected) {
    STAGE_ASSIGN(const auto waited_for, unconnected_hosts(line));
    if (!waited_for.empty())
      return std::vector{"there was no trial run, as no ControlMaster is open to " +
                         printable(waited_for[0])};
  } else if (const auto masters = masters_of(line); masters && !masters->open.empty()) {
    warnings.push_back("the trial run used your open login to " + printable(masters->open[0]) +
                       "; if that host asks for a password or a second factor, add the job again "
                       "with --when-connected");
  }
  context.console.say("Making a dry trial run, with only what the scheduler provides.");
  const jobs::AttemptOptions options{
      job.program, cron::bare_environment(job), [&] { return context.interrupted.requested(); },
      [&](const std::string& text) { context.console.detail(text); }};
  for (const auto& words : line.trials()) {
    const jobs::Attempt attempt = jobs::attempt_command(words, options);
    if (attempt.stopped) return cancelled_error();
    // A file that fails, or a guard that stops the run, need not do so when the job is due.
    const bool may_work = !line.is_gdrives() &&
                          (attempt.code == ExitCode::incomplete || attempt.code == ExitCode::guard);
    if (attempt.code != ExitCode::done && !may_work)
      return trial_failure(attempt, line, context.places);
    for (const auto* list :
         {&attempt.result.notes, &attempt.result.warnings, &attempt.result.errors}) {
      for (const std::string& said : list->lines())
        warnings.push_back("the trial run says: " + said);
    }
  }
  for (auto& [subject, words] : line.watches(job)) {
    // The backup need not exist yet.
    if (const auto flag = std::find(words.begin(), words.end(), "--backup"); flag != words.end())
      words.erase(flag, flag + 2);
    const jobs::Attempt attempt = jobs::attempt_command(words, options);
    if (attempt.stopped) return cancelled_error();
    if (attempt.code <= ExitCode::incomplete) continue;
    Error failure = trial_failure(attempt, line, context.places);
    if (subject == jobs::Watch::Subject::purge && attempt.code == ExitCode::usage &&
        !line.value("--after"))
      failure.hint = "a purge rule (--after) goes in a backup command, after the --";
    return failure;
  }
  return warnings;
}

}  // namespace stage::cli
