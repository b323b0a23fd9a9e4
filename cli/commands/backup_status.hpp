#pragma once

#include "cli/context.hpp"
#include "sync/backup/known_backups.hpp"

namespace stage::cli {

/// The backups' part of `stage status`.
class BackupStatus {
public:
  /// One whose last run is older than `max_age` seconds is in trouble.
  explicit BackupStatus(std::optional<std::int64_t> max_age = {}) : max_age_(max_age) {}

  void add(backup::KnownBackup backup) { backups_.push_back(std::move(backup)); }
  [[nodiscard]] bool empty() const { return backups_.empty(); }
  /// False if any is in trouble.
  bool print(Console& console) const;
  void describe(Json& document) const;

private:
  struct Trouble {
    const char* kind;
    std::string text;
  };
  [[nodiscard]] std::vector<Trouble> troubles_of(const backup::KnownBackup& backup) const;

  std::optional<std::int64_t> max_age_;
  std::int64_t now_ = wall_clock().seconds;
  std::vector<backup::KnownBackup> backups_;
};

/// "40 min", "5 h" or "12 d".
std::string format_age(std::int64_t seconds);

}  // namespace stage::cli
