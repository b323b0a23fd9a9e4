#pragma once

#include <future>

#include "exec/out/saver.hpp"

namespace stage::exec {

/// Decides when the output is saved, and does that beside the command.
class Autosave {
public:
  Autosave(Output& output, Millis every, const Log& log);
  Autosave(const Autosave&) = delete;
  ~Autosave();

  /// Before the command starts. With `saves_at_once`, the first save does not wait for its time.
  Status begin(bool saves_at_once, const Cancel& cancel);
  /// Does whatever is due, and does not wait for a save. In a hurry, everything is due sooner.
  void tick(bool is_in_a_hurry);
  void save_soon() { next_save_ = Steady::now(); }
  /// The last save, once the command has ended.
  Status finish(Saver::Command command, const Cancel& cancel);

  [[nodiscard]] bool has_made_progress() const { return saver_ && saver_->has_made_progress(); }
  [[nodiscard]] bool is_saving_checkpoints() const { return running_ && !running_->is_at_the_rest; }
  [[nodiscard]] Steady::duration longest_save() const { return longest_save_; }
  [[nodiscard]] std::uint64_t saves() const { return saves_; }

private:
  struct Save {
    Steady::time_point start = Steady::now();
    Cancel stop;
    bool has_checkpoints = false;
    std::atomic<bool> is_at_the_rest = false;
    std::future<Status> outcome;
  };

  void look(bool is_in_a_hurry);
  void start_save();
  void end_save();
  void make_way_for_checkpoints();

  Output& output_;
  const Millis every_;
  const Log& log_;
  CheckpointWatch watch_;
  std::optional<Saver> saver_;
  std::shared_ptr<const Checkpoints> seen_;
  bool has_unsaved_checkpoints_ = false;
  std::unique_ptr<Save> running_;
  Steady::time_point next_look_;
  Steady::time_point next_save_;
  /// A job that writes checkpoints without a pause is not saved without one.
  Steady::time_point rested_at_;
  Steady::time_point last_save_;
  Steady::duration longest_save_{};
  std::uint64_t saves_ = 0;
  int failures_ = 0;
  std::string last_failure_;
  /// The first save retires what the job did not get back, and must come before any other.
  bool is_settling_ = false;
};

}  // namespace stage::exec
