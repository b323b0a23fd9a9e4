#include "exec/supervisor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "base/platform/processes.hpp"
#include "base/text.hpp"

namespace stage::exec {
namespace {

constexpr auto kHurryAfterASignal = 2min;
constexpr Millis kLongestPause{100};

}  // namespace

Supervisor::Supervisor(Output* output, const Allocation& allocation, const Policy& policy,
                       const Log& log)
    : output_(output), allocation_(allocation), policy_(policy), log_(log) {}

Status Supervisor::prepare(bool saves_at_once, const Cancel& cancel) {
  if (output_ == nullptr) return {};
  if (!limit_.emplace(allocation_, policy_.ahead).is_known() && policy_.requeues)
    log_.warning(allocation_.exists()
                     ? "Slurm gives no time limit for this job, so it will not be requeued"
                     : "this is no job of Slurm's, so --requeue does nothing");
  return autosave_.emplace(*output_, policy_.every, log_).begin(saves_at_once, cancel);
}

Status Supervisor::start(const Program& command) {
  const std::lock_guard lock(starting_);
  while (const auto signal = signals_.try_pop()) {
    if (!is_a_hint(*signal)) return cancelled_error();
  }
  STAGE_ASSIGN(Process process, Process::start(command));
  child_.emplace(std::move(process), allocation_);
  return {};
}

void Supervisor::on_signal(int signal, bool is_from_a_terminal) {
  // The scheduler's TERM is no reason to drop the last save, but a person's Ctrl-C is.
  if (has_ended_ && signal == SIGINT) stop_saving_.request();
  const std::lock_guard lock(starting_);
  signals_.push(signal);
  if (child_) child_->pass_on(signal, is_from_a_terminal);
}

void Supervisor::heed_signals() {
  while (const auto signal = signals_.try_pop()) {
    if (!autosave_) continue;
    hurries_until_ = Steady::now() + kHurryAfterASignal;
    if (is_a_hint(*signal)) {
      has_met_the_limit_ |= limit_->is_in_sight();
    } else {
      was_told_to_end_ = true;
      // Before the limit, it is scancel or a preemption, and then it is not for us to requeue.
      const bool is_the_limit = *signal == SIGTERM && limit_->seconds_left() <= 0;
      has_met_the_limit_ |= is_the_limit;
      was_cancelled_ |= !is_the_limit;
    }
  }
}

void Supervisor::heed_time_limit() {
  limit_->note_save(std::chrono::ceil<std::chrono::seconds>(autosave_->longest_save()).count());
  const TimeLimit::Stage stage = limit_->stage();
  const bool was_near = std::exchange(is_near_the_limit_, stage != TimeLimit::Stage::far);
  if (is_near_the_limit_ && !was_near) {
    autosave_->save_soon();
    has_met_the_limit_ = true;
    if (policy_.requeues) stop_command();
  }
  // Slurm kills all that is left once the job's script has died of its TERM, and leaves no grace.
  if (stage == TimeLimit::Stage::last_call && !has_stopped_it_ &&
      is_a_deaf_shell(::getppid(), SIGTERM))
    stop_command();
  // Slurm may kill us at the limit itself, so this cannot wait for a command that will not end.
  if (stage >= TimeLimit::Stage::last_call && is_to_be_requeued() &&
      autosave_->has_made_progress() && !autosave_->is_saving_checkpoints())
    requeue();
}

void Supervisor::stop_command() {
  log_.note(
      fmt::format("the time limit is in {} s, so the command gets TERM", limit_->seconds_left()));
  has_stopped_it_ = true;
  child_->pass_on(SIGTERM, false);
}

// Slurm then records a timeout, as it would have without us. It looks every half minute.
void Supervisor::wait_for_the_limit() {
  for (; !was_told_to_end_ && limit_->seconds_left() > -kMinute; heed_signals())
    std::this_thread::sleep_for(kLongestPause);
}

bool Supervisor::is_to_be_requeued() const {
  return policy_.requeues && has_met_the_limit_ && !was_cancelled_ && !has_tried_to_requeue_;
}

void Supervisor::requeue() {
  has_tried_to_requeue_ = true;
  if (!autosave_->has_made_progress())
    return log_.warning("the job has saved no new whole checkpoint, so it is not requeued");
  // Slurm may leave no time to say it afterwards.
  log_.note("the job has met its time limit, so Slurm is asked to requeue it");
  const Status requeued = allocation_.requeue();
  ending_.was_requeued = static_cast<bool>(requeued);
  if (!requeued) log_.warning("the job could not be requeued: " + requeued.error().message);
}

void Supervisor::save_for_the_last_time() {
  heed_signals();
  const bool is_finished = ending_.exit_code == 0 && !was_cancelled_ && !has_met_the_limit_;
  ending_.saved = autosave_->finish(
      is_finished ? Saver::Command::finished : Saver::Command::stopped, stop_saving_);
  ending_.saves = autosave_->saves();
  const auto aside = output_->close(static_cast<bool>(ending_.saved));
  const std::string& backup = output_->request().backup.shown;
  if (ending_.saved) {
    log_.note("out: all is saved in " + backup);
  } else {
    log_.warning(fmt::format("the last save to {} failed: {}{}", backup,
                             ending_.saved.error().message,
                             aside ? "; the files are still in " + printable(*aside) : ""));
  }
  const bool had_met_the_limit = has_met_the_limit_;
  heed_signals();
  // A command that ended by itself is not run again because its last save met the limit.
  if (had_met_the_limit && is_to_be_requeued()) requeue();
}

Ending Supervisor::see_it_through() {
  const auto start = Steady::now();
  auto programs_found_at = start;
  std::optional<int> exit_code;
  while (!(exit_code = child_->exit_code())) {
    const auto now = Steady::now();
    if (now - programs_found_at > std::min<Steady::duration>(1s, (now - start) / 2)) {
      child_->find_programs();
      programs_found_at = now;
    }
    heed_signals();
    if (autosave_) {
      heed_time_limit();
      autosave_->tick(is_near_the_limit_ || now < hurries_until_);
    }
    std::this_thread::sleep_for(
        std::clamp<Steady::duration>((now - start) / 10, 1ms, kLongestPause));
  }
  has_ended_ = true;
  ending_.exit_code = *exit_code;
  if (autosave_) save_for_the_last_time();
  if (has_stopped_it_ && !policy_.requeues) wait_for_the_limit();
  // Work that we have cut short must not look finished to the jobs that wait for it.
  if (has_stopped_it_ && !ending_.was_requeued && ending_.exit_code == 0)
    ending_.exit_code = 128 + SIGTERM;
  return ending_;
}

}  // namespace stage::exec
