#include "cli/commands/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "cli/jobs/attempt.hpp"
#include "cli/jobs/definition.hpp"
#include "cli/output/json.hpp"
#include "cli/signals.hpp"
#include "jobs/files.hpp"
#include "jobs/notify.hpp"
#include "jobs/standing.hpp"
#include "sync/state/locks.hpp"

namespace stage::cli {
namespace {

constexpr Millis kFirstRetryDelay{2'000};
constexpr Millis kLongestRetryDelay{15 * 60'000};

/// One run of a job, under its lock. Trouble with the log or the history does not stop it.
class JobRun {
public:
  JobRun(const cron::Job& job, Context& context)
      : job_(job), context_(context), console_(context.console) {}

  Result<cron::PastRun> run() {
    STAGE_TRY(lock());
    warn_unless(log_.open_rotating(jobs::job_state_path(job_.name, "log")));
    const std::string path = jobs::job_state_path(job_.name, "history");
    auto loaded = cron::History::load(path);
    if (loaded.is(ErrorKind::usage)) return loaded.error();
    if (!loaded) warn_unless(loaded.error());
    cron::History history = loaded ? std::move(*loaded) : cron::History();
    cron::PastRun& record = history.begin_run(wall_clock().seconds);
    warn_unless(history.save(path));

    log_.info(fmt::format("== {} starts on {}: stage {}", job_.name, printable(host_name()),
                          printable(shell_line(job_.command))));
    const Attempt outcome = carry_out();
    record.ended = wall_clock().seconds;
    record.exit_code = outcome.stopped         ? static_cast<int>(ExitCode::interrupted)
                       : outcome.exit_code > 4 ? 1
                                               : outcome.exit_code;
    record.stopped = outcome.stopped;
    record.message = outcome.stopped      ? why_stopped()
                     : record.succeeded() ? outcome.last_output
                                          : outcome.cause();
    if (record.succeeded()) history.last_success = record.ended;
    (void)history.save(path);

    // Another login after a refused one brings a ban nearer.
    if (!outcome.stopped && outcome.exit_code != static_cast<int>(ExitCode::no_link)) watch();
    tell(record, outcome);
    record.warnings = warnings_;
    (void)history.save(path);
    return record;
  }

private:
  Status lock() {
    locks_.emplace(context_.local, LockTiming{}, [this] { lock_lost_ = true; });
    Status locked = make_private_folder(jobs::job_state_folder());
    if (locked)
      locked = locks_->acquire(
          jobs::job_state_path(job_.name, "lock"), [&](const std::string& text) { say(text); },
          context_.interrupted, "the job " + job_.name);
    if (locked.is(ErrorKind::guard) || locked.is(ErrorKind::cancelled)) return locked;
    if (!locked)
      warn_unless(
          locked.error().within("cannot take its lock in " + printable(jobs::job_state_folder())));
    return {};
  }

  [[nodiscard]] bool is_out_of_time() const {
    return job_.max_time > 0 && Steady::now() - start_ >= std::chrono::seconds(job_.max_time);
  }
  [[nodiscard]] bool should_stop() const {
    return context_.interrupted.requested() || lock_lost_ || is_out_of_time();
  }

  [[nodiscard]] std::string why_stopped() const {
    return (lock_lost_         ? "another run took over its lock"
            : is_out_of_time() ? "it reached its time limit of " + format_duration(job_.max_time)
                               : "it was told to stop") +
           "; the next run continues";
  }

  Attempt attempt(const std::vector<std::string>& words) {
    return attempt_command(words, {.program = context_.own_path(),
                                   .should_stop = [this] { return should_stop(); },
                                   .log = [this](const std::string& line) { say(line); }});
  }

  Attempt carry_out() {
    if (const Status entered = jobs::enter_directory(job_); !entered)
      return {.exit_code = 2, .errors = {entered.error().sentence()}};
    Millis delay = kFirstRetryDelay;
    for (std::int64_t retries = job_.retries;;
         --retries, delay = std::min(5 * delay, kLongestRetryDelay)) {
      Attempt outcome = attempt(job_.command);
      if (!outcome.may_pass || outcome.stopped || retries == 0) return outcome;
      say("trying again in " + format_duration(delay.count() / 1000));
      for (const auto until = Steady::now() + delay; Steady::now() < until;
           std::this_thread::sleep_for(kCancelPoll)) {
        if (should_stop()) return outcome;
      }
    }
  }

  void watch() {
    const auto line = JobLine::parse(job_.command);
    if (!line) return;
    for (const auto& words : line->watches(job_)) {
      const Attempt seen = attempt(words);
      if (seen.exit_code == 0 || seen.stopped) continue;
      if (seen.exit_code != 1)
        warnings_.push_back(fmt::format("stage {} failed: {}", words[0], seen.cause()));
      else if (words[0] == "expiring")
        warnings_.push_back(
            fmt::format("the purge nears {}: {}", printable(words.back()),
                        seen.last_output.empty() ? seen.cause() : seen.last_output));
      else
        warnings_.insert(warnings_.end(), seen.errors.begin(), seen.errors.end());
    }
  }

  void tell(const cron::PastRun& record, const Attempt& outcome) {
    const std::string warned = fmt::to_string(fmt::join(warnings_, "\n"));
    const auto send = [&](const std::vector<std::string>& targets, const char* event,
                          const std::string& message) {
      for (const std::string& target : targets)
        warn_unless(
            jobs::notify(target, {job_.name, event, message, static_cast<int>(record.exit_code)}));
    };
    log_.info(fmt::format("== {} ends: {}: {}", job_.name, jobs::outcome_of_ended(record),
                          record.message));
    if (record.succeeded()) {
      send(job_.heartbeat, "success", record.message);
      if (!warned.empty()) send(job_.notify, "warning", warned);
    } else {
      for (std::size_t i = 0; i + 1 < outcome.errors.size(); ++i) console_.error(outcome.errors[i]);
      console_.error(fmt::format("the job {} {}: {}", job_.name, jobs::outcome_of_ended(record),
                                 record.message));
      console_.note("its log is " + printable(jobs::job_state_path(job_.name, "log")));
      send(job_.notify, "failure", record.message + (warned.empty() ? "" : '\n' + warned));
    }
    for (const std::string& warning : warnings_) {
      log_.info(warning);
      console_.warning(fmt::format("the job {} warns: {}", job_.name, warning));
    }
  }

  void say(const std::string& line) {
    log_.info(line);
    console_.detail(line);
    std::fflush(stdout);
  }

  void warn_unless(const Status& status) {
    if (!status) warnings_.push_back(status.error().message);
  }

  const cron::Job& job_;
  Context& context_;
  Console& console_;
  LogFile log_;
  const Steady::time_point start_ = Steady::now();
  std::atomic<bool> lock_lost_ = false;
  std::optional<Locks> locks_;
  std::vector<std::string> warnings_;
};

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
            .minds_jobs = true};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    name_ = operands[0];
    STAGE_ASSIGN(cron::Job job, jobs::load_job(name_));
    if (max_time_) {
      STAGE_ASSIGN(job.max_time, parse_max_time(*max_time_));
    }
    allow_time_to_stop(kSupervisedGrace * 4);
    jobs::use_machine_time_zone();
    for (const auto& [name, value] : job.environment) ::setenv(name.c_str(), value.c_str(), 1);
    const bool chain_broke = resubmit_ && !keep_the_chain(job, context.console);
    STAGE_ASSIGN(const bool wanted, is_wanted(job));
    if (!wanted) return ExitCode::done;
    STAGE_ASSIGN(record_, JobRun(job, context).run());
    const bool warned = chain_broke || !record_->warnings.empty();
    return static_cast<ExitCode>(record_->succeeded() && warned ? 1 : record_->exit_code);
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
  static bool keep_the_chain(const cron::Job& job, Console& console) {
    const Status queued =
        job.scheduler == "sbatch" ? cron::queue_next_run(job, jobs::job_state_folder()) : Status{};
    if (queued) return true;
    const std::string message =
        "its next run could not be queued, so this is its last: " + queued.error().message;
    console.error(fmt::format("the job {}: {}", job.name, message));
    for (const std::string& target : job.notify)
      (void)jobs::notify(target, {job.name, "failure", message, 1});
    return false;
  }

  [[nodiscard]] Result<bool> is_wanted(const cron::Job& job) const {
    if (if_due_) {
      const jobs::Standing standing = jobs::standing_of(job.name);
      if (!cron::is_due(job, standing.history, wall_clock().seconds) ||
          (job.when_connected && standing.running))
        return false;
    }
    // What is wrong with the job itself is for the run to find and report.
    const auto line = JobLine::parse(job.command);
    if (!job.when_connected || !line || !jobs::enter_directory(job)) return true;
    STAGE_ASSIGN(const auto waited_for, unconnected_hosts(*line));
    if (waited_for.empty() || if_due_) return waited_for.empty();
    return Error{ErrorKind::login,
                 fmt::format("the job {} waits for a ControlMaster to {}", job.name,
                             printable(waited_for[0])),
                 "open one with: ssh " + printable(shell_quoted(waited_for[0]))};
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
