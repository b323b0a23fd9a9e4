#include "cli/commands/status.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "cli/commands/backup_status.hpp"
#include "cli/jobs/job_output.hpp"
#include "cli/output/columns.hpp"
#include "cli/output/report.hpp"
#include "jobs/files.hpp"
#include "jobs/standing.hpp"
#include "places/lookup.hpp"
#include "sync/backup/acquaintance.hpp"

namespace stage::cli {
namespace {

class StatusCommand final : public Command {
public:
  Syntax syntax() override {
    return {.name = "status",
            .operands = {"[JOB|PLACE...]", 0, Operands::kAny},
            .summary = "show whether your work is safe",
            .description =
                "Shows each job, and each backup that this machine has made, with no login. With a "
                "PLACE it reads the backups in or below that, whoever made them. Exits 1 if a job "
                "failed, is overdue or has left its scheduler, or if a backup is incomplete or "
                "damaged.",
            .flags = {{"--max-age", "PERIOD",
                       "also exit 1 if the last success is older than this: 36h, 7d", &max_age_},
                      {"--forget", "BACKUP",
                       "stop showing this one; the backup itself is not touched", &forget_}},
            .examples = {{"stage status", "every job and backup"},
                         {"stage status -q",
                          "silent unless something is wrong, for a shell's start-up file"},
                         {"stage status --max-age 2d narval:projects/def-philg/backups",
                          "all the backups of a lab"}},
            .reports_on_jobs = true,
            .as_job = {.allowed = false}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    jobs::use_machine_time_zone();
    STAGE_ASSIGN(const auto max_age, read_max_age());
    backups_ = BackupStatus(max_age);
    for (const std::string& place : forget_) STAGE_TRY(forget(place, context));
    STAGE_TRY(gather(operands, context));
    if (jobs_.empty() && backups_.empty() && tally_.problems.empty())
      context.console.say("There are no jobs or backups; see stage backup and stage schedule.");
    const bool jobs_are_well = jobs_.empty() || print_jobs(max_age, context.console);
    if (!jobs_.empty() && !backups_.empty()) context.console.say("");
    const bool backups_are_well = backups_.empty() || backups_.print(context.console);
    return jobs_are_well && backups_are_well ? tally_.exit_code() : ExitCode::incomplete;
  }

  void describe(Json& document) const override {
    document.array("jobs");
    for (const jobs::Standing& job : jobs_) document.append("jobs", job_as_json(job));
    backups_.describe(document);
    tally_.describe_problems(document);
  }

private:
  [[nodiscard]] Result<std::optional<std::int64_t>> read_max_age() const {
    if (!max_age_) return {std::nullopt};
    if (const auto seconds = parse_duration(*max_age_)) return {seconds};
    return usage_error("--max-age: " + printable(*max_age_) + " is not an age", "write 36h or 7d");
  }

  static Status forget(const std::string& text, Context& context) {
    STAGE_ASSIGN(const Place place, read_source(text));
    bool was_known = false;
    for (const backup::KnownBackup& known : backup::known_backups(context.state().folder)) {
      if (known.place != place.for_the_record()) continue;
      STAGE_TRY(backup::Acquaintance::forget(known));
      was_known = true;
    }
    if (was_known) return {};
    return usage_error("this machine knows no backup " + place.shown(),
                       "write it as stage status --json does");
  }

  Status gather(const std::vector<std::string>& operands, Context& context) {
    std::vector<std::string> names;
    std::vector<std::string> places;
    for (const std::string& operand : operands) {
      const auto job = jobs::find_job(operand);
      if (!job && is_one_word(operand) && ::access(operand.c_str(), F_OK) != 0) return job.error();
      (job ? names : places).push_back(operand);
    }
    if (operands.empty()) {
      names = jobs::job_files().names();
      for (backup::KnownBackup& known : backup::known_backups(context.state().folder))
        backups_.add(std::move(known));
    }
    for (const std::string& name : names)
      jobs::ask_scheduler(jobs_.emplace_back(jobs::standing_of(name)));
    if (!places.empty()) STAGE_TRY(context.places.access.read_settings(context.flags.config));
    for (const std::string& place : places) STAGE_TRY(read_backups_in(place, context));
    return {};
  }

  Status read_backups_in(const std::string& text, Context& context) {
    Report report(context.console, tally_, false);
    STAGE_ASSIGN(const OpenPath top, open_path(text, "", context.places));
    STAGE_ASSIGN(const auto all, top.backups(report, context.interrupted));
    for (const Container& container : all) {
      const std::string place = top.place_of(container).text();
      const auto add = [&](const backup::Reading& reading) {
        backups_.add({.place = place, .standing = standing_of(reading.store)});
        return Status{};
      };
      Status read = read_backup(container.as_backup(), {}, report, context.interrupted, add);
      if (ends_the_run(read)) return read;
      if (!read) report.on_problem({Problem::What::failed, place, read.error()});
    }
    return {};
  }

  bool print_jobs(std::optional<std::int64_t> max_age, Console& console) {
    Rows rows{{"Job", "Last run", "Last success", "Next run"}};
    for (jobs::Standing& job : jobs_) {
      const auto& runs = job.history.runs;
      rows.push_back({job.name,
                      runs.empty() ? "never"
                                   : jobs::minute_text(runs.back().started) + ", " +
                                         job.outcome_of(runs.back()),
                      jobs::minute_text(job.history.last_success),
                      jobs::minute_text(job.next_run().value_or(0), "none") +
                          (job.job && job.job->when_connected ? ", if connected" : "")});
      if (max_age && job.troubles.empty() &&
          wall_clock().seconds - job.history.last_success > *max_age)
        job.troubles.emplace_back(cron::Trouble::overdue,
                                  "has had no success within " + format_duration(*max_age));
    }
    const std::vector<std::string> lines = in_columns(rows, 2);
    for (std::size_t i = 0; i < lines.size(); ++i)
      console.say(lines[i], i > 0 && !jobs_[i - 1].troubles.empty() ? Colour::red : Colour::none);
    for (const jobs::Standing& job : jobs_) {
      for (const auto& [trouble, text] : job.troubles)
        console.result(job.name + ' ' + text, Colour::red);
      for (const std::string& note : job.notes) console.say(job.name + ' ' + note, Colour::yellow);
      if (!job.troubles.empty() && !job.history.runs.empty())
        console.say("Its log is " + printable(jobs::job_state_path(job.name, "log")));
    }
    return std::ranges::all_of(jobs_, [](const auto& job) { return job.troubles.empty(); });
  }

  std::optional<std::string> max_age_;
  std::vector<std::string> forget_;
  std::vector<jobs::Standing> jobs_;
  BackupStatus backups_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_status() { return std::make_unique<StatusCommand>(); }

}  // namespace stage::cli
