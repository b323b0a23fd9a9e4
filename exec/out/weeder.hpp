#pragma once

#include "exec/out/checkpoints.hpp"
#include "exec/out/output.hpp"

namespace stage::exec {

/// Takes the checkpoints that are not whole out of a folder, before a command starts in it. On
/// shared storage they are moved aside.
class Weeder {
public:
  Weeder(const Output& output, const Log& log, const Cancel& cancel);

  /// A folder among `perhaps_half_saved` must be shown whole by one before it.
  Status weed(const std::set<std::string>& perhaps_half_saved = {});
  /// `why` goes after its name in the log.
  Status take_out(const backup::Item& checkpoint, const std::string& why);
  /// For one that has just come from the backup, and so needs no place aside.
  void expect_from_backup(const std::string& path) { from_the_backup_.insert(path); }

  /// The series that have lost a checkpoint, and have none left.
  Result<std::set<std::string>> emptied_series();
  /// A link such as "last.ckpt" that led to one of them now leads to the newest that is left.
  Status mend_links();
  /// Empty if there is none.
  Result<std::string> newest_checkpoint();

private:
  [[nodiscard]] std::string at(std::string_view path) const;
  Result<std::shared_ptr<const Checkpoints>> look();
  Status refuse_if_in_use(const std::string& path);

  const Output& output_;
  const Log& log_;
  const Cancel& cancel_;
  CheckpointWatch watch_;
  const std::string shelf_;
  /// With their series.
  ByName<std::string> taken_out_;
  std::set<std::string> from_the_backup_;
};

Status replace_link(const std::string& path, const std::string& target);

}  // namespace stage::exec
