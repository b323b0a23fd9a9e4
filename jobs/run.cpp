#include "jobs/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/backoff.hpp"
#include "base/log_file.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "cron/sbatch.hpp"
#include "jobs/attempt.hpp"
#include "jobs/files.hpp"
#include "jobs/loss.hpp"
#include "jobs/notify.hpp"
#include "jobs/standing.hpp"
#include "sync/state/locks.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::jobs {

namespace {

constexpr Backoff kRetryDelays{.first = 2s, .longest = 15min, .factor = 5};

/// One run of a job, under its lock. Trouble with the log or the history does not stop it.
class JobRun {
public:
  JobRun(const RunRequest& request, const Cancel& cancel)
      : request_(request), job_(request.job), cancel_(cancel) {}

  Result<cron::PastRun> run() {
    STAGE_TRY(lock());
    warn_unless(log_.open_rotating(job_state_path(job_.name, "log")));
    const std::string path = job_state_path(job_.name, "history");
    auto loaded = cron::History::load(path);
    if (loaded.is(ErrorKind::usage)) return loaded.error();
    if (!loaded) warn_unless(loaded.error());
    cron::History history = loaded ? std::move(*loaded) : cron::History();
    cron::PastRun& record = history.begin_run(wall_clock().seconds);
    warn_unless(history.save(path));

    log_.info(fmt::format("== {} starts on {}: stage {}", job_.name, printable(host_name()),
                          printable(shell_line(job_.command))));
    Attempt outcome = carry_out();
    heed_alarms(outcome, record.started);
    record.ended = wall_clock().seconds;
    record.exit_code = static_cast<int>(outcome.code);
    record.stopped = outcome.stopped;
    record.message = message_for(outcome);
    warnings_.insert(warnings_.end(), outcome.result.warnings.lines().begin(),
                     outcome.result.warnings.lines().end());
    record.warnings = warnings_;
    if (record.succeeded()) history.last_success = record.ended;
    (void)history.save(path);

    // A second login after a refused one could get the account banned.
    if (!outcome.stopped && outcome.code != ExitCode::no_link) {
      for (const Watch& watch : request_.watches) run_watch(watch);
    }
    announce(record, outcome);
    record.warnings = warnings_;
    (void)history.save(path);
    return record;
  }

private:
  Status lock() {
    locks_.emplace(
        local_, LockTiming{}, [this] { lock_lost_ = true; },
        [this](const std::string& text) { say(text); });
    Status locked = make_private_folder(job_state_folder());
    if (locked)
      locked = locks_->acquire(job_state_path(job_.name, "lock"), cancel_, "the job " + job_.name);
    if (locked.is(ErrorKind::guard) || locked.is(ErrorKind::cancelled)) return locked;
    if (!locked)
      warn_unless(
          locked.error().within("cannot take its lock in " + printable(job_state_folder())));
    return {};
  }

  [[nodiscard]] bool is_out_of_time() const {
    return job_.max_time > 0 && Steady::now() - start_ >= std::chrono::seconds(job_.max_time);
  }
  [[nodiscard]] bool should_stop() const {
    return cancel_.requested() || lock_lost_ || is_out_of_time();
  }

  [[nodiscard]] std::string why_stopped() const {
    if (lock_lost_) return "another run took over its lock";
    if (is_out_of_time()) return "it reached its time limit of " + format_duration(job_.max_time);
    return "it was told to stop";
  }

  [[nodiscard]] std::string message_for(const Attempt& outcome) const {
    if (outcome.stopped) return why_stopped() + "; the next run continues";
    return outcome.code == ExitCode::done ? outcome.result.summary : outcome.cause();
  }

  Attempt attempt(const std::vector<std::string>& words) {
    return attempt_command(words, {.program = request_.program,
                                   .should_stop = [this] { return should_stop(); },
                                   .log = [this](const std::string& line) { say(line); }});
  }

  Attempt carry_out() {
    if (const Status entered = enter_directory(job_); !entered)
      return Attempt::failed(entered.error());
    for (std::int64_t retries = 0;; ++retries) {
      Attempt outcome = attempt(job_.command);
      if (!outcome.result.link_lost || outcome.stopped || retries == job_.retries) return outcome;
      const Millis delay = kRetryDelays.delay(retries);
      say("trying again in " + format_duration(delay.count() / 1000));
      for (const auto until = Steady::now() + delay; Steady::now() < until;) {
        if (should_stop()) return outcome;
        std::this_thread::sleep_for(kCancelPoll);
      }
    }
  }

  void heed_alarms(Attempt& outcome, std::int64_t started) {
    CommandResult& result = outcome.result;
    const std::vector<std::string>& alarms = result.alarms.lines();
    const bool is_all_else_well = outcome.code == ExitCode::done && alarms.size() == 1;
    if (!result.sign_of_loss.empty())
      warn_unless(Loss{result.standing_loss, result.sign_of_loss, is_all_else_well ? started : 0}
                      .save_for_job(job_.name));
    if (alarms.empty()) return;
    result.errors.add(fmt::to_string(fmt::join(alarms, "; ")));
    if (outcome.code != ExitCode::done) return;
    outcome.code = ExitCode::incomplete;
    result.summary.clear();
  }

  void run_watch(const Watch& watch) {
    const Attempt seen = attempt(watch.words);
    if (seen.code == ExitCode::done || seen.stopped) return;
    const CommandResult& result = seen.result;
    if (seen.code != ExitCode::incomplete) {
      warnings_.push_back(fmt::format("stage {} failed: {}", watch.words[0], seen.cause()));
    } else if (watch.subject == Watch::Subject::purge) {
      warnings_.push_back(fmt::format("the purge nears {}: {}", printable(watch.words.back()),
                                      result.summary.empty() ? seen.cause() : result.summary));
    } else {
      for (const Messages* said : {&result.errors, &result.warnings})
        warnings_.insert(warnings_.end(), said->lines().begin(), said->lines().end());
    }
  }

  void announce(const cron::PastRun& record, const Attempt& outcome) {
    const std::string warned = fmt::to_string(fmt::join(warnings_, "\n"));
    const auto send = [&](const std::vector<std::string>& targets, const char* event,
                          const std::string& message) {
      for (const std::string& target : targets)
        warn_unless(
            notify(target, {job_.name, event, message, static_cast<int>(record.exit_code)}));
    };
    log_.info(
        fmt::format("== {} ends: {}: {}", job_.name, outcome_of_ended(record), record.message));
    if (record.succeeded()) {
      send(job_.heartbeat, "success", record.message);
      if (!warned.empty()) send(job_.notify, "warning", warned);
    } else {
      // The last error is the record's message.
      const std::vector<std::string>& errors = outcome.result.errors.lines();
      for (std::size_t i = 0; i + 1 < errors.size(); ++i) request_.on_error(errors[i]);
      send(job_.notify, "failure", record.message + (warned.empty() ? "" : '\n' + warned));
    }
    for (const std::string& warning : warnings_) log_.info(warning);
  }

  void say(const std::string& line) {
    log_.info(line);
    request_.on_progress(line);
  }

  void warn_unless(const Status& status) {
    if (!status) warnings_.push_back(status.error().message);
  }

  const RunRequest& request_;
  const cron::Job& job_;
  const Cancel& cancel_;
  LocalTransport local_;
  LogFile log_;
  const Steady::time_point start_ = Steady::now();
  std::atomic<bool> lock_lost_ = false;
  std::optional<Locks> locks_;
  std::vector<std::string> warnings_;
};

/// Under sbatch, each run submits the next. False if that failed.
bool queue_next_run(const RunRequest& request) {
  const cron::Job& job = request.job;
  const Status queued =
      job.scheduler == "sbatch" ? cron::queue_next_run(job, job_state_folder()) : Status{};
  if (queued) return true;
  const std::string message =
      "its next run could not be queued, so this is its last: " + queued.error().message;
  request.on_error(fmt::format("the job {}: {}", job.name, message));
  for (const std::string& target : job.notify)
    (void)notify(target, {job.name, "failure", message, 1});
  return false;
}

void take_on_variables(const cron::Job& job) {
  // A crontab may set these for its other lines.
  if (job.scheduler == "cron") {
    for (const std::string_view name : split(cron::kLastingVariables, ' ')) {
      if (name != "PATH") ::unsetenv(std::string(name).c_str());
    }
  }
  for (const auto& [name, value] : job.environment) ::setenv(name.c_str(), value.c_str(), 1);
}

Result<bool> should_run(const RunRequest& request) {
  const cron::Job& job = request.job;
  if (request.only_if_due) {
    const Standing standing = standing_of(job.name);
    if (!cron::is_due(job, standing.history, wall_clock().seconds) ||
        (job.when_connected && standing.running))
      return false;
  }
  // What is wrong with the job itself is for the run to find and report.
  if (!job.when_connected || !request.unconnected_hosts || !enter_directory(job)) return true;
  STAGE_ASSIGN(const auto waited_for, request.unconnected_hosts());
  if (waited_for.empty() || request.only_if_due) return waited_for.empty();
  return Error{
      ErrorKind::login,
      fmt::format("the job {} waits for a ControlMaster to {}", job.name, printable(waited_for[0])),
      "open one with: ssh " + printable(shell_quoted(waited_for[0]))};
}

}  // namespace

Result<RunOutcome> run_job(const RunRequest& request, const Cancel& cancel) {
  use_machine_time_zone();
  take_on_variables(request.job);
  const bool is_last_run = request.queue_next_run && !queue_next_run(request);
  STAGE_ASSIGN(const bool wanted, should_run(request));
  if (!wanted) return RunOutcome{};
  STAGE_ASSIGN(const cron::PastRun record, JobRun(request, cancel).run());
  const bool warned = is_last_run || !record.warnings.empty();
  return RunOutcome{
      record.succeeded() && warned ? ExitCode::incomplete : static_cast<ExitCode>(record.exit_code),
      record};
}

}  // namespace stage::jobs
