#pragma once

#include <map>

#include "cron/timetable.hpp"

namespace stage::cron {

using Variables = std::map<std::string, std::string>;

/// Variables that are still valid after the user logs out, unlike an agent's socket.
constexpr std::string_view kLastingVariables =
    "PATH HTTPS_PROXY https_proxy http_proxy ALL_PROXY all_proxy NO_PROXY no_proxy SSL_CERT_FILE "
    "SSL_CERT_DIR GDRIVE_CONFIG_DIR GDRIVE_CLIENT_ID GDRIVE_CLIENT_SECRET CURL_CA_BUNDLE "
    "SLURM_CONF SBATCH_ACCOUNT SBATCH_PARTITION SBATCH_QOS AWS_PROFILE AWS_REGION "
    "AWS_DEFAULT_REGION AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3 S3_ENDPOINT_URL AWS_CA_BUNDLE "
    "AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE RCLONE_CONFIG";

/// One of stage's commands, and all that is needed to run it unattended.
struct Job {
  std::string name;
  std::vector<std::string> command;
  std::string directory;
  bool needs_directory = true;  ///< The command has relative paths.
  Variables environment;
  std::string when;  ///< For people: "--at 02:00".
  Timetable timetable;
  std::string scheduler;
  std::string host;  ///< Where it was added.
  std::string program;
  /// What `program` needs before it can find this job.
  Variables launch_environment;
  std::vector<std::string> sbatch;
  bool asks_for_memory = true;  ///< From the site's profile, and so not stored.
  bool when_connected = false;
  std::int64_t max_time = 0;
  std::int64_t retries = 3;
  std::vector<std::string> notify;
  std::vector<std::string> heartbeat;
  std::string warn_quota;
  std::string warn_expiring;

  /// With a blank before it, a URL would pass for a command.
  void trim_targets();
};

Status check_job_name(std::string_view name);

/// A folder with one file for each job.
class JobFiles {
public:
  explicit JobFiles(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::vector<std::string> names() const;
  /// Fails as `not_found` if there is none, and as `usage` if its file is wrong.
  [[nodiscard]] Result<Job> load(const std::string& name) const;
  Status save(const Job& job) const;
  Status remove(const std::string& name) const;
  [[nodiscard]] std::string path(const std::string& name) const;

private:
  std::string folder_;
};

/// What a scheduler provides, with the job's own variables on top, as NAME=value.
std::vector<std::string> bare_environment(const Job& job);

}  // namespace stage::cron
