#include "cron/scheduler.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cron/condor.hpp"
#include "cron/crontab.hpp"
#include "cron/launchd.hpp"
#include "cron/sbatch.hpp"
#include "cron/scrontab.hpp"
#include "cron/systemd.hpp"

namespace stage::cron {

const std::vector<const Scheduler*>& schedulers() {
  static const std::vector kAll{&launchd_scheduler(),  &cron_scheduler(),   &systemd_scheduler(),
                                &scrontab_scheduler(), &sbatch_scheduler(), &condor_scheduler()};
  return kAll;
}

std::vector<std::string> scheduler_names() {
  std::vector<std::string> names;
  for (const Scheduler* scheduler : schedulers()) names.emplace_back(scheduler->traits().name);
  return names;
}

const Scheduler* find_scheduler(std::string_view name) {
  for (const Scheduler* scheduler : schedulers()) {
    if (scheduler->traits().name == name) return scheduler;
  }
  return nullptr;
}

Calendar calling_times(const Job& job) {
  // Often enough for the ControlPersist of ten minutes that sites advise.
  return job.when_connected ? *Calendar::parse("*/5 * * * *") : job.timetable.calendar;
}

std::vector<std::string> launch_words(const Job& job) {
  if (job.when_connected || job.timetable.interval > 0)
    return {job.program, "run", "--if-due", job.name};
  return {job.program, "run", job.name};
}

std::string launch_line(const Job& job, const std::vector<std::string>& words) {
  std::string line;
  for (const auto& [name, value] : job.launch_environment)
    line += name + '=' + shell_quoted(value) + ' ';
  return line + shell_line(words);
}

Result<Finished> run_tool(const Program& tool, std::string_view input) {
  Program in_english = tool;
  in_english.environment.emplace_back("LC_ALL=C");
  auto finished = run_program(in_english, input);
  if (finished.is(ErrorKind::not_found))
    return Error{ErrorKind::not_found, "there is no " + tool.words[0] + " command here"};
  return finished;
}

Result<std::string> answer_of(const std::string& tool, const Finished& finished) {
  if (finished.exit_code == 0) return finished.output;
  const std::string said = replaced(trimmed(finished.errors + finished.output), '\n', " ");
  return Error{ErrorKind::failed,
               said.empty() ? fmt::format("{} exits with {}", tool, finished.exit_code)
                            : fmt::format("{} says: {}", tool, printable(said.substr(0, 500)))};
}

Result<std::string> ask_tool(const Program& tool, std::string_view input) {
  STAGE_ASSIGN(const Finished finished, run_tool(tool, input));
  return answer_of(tool.words[0], finished);
}

Status write_installations(const std::vector<Installation>& files) {
  for (const Installation& file : files) {
    if (const Status written = replace_private_file(file.path, file.text); !written)
      return written.error().within("cannot write " + printable(file.path));
  }
  return {};
}

}  // namespace stage::cron
