#pragma once

#include "cron/scheduler.hpp"

namespace stage::cron {

/// What cron and scrontab share: one table, in which the user's own lines stay byte for byte.
class TableScheduler : public Scheduler {
public:
  [[nodiscard]] Result<std::vector<Installation>> render(const Job& job,
                                                         const std::string& logs) const final;
  Status install(const Job& job, const std::string& logs) const final;
  Status remove(const Job& job) const final;
  [[nodiscard]] Result<std::string> absence(const Job& job) const final;

protected:
  /// The lines that go between a job's heading and its entry.
  [[nodiscard]] virtual Result<std::string> directives(const Job& job,
                                                       const std::string& logs) const = 0;
  [[nodiscard]] virtual std::string tool() const = 0;
  virtual Status write_table(const std::string& table) const = 0;

  [[nodiscard]] Result<std::string> read_table() const;
};

}  // namespace stage::cron
