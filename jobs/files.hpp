#pragma once

#include "cron/job.hpp"

// Where jobs are kept.
namespace stage::jobs {

cron::JobFiles job_files();
std::string job_state_folder();
/// `kind` is "history", "lock", "log" or "loss".
std::string job_state_path(const std::string& name, std::string_view kind);
void forget_past_runs(const std::string& name);

/// Both fail as `usage` if there is none.
Status find_job(const std::string& name);
Result<cron::Job> load_job(const std::string& name);

/// Makes the job's relative paths mean what they meant when they were typed.
Status enter_directory(const cron::Job& job);

}  // namespace stage::jobs
