#include "cli/commands/status.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/jobs/job_output.hpp"
#include "cli/output/columns.hpp"
#include "jobs/files.hpp"
#include "jobs/standing.hpp"

namespace stage::cli {
namespace {

class JobStatus final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "status",
        .operands = {"[JOB...]", 0, Operands::kAny},
        .summary = "show how the scheduled jobs are doing",
        .description =
            "Shows each job's last run, last success and next run, and what is wrong. Exits 1 if a "
            "job failed, is overdue, or has vanished from its scheduler.",
        .examples = {{"stage status", "every job"},
                     {"stage status -q",
                      "silent unless something is wrong, for a shell's start-up file"}},
        .reports_on_jobs = true,
        .as_job = {.allowed = false}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    jobs::use_machine_time_zone();
    for (const std::string& name : operands) STAGE_TRY(jobs::find_job(name));
    for (const std::string& name : operands.empty() ? jobs::job_files().names() : operands)
      jobs::ask_scheduler(jobs_.emplace_back(jobs::standing_of(name)));
    if (jobs_.empty()) {
      context.console.say("There are no jobs; see stage schedule --help.");
      return ExitCode::done;
    }
    print_table(context.console);
    ExitCode code = ExitCode::done;
    for (const jobs::Standing& job : jobs_) {
      for (const auto& [trouble, text] : job.troubles)
        context.console.result(job.name + ' ' + text, Colour::red);
      for (const std::string& note : job.notes)
        context.console.say(job.name + ' ' + note, Colour::yellow);
      if (job.troubles.empty()) continue;
      code = ExitCode::incomplete;
      if (!job.history.runs.empty())
        context.console.say("Its log is " + printable(jobs::job_state_path(job.name, "log")));
    }
    return code;
  }

  void describe(Json& document) const override {
    document.array("jobs");
    for (const jobs::Standing& job : jobs_) document.append("jobs", job_as_json(job));
  }

private:
  void print_table(Console& console) const {
    Rows rows{{"Job", "Last run", "Last success", "Next run"}};
    for (const jobs::Standing& job : jobs_) {
      const auto& runs = job.history.runs;
      rows.push_back({job.name,
                      runs.empty() ? "never"
                                   : jobs::minute_text(runs.back().started) + ", " +
                                         job.outcome_of(runs.back()),
                      jobs::minute_text(job.history.last_success),
                      jobs::minute_text(job.next_run().value_or(0), "none") +
                          (job.job && job.job->when_connected ? ", if connected" : "")});
    }
    const std::vector<std::string> lines = in_columns(rows, 2);
    for (std::size_t i = 0; i < lines.size(); ++i)
      console.say(lines[i], i > 0 && !jobs_[i - 1].troubles.empty() ? Colour::red : Colour::none);
  }

  std::vector<jobs::Standing> jobs_;
};

}  // namespace

std::unique_ptr<Command> make_status() { return std::make_unique<JobStatus>(); }

}  // namespace stage::cli
