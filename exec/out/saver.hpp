#pragma once

#include "exec/findings.hpp"
#include "exec/out/checkpoints.hpp"
#include "exec/out/output.hpp"

namespace stage::exec {

/// Saves the output so that its backup has a whole checkpoint of each series at every moment.
class Saver {
public:
  /// What the command is doing meanwhile.
  enum class Command { running, stopped, finished };

  /// `at_first` is what the folder had before the command began.
  Saver(Output& output, const Checkpoints& at_first, const Log& log);

  /// The newest whole one of each series, unless that has been saved as it is.
  [[nodiscard]] std::vector<std::string> unsaved_among(const Checkpoints& seen) const;

  /// Only those, in a run of their own that is over as soon as they have landed.
  Status save_checkpoints(const Checkpoints& seen, const Cancel& cancel);
  /// All but the checkpoints that are being written.
  Status save_all(const Checkpoints& seen, Command command, const Cancel& cancel);

  /// Says once of a checkpoint that it has not been whole for this long.
  void name_those_held_back(const Checkpoints& seen, Steady::duration patience);

  /// Whether a whole checkpoint that the backup lacked has been saved.
  [[nodiscard]] bool has_made_progress() const { return has_made_progress_; }

private:
  struct Anchor {
    std::string path;
    Digest state;
  };

  Status save(const backup::BackupOptions& options, Findings& findings, const Cancel& cancel);
  [[nodiscard]] bool is_anchored(std::string_view path) const;
  void count_removals(const backup::BackupResult& result);
  /// Unless something has been said under that key.
  void say_once(const std::string& key, const std::string& text);

  Output& output_;
  const Log& log_;
  mutable std::mutex mutex_;
  /// By series, the newest whole checkpoint that the backup has. It is not retired before the next
  /// is there, though the job may have removed it.
  ByName<Anchor> anchors_;
  std::atomic<bool> has_made_progress_ = false;
  std::set<std::string> said_;
  /// Of the removed files that nothing thins.
  std::uint64_t bytes_removed_ = 0;
  int saves_with_removals_ = 0;
};

}  // namespace stage::exec
