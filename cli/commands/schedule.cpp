#include "cli/commands/schedule.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/jobs/definition.hpp"
#include "cli/jobs/job_output.hpp"
#include "cli/jobs/vetting.hpp"
#include "cli/output/columns.hpp"
#include "cli/syntax/actions.hpp"
#include "jobs/files.hpp"
#include "jobs/standing.hpp"
#include "sync/state/locks.hpp"

namespace stage::cli {
namespace {

constexpr Millis kEditPatience{30'000};

/// Two edits of one crontab at once would lose one of them.
Status lock_schedule(Locks& locks, const Cancel& cancel) {
  if (const Status made = make_private_folder(jobs::job_state_folder()); !made)
    return made.error().within("cannot make " + printable(jobs::job_state_folder()));
  for (const auto deadline = Steady::now() + kEditPatience;;
       cancel.sleep_until(Steady::now() + kCancelPoll)) {
    Status locked = locks.acquire(jobs::job_state_path("", "editing.lock"), cancel, "the schedule");
    if (!locked.is(ErrorKind::guard) || Steady::now() > deadline) return locked;
  }
}

Status uninstall(const cron::Job& job) {
  if (jobs::is_installed_elsewhere(job))
    return Error{ErrorKind::guard, fmt::format("the job {} is in {} on {}, not on this machine",
                                               job.name, job.scheduler, printable(job.host))};
  const cron::Scheduler* scheduler = cron::find_scheduler(job.scheduler);
  const Status removed = scheduler == nullptr ? Status{} : scheduler->remove(job);
  return removed ? Status{}
                 : removed.error().within(
                       fmt::format("cannot take the job {} out of {}", job.name, job.scheduler));
}

class Schedule final : public Command {
public:
  Syntax syntax() override {
    std::vector<Flag> flags = job_flags_.flags();
    flags.insert(
        flags.end(),
        {{"--with", "SCHEDULER",
          "cron, systemd, scrontab, sbatch, launchd or condor; by default, what works here", &with_,
          cron::scheduler_names()},
         {"-n,--dry-run", "", "show what would be installed, and change nothing", &dry_run_},
         {"--force", "",
          "add a job whose trial run fails or that replaces another source's, or forget one that "
          "cannot be removed",
          &force_}});
    return {
        .name = "schedule",
        .operands = {"ACTION [NAME]", 0, Operands::kAny, {"add", "list", "show", "remove"}},
        .summary = "add, list, show or remove scheduled jobs",
        .description =
            "add NAME FLAGS -- COMMAND... has a scheduler run one of stage's commands, after a dry "
            "trial "
            "run in the scheduler's bare environment. Adding a name again replaces it. The other "
            "actions are "
            "list, show NAME and remove NAME.",
        .flags = std::move(flags),
        .examples =
            {{"stage schedule add nightly --at 02:00 -- backup results drive:Backups/results",
              "then see stage status"},
             {"stage schedule add run42 --every 6h --when-connected -- pull narval:scratch/run42 .",
              "whenever it is due and you are logged in"},
             {"stage schedule remove nightly", "its log stays"}},
        .as_job = {.allowed = false}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    zones_differ_ = jobs::use_machine_time_zone();
    const std::string action = operands.empty() ? "list" : operands[0];
    STAGE_TRY(require_action(syntax(), action));
    if (action != "list" && operands.size() < 2)
      return usage_error("schedule " + action + " needs the job's name",
                         "see stage schedule --help");
    STAGE_TRY(carry_out(action, operands, context));
    return ExitCode::done;
  }

  void describe(Json& document) const override {
    document.flag("dry_run", dry_run_).array("jobs").array("warnings").array("installs");
    for (const jobs::Standing& job : jobs_) document.append("jobs", job_as_json(job));
    for (const std::string& warning : warnings_) document.append_text("warnings", warning);
    for (const cron::Installation& part : parts_)
      document.append("installs", Json().name("path", part.path).text("text", part.text));
  }

private:
  Status carry_out(const std::string& action, const std::vector<std::string>& operands,
                   Context& context) {
    if (action == "add") return add(operands[1], {operands.begin() + 2, operands.end()}, context);
    if (const auto word = unwanted_word(operands, action == "list" ? 1 : 2))
      return usage_error("schedule " + action + " does not take " + printable(*word),
                         "see stage schedule --help");
    if (action == "list") return list(context.console);
    if (action == "show") return show(operands[1], context.console);
    return remove(operands[1], context);
  }

  /// An operand too many, or a flag that only `add` takes.
  std::optional<std::string> unwanted_word(const std::vector<std::string>& operands,
                                           std::size_t wanted) {
    if (operands.size() > wanted) return operands[wanted];
    if (with_) return "--with";
    const auto given = words_for(job_flags_.flags(), [](const auto&) { return true; });
    return given.empty() ? std::nullopt : std::optional(given[0]);
  }

  Status add(const std::string& name, std::vector<std::string> command, Context& context) {
    Console& console = context.console;
    STAGE_ASSIGN(cron::Job job, job_flags_.define(name, std::move(command), context));
    STAGE_ASSIGN(const JobLine line, JobLine::parse(job.command));
    if (line.common().config) {
      STAGE_TRY(context.places.access.read_settings(line.common().config));
    }
    if (!force_) STAGE_TRY(refuse_other_source(job, line));
    const cluster::Site* site = context.places.site_of("");
    job.asks_for_memory = site == nullptr || site->slurm_memory;
    STAGE_ASSIGN(const Choice choice, choose_scheduler(with_, job, dry_run_, context));
    job.scheduler = choice.scheduler->traits().name;
    if (!choice.why.empty()) console.say(fmt::format("Using {}: {}.", job.scheduler, choice.why));
    if (!choice.warning.empty()) warn({choice.warning}, console);
    if (zones_differ_) warn({"times are in this machine's zone, which is not your TZ"}, console);
    warn(job_warnings(job, line, *choice.scheduler, context), console);
    STAGE_ASSIGN(parts_, choice.scheduler->render(job, jobs::job_state_folder()));
    if (dry_run_) {
      jobs_.push_back({name, job});
      print_parts(console);
      return {};
    }
    const auto tried = try_job(job, line, context);
    if (tried.is(ErrorKind::cancelled)) return tried.error();
    if (!tried && !force_) {
      const Error& failure = tried.error();
      return Error{failure.kind, "nothing was installed: " + failure.sentence(),
                   "--force installs it anyway"};
    }
    warn(tried ? *tried : std::vector{tried.error().sentence()}, console);
    job.timetable.since = wall_clock().seconds;
    STAGE_ASSIGN(const bool replaced_one, install(job, *choice.scheduler, context));
    jobs_.push_back(jobs::standing_of(name));
    console.say(
        fmt::format("{} the job {} in {}{}. Its next run is at {}{}; see stage status.",
                    replaced_one ? "Replaced" : "Put", name, job.scheduler,
                    choice.scheduler->traits().per_machine ? " on " + printable(job.host) : "",
                    jobs::minute_text(jobs_[0].next_run().value_or(0)),
                    job.when_connected ? ", if connected" : ""),
        Colour::green);
    return {};
  }

  /// True if it replaced a job of that name. If the scheduler refuses, the earlier job stays as it
  /// was.
  Result<bool> install(const cron::Job& job, const cron::Scheduler& scheduler, Context& context) {
    Locks locks(context.local, {});
    STAGE_TRY(lock_schedule(locks, context.interrupted));
    const cron::JobFiles files = jobs::job_files();
    const auto earlier = files.load(job.name);
    STAGE_TRY(files.save(job));
    if (Status installed = scheduler.install(job, jobs::job_state_folder()); !installed) {
      (void)(earlier ? files.save(*earlier) : files.remove(job.name));
      return installed.error().within("the job was not installed");
    }
    if (earlier &&
        (earlier->scheduler != job.scheduler || jobs::is_installed_elsewhere(*earlier))) {
      if (const Status removed = uninstall(*earlier); !removed)
        warn({removed.error().message + "; remove that entry by hand, or the job runs twice"},
             context.console);
    }
    // The history of another command would pass for this one's.
    if (!earlier || earlier->command != job.command ||
        (job.needs_directory && earlier->directory != job.directory))
      jobs::forget_past_runs(job.name);
    return !earlier.is(ErrorKind::not_found);
  }

  Status remove(const std::string& name, Context& context) {
    STAGE_TRY(jobs::find_job(name));
    const auto job = jobs::load_job(name);
    if (dry_run_) {
      context.console.result("Would remove the job " + name + '.');
      return {};
    }
    Locks locks(context.local, {});
    STAGE_TRY(lock_schedule(locks, context.interrupted));
    if (job) {
      const Status removed = uninstall(*job);
      if (!removed && !force_)
        return Error{removed.error().kind, removed.error().message,
                     jobs::is_installed_elsewhere(*job)
                         ? "remove it there, or add --force to forget it here"
                         : "--force forgets it anyway"};
      if (!removed) warn({removed.error().message}, context.console);
    } else {
      // Its file no longer says which scheduler has it.
      for (const cron::Scheduler* scheduler : cron::schedulers())
        (void)scheduler->remove({.name = name, .environment = {{"PATH", environment("PATH")}}});
    }
    STAGE_TRY(jobs::job_files().remove(name));
    jobs::forget_past_runs(name);
    context.console.say(
        "Removed the job " + name +
        (is_held(jobs::job_state_path(name, "lock")) ? "; the run that has begun goes on." : "."));
    return {};
  }

  Status list(Console& console) {
    Rows rows{{"Job", "When", "With", "Command"}};
    for (const std::string& name : jobs::job_files().names()) {
      const auto& job = jobs_.emplace_back(jobs::standing_of(name)).job;
      if (job)
        rows.push_back({name, printable(job->when), printable(job->scheduler),
                        printable(shell_line(job->command))});
      else
        console.warning(name + ' ' + jobs_.back().troubles[0].second);
    }
    if (jobs_.empty())
      console.say("There are no jobs; see stage schedule --help.");
    else
      for (const std::string& line : in_columns(rows, 2)) console.result(line);
    return {};
  }

  Status show(const std::string& name, Console& console) {
    STAGE_ASSIGN(const cron::Job job, jobs::load_job(name));
    const jobs::Standing& standing = jobs_.emplace_back(jobs::standing_of(name));
    std::vector<std::string> variables;
    for (const auto& [variable, value] : job.environment) variables.push_back(printable(variable));
    console.result(adding_line(job) + '\n');
    for (const std::string& line : in_columns(
             {{"Folder", printable(job.directory)},
              {"Variables", fmt::to_string(fmt::join(variables, " "))},
              {"Added", jobs::minute_text(job.timetable.since) + " on " + printable(job.host)},
              {"Next run", jobs::minute_text(standing.next_run().value_or(0))},
              {"File", printable(jobs::job_files().path(name))},
              {"Log", printable(jobs::job_state_path(name, "log"))}},
             2))
      console.result(line);
    console.result("");
    if (const cron::Scheduler* scheduler = cron::find_scheduler(job.scheduler)) {
      STAGE_ASSIGN(parts_, scheduler->render(job, jobs::job_state_folder()));
      print_parts(console);
    }
    Rows runs;
    for (const cron::PastRun& run : standing.history.runs) {
      runs.push_back(
          {jobs::minute_text(run.started), standing.outcome_of(run),
           run.ended == 0 ? "" : format_seconds(static_cast<double>(run.ended - run.started)),
           printable(run.message)});
    }
    if (!runs.empty()) console.result("");
    for (const std::string& line : in_columns(runs, 2)) console.result(line);
    return {};
  }

  void print_parts(Console& console) const {
    for (const cron::Installation& part : parts_) {
      if (!part.path.empty()) console.say("# " + printable(part.path));
      for (const std::string_view line : split(trimmed(part.text), '\n'))
        console.result(printable(line));
    }
  }

  void warn(const std::vector<std::string>& warnings, Console& console) {
    for (const std::string& warning : warnings) console.warning(warnings_.emplace_back(warning));
  }

  JobFlags job_flags_;
  std::optional<std::string> with_;
  bool dry_run_ = false;
  bool force_ = false;
  bool zones_differ_ = false;
  std::vector<jobs::Standing> jobs_;
  std::vector<std::string> warnings_;
  std::vector<cron::Installation> parts_;
};

}  // namespace

std::unique_ptr<Command> make_schedule() { return std::make_unique<Schedule>(); }

}  // namespace stage::cli
