#include "cron/job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/folder_items.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cron/stored.hpp"

namespace stage::cron {
namespace {

constexpr std::size_t kLongestName = 64;

template <class AJob, class Visit>
void job_fields(AJob& job, Visit& field) {
  field("command", job.command);
  field("directory", job.directory);
  field("needs_directory", job.needs_directory);
  field("environment", job.environment);
  field("when", job.when);
  field("interval", job.timetable.interval);
  field("added", job.timetable.since);
  field("scheduler", job.scheduler);
  field("host", job.host);
  field("program", job.program);
  field("launch_environment", job.launch_environment);
  field("sbatch", job.sbatch);
  field("when_connected", job.when_connected);
  field("max_time", job.max_time);
  field("retries", job.retries);
  field("notify", job.notify);
  field("heartbeat", job.heartbeat);
  field("warn_quota", job.warn_quota);
  field("warn_expiring", job.warn_expiring);
}

Result<Job> read_job(const std::string& path, const std::string& name) {
  STAGE_ASSIGN(const toml::table table, read_stored(path));
  Job job{.name = name};
  std::string calendar;
  FieldReader reader(table);
  job_fields(job, reader);
  reader("calendar", calendar);
  STAGE_TRY(reader.finish());
  job.trim_targets();
  if (job.command.empty()) return Error{ErrorKind::damaged, "it has no command"};
  STAGE_ASSIGN(job.timetable.calendar, Calendar::parse(calendar));
  return job;
}

}  // namespace

void Job::trim_targets() {
  for (auto* targets : {&notify, &heartbeat}) {
    for (std::string& target : *targets) target = std::string(trimmed(target));
  }
}

Status check_job_name(std::string_view name) {
  if (is_one_word(name) && name.size() <= kLongestName && !name.starts_with('-')) return {};
  return Error{ErrorKind::usage, "'" + printable(name.substr(0, 100)) + "' cannot be a job's name",
               "use up to 64 letters, digits, - and _"};
}

std::string JobFiles::path(const std::string& name) const {
  return join_path(folder_, name + ".toml");
}

std::vector<std::string> JobFiles::names() const {
  std::vector<std::string> names;
  for (const auto& file : items_in(folder_)) {
    std::string name = file.stem();
    if (file.extension() == ".toml" && check_job_name(name)) names.push_back(std::move(name));
  }
  std::sort(names.begin(), names.end());
  return names;
}

Result<Job> JobFiles::load(const std::string& name) const {
  STAGE_TRY(check_job_name(name));
  auto job = read_job(path(name), name);
  if (job || job.is(ErrorKind::not_found)) return job;
  return Error{ErrorKind::usage, job.error().within(printable(path(name))).message,
               job.is(ErrorKind::damaged) ? "mend it, or add the job again" : job.error().hint};
}

Status JobFiles::save(const Job& job) const {
  FieldWriter writer;
  job_fields(job, writer);
  writer("calendar", job.timetable.calendar.text());
  return write_stored(path(job.name), std::move(writer.table));
}

Status JobFiles::remove(const std::string& name) const {
  const Status removed = checked(::unlink(path(name).c_str()));
  return removed ? Status{} : removed.error().within("cannot remove " + printable(path(name)));
}

std::vector<std::string> bare_environment(const Job& job) {
  Variables all{{"HOME", home_folder()},
                {"LOGNAME", user_name()},
                {"USER", user_name()},
                {"PATH", "/usr/bin:/bin"},
                {"SHELL", "/bin/sh"}};
  for (const Variables* own : {&job.launch_environment, &job.environment}) {
    for (const auto& [name, value] : *own) all[name] = value;
  }
  std::vector<std::string> settings;
  for (const auto& [name, value] : all) settings.push_back(fmt::format("{}={}", name, value));
  return settings;
}

}  // namespace stage::cron
