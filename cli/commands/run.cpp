#include "cli/commands/run.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/jobs/definition.hpp"
#include "cli/jobs/job_line.hpp"
#include "cli/signals.hpp"
#include "cron/sbatch.hpp"
#include "jobs/files.hpp"
#include "jobs/run.hpp"
#include "jobs/standing.hpp"
#include "jobs/supervised.hpp"

namespace stage::cli {
namespace {

class RunJob final : public Command {
public:
  Syntax syntax() override {
    return {.name = "run",
            .operands = {"JOB", 1, 1},
            .summary = "run a scheduled job now",
            .description =
                "This is what a scheduler calls. It never prompts, prints nothing on success, "
                "tries again "
                "after a passing network failure, and keeps a log and a history for stage status.",
            .flags = {{"--max-time", "PERIOD", "stop cleanly after this long, as 2h", &max_time_},
                      {"--if-due", "", "do nothing unless a run is due, and can be made", &if_due_},
                      {"--resubmit", "", "first queue the next run with sbatch", &resubmit_}},
            .examples = {{"stage run -v nightly", "now, and showing what it does"}},
            .reports_on_jobs = true,
            .as_job = {.allowed = false}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    name_ = operands[0];
    STAGE_ASSIGN(cron::Job job, jobs::load_job(name_));
    if (max_time_) {
      STAGE_ASSIGN(job.max_time, parse_max_time(*max_time_));
    }
    allow_time_to_stop(jobs::kSupervisedGrace * 4);
    Console& console = context.console;
    jobs::RunRequest request{.job = job,
                             .program = context.own_path(),
                             .only_if_due = if_due_,
                             .queue_next_run = resubmit_};
    request.on_progress = [&console](const std::string& text) {
      console.detail(text);
      std::fflush(stdout);
    };
    request.on_error = [&console](const std::string& text) { console.error(text); };
    // A line that does not parse fails in the run, where that is recorded and notified.
    const auto line = JobLine::parse(job.command);
    if (line) {
      request.watches = line->watches(job);
      request.unconnected_hosts = [&line] { return unconnected_hosts(*line); };
    }
    STAGE_ASSIGN(const jobs::RunOutcome outcome, jobs::run_job(request, context.interrupted));
    record_ = outcome.record;
    if (record_) print_troubles(*record_, console);
    return outcome.code;
  }

  void describe(Json& document) const override {
    document.text("job", name_).flag("ran", record_.has_value());
    if (!record_) return;
    document.text("outcome", jobs::outcome_of_ended(*record_))
        .text("message", record_->message)
        .array("warnings");
    for (const std::string& warning : record_->warnings) document.append_text("warnings", warning);
  }

private:
  void print_troubles(const cron::PastRun& record, Console& console) const {
    if (!record.succeeded()) {
      console.error(
          fmt::format("the job {} {}: {}", name_, jobs::outcome_of_ended(record), record.message));
      console.note("its log is " + printable(jobs::job_state_path(name_, "log")));
    }
    for (const std::string& warning : record.warnings)
      console.warning(fmt::format("the job {} warns: {}", name_, warning));
  }

  std::optional<std::string> max_time_;
  bool if_due_ = false;
  bool resubmit_ = false;
  std::string name_;
  std::optional<cron::PastRun> record_;
};

}  // namespace

std::unique_ptr<Command> make_run() { return std::make_unique<RunJob>(); }

}  // namespace stage::cli
