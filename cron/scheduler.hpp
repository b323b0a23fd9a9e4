#pragma once

#include "base/process.hpp"
#include "cron/job.hpp"

namespace stage::cron {

/// Why a scheduler is not the one to use here.
struct Obstacle {
  std::string reason;
  bool fatal = true;  ///< Otherwise a job can be installed, but may not run.
};

/// What a scheduler is given: a file, or with no path some lines or a command.
struct Installation {
  std::string path;
  std::string text;
};

class Scheduler {
public:
  struct Traits {
    std::string_view name;
    bool per_machine = false;  ///< Other login nodes do not see its entries.
    bool queued = false;       ///< It may start a job hours late.
    bool on_compute_nodes = false;
    bool has_own_time_zone = false;  ///< Which it does not tell.
  };

  virtual ~Scheduler() = default;

  [[nodiscard]] virtual Traits traits() const = 0;
  [[nodiscard]] virtual std::optional<Obstacle> obstacle() const = 0;

  /// `logs` is a folder for whatever a run prints.
  [[nodiscard]] virtual Result<std::vector<Installation>> render(const Job& job,
                                                                 const std::string& logs) const = 0;
  /// In place of any job of that name.
  virtual Status install(const Job& job, const std::string& logs) const = 0;
  /// Fine if it is not there. A run that has begun goes on, where the scheduler allows.
  virtual Status remove(const Job& job) const = 0;
  /// Empty if the job is there and will run; else what has become of it.
  [[nodiscard]] virtual Result<std::string> absence(const Job& job) const = 0;
};

/// In the order in which they are preferred.
const std::vector<const Scheduler*>& schedulers();
std::vector<std::string> scheduler_names();
const Scheduler* find_scheduler(std::string_view name);

// For the schedulers themselves.

/// The times at which a scheduler calls stage. Some of them may find the job not due.
Calendar calling_times(const Job& job);
std::vector<std::string> launch_words(const Job& job);
/// With its variables, for a POSIX shell.
std::string launch_line(const Job& job, const std::vector<std::string>& words);

/// Runs a scheduler's own tool, in English, so that what it says can be read.
Result<Finished> run_tool(const Program& tool, std::string_view input = {});
/// The output of a tool that exited with 0, or else an error that quotes it.
Result<std::string> answer_of(const std::string& tool, const Finished& finished);
/// Both of the above.
Result<std::string> ask_tool(const Program& tool, std::string_view input = {});
Status write_installations(const std::vector<Installation>& files);

}  // namespace stage::cron
