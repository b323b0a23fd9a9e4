#pragma once

#include "sync/backup/known_backups.hpp"

namespace stage::backup {

/// What this machine remembers of one backup. If that cannot be written, it only forgets.
class Acquaintance {
public:
  Acquaintance(const std::string& state_folder, const Transport& place, const Resolved& root);

  [[nodiscard]] bool was_written() const { return was_written_; }
  /// It was found gone, and no run has finished since.
  [[nodiscard]] bool is_begun_anew() const { return is_begun_anew_; }
  /// Fails as `guard` if the backup is not to be seen, and may be there all the same.
  [[nodiscard]] Status refuse_if_hidden(const Resolved& root) const;
  void note_written(bool is_begun_anew);

  /// Empty if this machine has not made the backup, or was told to forget it.
  [[nodiscard]] std::optional<KnownBackup> known() const;
  /// After a run of `backup` or `exec`.
  void remember(KnownBackup backup) const;
  /// After another command, if it is known.
  void refresh(const Standing& standing) const;

  /// For a backup that the user has removed.
  void forget() const;
  /// The same, without a login to its place.
  static Status forget(const KnownBackup& backup);

  /// Gives the file that is there for as long as a loss stands, or "" if there is none.
  std::string note_loss(bool stands) const;

private:
  std::string stem_;
  std::string login_;
  std::string login_then_;
  bool was_written_ = false;
  bool is_begun_anew_ = false;
};

}  // namespace stage::backup
