#include "exec/out/autosave.hpp"

#include <ctime>

#include "base/backoff.hpp"

namespace stage::exec {
namespace {

using Writers = CheckpointWatch::Writers;

constexpr Millis kTimeBetweenLooks{500};
constexpr Millis kTimeBetweenHurriedSaves{5'000};
/// Trainers write which checkpoint is the latest, and remove an old one, just after they save.
constexpr Millis kTimeToFollowUp{10'000};
constexpr Backoff kRetryDelays{.first = 2s, .longest = 5min};
constexpr int kTriesAtTheEnd = 3;

Steady::duration processor_time_of_thread() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Autosave::Autosave(Output& output, Millis every, const Log& log)
    : output_(output),
      every_(every),
      log_(log),
      watch_(output.local(), output.folder(), output.request().options.fates) {}

Autosave::~Autosave() {
  if (running_) running_->stop.request();
}

Status Autosave::begin(bool saves_at_once, const Cancel& cancel) {
  STAGE_ASSIGN(seen_, watch_.look(Writers::none, cancel));
  saver_.emplace(output_, *seen_, log_);
  next_save_ = Steady::now() + every_;
  is_settling_ = saves_at_once;
  if (saves_at_once) start_save();
  return {};
}

void Autosave::look(bool is_in_a_hurry) {
  const auto start = Steady::now();
  const auto used_before = processor_time_of_thread();
  const Cancel unstoppable;
  auto seen =
      watch_.look(output_.is_shared() ? Writers::on_any_node : Writers::on_this_node, unstoppable);
  if (seen) seen_ = std::move(*seen);
  has_unsaved_checkpoints_ = !saver_->unsaved_among(*seen_).empty();
  saver_->name_those_held_back(*seen_, std::clamp<Millis>(every_, kTimeToFollowUp, 5min));
  // Looking takes at most a 500th of a core, and a tenth of a slow file system's time.
  const auto pause = std::max<Steady::duration>(
      {kTimeBetweenLooks, 10 * (Steady::now() - start),
       is_in_a_hurry ? 0s : 500 * (processor_time_of_thread() - used_before)});
  next_look_ = Steady::now() + std::min<Steady::duration>(pause, 1min);
}

void Autosave::start_save() {
  running_ = std::make_unique<Save>();
  running_->has_checkpoints = has_unsaved_checkpoints_;
  running_->outcome = std::async(std::launch::async, [this, &save = *running_, seen = seen_] {
    Status outcome = saver_->save_checkpoints(*seen, save.stop);
    save.is_at_the_rest = true;
    return outcome ? saver_->save_all(*seen, Saver::Command::running, save.stop) : outcome;
  });
}

void Autosave::end_save() {
  const Status outcome = running_->outcome.get();
  const Millis pause = running_->has_checkpoints ? std::min(every_, kTimeToFollowUp) : every_;
  const auto took = Steady::now() - std::exchange(running_, nullptr)->start;
  if (outcome.is(ErrorKind::cancelled)) return;
  last_save_ = Steady::now();
  is_settling_ = false;
  has_unsaved_checkpoints_ = false;
  if (outcome) {
    if (std::exchange(failures_, 0) > 0) log_.warning("saving works again");
    last_failure_.clear();
    ++saves_;
    longest_save_ = std::max(longest_save_, took);
    rested_at_ = last_save_ + took;
    next_save_ = last_save_ + pause;
    return;
  }
  rested_at_ = next_save_ = last_save_ + std::min(every_, kRetryDelays.delay(failures_++));
  if (std::exchange(last_failure_, outcome.error().message) != outcome.error().message)
    log_.warning("a save failed, and will be tried again: " + outcome.error().message);
}

// What a stopped save has sent is not sent again.
void Autosave::make_way_for_checkpoints() {
  if (running_->is_at_the_rest && !is_settling_ && !saver_->unsaved_among(*seen_).empty())
    running_->stop.request();
}

void Autosave::tick(bool is_in_a_hurry) {
  if (running_ && running_->outcome.wait_for(0s) == std::future_status::ready) end_save();
  const auto now = Steady::now();
  if (is_in_a_hurry) {
    next_look_ = std::min(next_look_, now + kTimeBetweenHurriedSaves / 5);
    next_save_ = std::min(next_save_, last_save_ + kTimeBetweenHurriedSaves);
    rested_at_ = std::min(rested_at_, last_save_ + kTimeBetweenLooks);
  }
  const bool is_due = !running_ && now >= next_save_;
  const bool looks = is_due || now >= next_look_;
  if (looks) look(is_in_a_hurry);
  if (!running_ && (is_due || (looks && has_unsaved_checkpoints_ && now >= rested_at_))) {
    start_save();
  } else if (running_ && looks && is_in_a_hurry) {
    make_way_for_checkpoints();
  }
}

Status Autosave::finish(Saver::Command command, const Cancel& cancel) {
  STAGE_ASSIGN(seen_, watch_.look(Writers::left_behind, cancel));
  while (running_ && running_->outcome.wait_for(kCancelPoll) != std::future_status::ready)
    cancel.requested() ? running_->stop.request() : make_way_for_checkpoints();
  if (running_) end_save();
  for (int tries = 1;; ++tries) {
    Status outcome = saver_->save_checkpoints(*seen_, cancel);
    if (outcome) outcome = saver_->save_all(*seen_, command, cancel);
    saves_ += outcome ? 1 : 0;
    if (outcome || tries == kTriesAtTheEnd ||
        !cancel.sleep_until(Steady::now() + kRetryDelays.delay(0)))
      return outcome;
  }
}

}  // namespace stage::exec
