#pragma once

#include "exec/out/checkpoint_finder.hpp"
#include "sync/fates/series.hpp"

namespace stage::exec {

/// A file or folder of a job's saved state, as last seen.
struct Checkpoint {
  Kind kind = Kind::file;
  std::string series;
  std::string recency;  ///< See recency_key().
  Digest state;         ///< Changes whenever any of its files does.
  Stamp stamp;          ///< A file's.
  /// Of all its files. Those of a format that does not show it make this unknown.
  Wholeness wholeness = Wholeness::whole;
  backup::FolderContents contents;
  /// What the next of its series should have.
  backup::FolderContents model;
  Steady::time_point changed_at;
  /// Since when it has been seen to be written, without a pause.
  std::optional<Steady::time_point> busy_since;
  bool is_open = false;  ///< One of its files is, for writing.
  /// At an earlier look. Its model then holds even while it is being removed.
  bool was_unbroken = false;
  /// If it has only some of the files of the one before it, one of the others.
  std::optional<std::string> lacked;

  [[nodiscard]] bool is_broken() const { return wholeness == Wholeness::cut || lacked; }
  /// Why it is not whole, in words that follow its name.
  [[nodiscard]] std::string flaw() const;
  [[nodiscard]] bool is_whole() const { return !is_broken() && !busy_since; }
};

using Checkpoints = ByName<Checkpoint>;

/// Whether the checkpoint at `path` below `root` has the same files as when it was seen.
bool is_unchanged(const std::string& root, const std::string& path, const Checkpoint& checkpoint);

/// The paths of each series, oldest first.
ByName<std::vector<std::string>> in_series(const Checkpoints& checkpoints);

/// Tells whole checkpoints from those that a job is writing, or never finished.
class CheckpointWatch {
public:
  enum class Writers { none, left_behind, on_this_node, on_any_node };

  CheckpointWatch(Transport& local, const std::string& root, const backup::FateRules& rules)
      : local_(local), root_(root), rules_(rules), finder_(root, rules) {}

  Result<std::shared_ptr<const Checkpoints>> look(Writers writers, const Cancel& cancel);

private:
  /// Fills in the checkpoints that have these files.
  Status examine(const ByName<std::vector<backup::Item>>& changed, Checkpoints& all,
                 const Cancel& cancel) const;
  Status find_open_ones(Checkpoints& checkpoints, const Cancel& cancel) const;
  void judge(const std::vector<std::string>& series, Writers writers, Checkpoints& all);

  Transport& local_;
  std::string root_;
  const backup::FateRules& rules_;
  CheckpointFinder finder_;
  std::shared_ptr<const Checkpoints> last_ = std::make_shared<Checkpoints>();
  /// By series, the last folder that was seen, for a job that removes one before it writes the
  /// next.
  ByName<backup::FolderContents> gone_before_;
};

}  // namespace stage::exec
