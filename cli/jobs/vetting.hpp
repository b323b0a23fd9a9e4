#pragma once

#include "cli/jobs/job_line.hpp"
#include "cron/scheduler.hpp"

// The checks of `schedule add`, which find now what would otherwise fail unattended.
namespace stage::cli {

struct Choice {
  const cron::Scheduler* scheduler = nullptr;
  std::string why;
  std::string warning;
};

/// `named` is the value of --with. A preview takes it even where it is not installed.
Result<Choice> choose_scheduler(const std::optional<std::string>& named, const cron::Job& job,
                                bool preview, const Context& context);

/// What the sites' profiles say against the job.
std::vector<std::string> job_warnings(const cron::Job& job, const JobLine& line,
                                      const cron::Scheduler& scheduler, Context& context);

/// A dry run with only what the scheduler provides. Gives what is wrong but need not be fatal.
Result<std::vector<std::string>> try_job(const cron::Job& job, const JobLine& line,
                                         Context& context);

/// Fails as `guard` if it would replace a job that has another source.
Status refuse_other_source(const cron::Job& job, const JobLine& line);

}  // namespace stage::cli
