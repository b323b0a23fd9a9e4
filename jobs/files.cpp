#include "jobs/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace stage::jobs {

cron::JobFiles job_files() { return cron::JobFiles(join_path(config_folder(), "jobs")); }

std::string job_state_folder() { return join_path(state_folder(), "jobs"); }

std::string job_state_path(const std::string& name, std::string_view kind) {
  return join_path(job_state_folder(), fmt::format("{}.{}", name, kind));
}

void forget_past_runs(const std::string& name) {
  for (const char* kind : {"history", "loss"}) ::unlink(job_state_path(name, kind).c_str());
}

Result<cron::Job> load_job(const std::string& name) {
  STAGE_TRY(find_job(name));
  return job_files().load(name);
}

Status find_job(const std::string& name) {
  STAGE_TRY(cron::check_job_name(name));
  if (::access(job_files().path(name).c_str(), F_OK) == 0) return {};
  return usage_error(
      fmt::format("there is no job {} in {}", name, printable(parent_of(job_files().path(name)))),
      suggestion(name, job_files().names(), "see stage schedule list"));
}

Status enter_directory(const cron::Job& job) {
  const Status entered = checked(::chdir(job.directory.c_str()));
  if (entered || !job.needs_directory) return {};
  return usage_error(fmt::format("its paths are relative to {}, which cannot be entered: {}",
                                 printable(job.directory), entered.error().message),
                     "add the job again, with full paths");
}

}  // namespace stage::jobs
