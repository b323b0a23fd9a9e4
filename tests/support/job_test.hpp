#pragma once

#include "tests/support/backup_test.hpp"
#include "tests/support/checkpoint.hpp"

namespace stage::test {

/// "data" is the folder of a job, with a real SQLite database and a real git repository.
class JobTest : public BackupTest {
protected:
  /// As write_file(), but too young for a purge. Each is newer than the one before.
  void write_young(const fs::path& path, const std::string& content);
  /// The sorted paths that a backup found gone with this fate.
  static Names gone(const Report& report, const std::string& fate);

  std::string sql(const std::string& statement, const fs::path& folder = "data") const;
  /// What the integrity check says, and the count of rows.
  std::string rows(const fs::path& folder = "data") const;
  /// Ends as a killed job does, with the rows still in the log.
  void add_rows_and_die(int count) const;

  Launch git_command(Arguments arguments, const fs::path& folder = "data") const;
  std::string git(Arguments arguments, const fs::path& folder = "data") const;
  void commit(const std::string& subject) const;
  std::string last_commit(const fs::path& folder = "data") const;

private:
  std::int64_t young_time_ = std::time(nullptr) - 3600;
};

}  // namespace stage::test
