#include "cli/jobs/job_output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "jobs/files.hpp"

namespace stage::cli {

Json job_as_json(const jobs::Standing& standing) {
  const auto& [name, job, history, running, troubles, notes] = standing;
  Json json;
  json.text("name", name).flag("ok", troubles.empty()).flag("running", running);
  if (job) {
    json.text("scheduler", job->scheduler)
        .text("when", job->when)
        .text("host", job->host)
        .name("directory", job->directory)
        .array("command");
    for (const std::string& word : job->command) json.append_text("command", word);
  }
  json.integer("last_run",
               history.runs.empty() ? std::nullopt : std::optional(history.runs.back().started))
      .integer("last_success",
               history.last_success == 0 ? std::nullopt : std::optional(history.last_success))
      .integer("next_run", standing.next_run())
      .name("log", jobs::job_state_path(name, "log"))
      .array("problems")
      .array("notes")
      .array("runs");
  for (const auto& [trouble, text] : troubles)
    json.append("problems", Json().text("kind", jobs::trouble_name(trouble)).text("message", text));
  for (const std::string& note : notes) json.append_text("notes", note);
  for (const cron::PastRun& run : history.runs) {
    json.append(
        "runs",
        Json()
            .integer("started", run.started)
            .integer("ended", run.ended == 0 ? std::nullopt : std::optional(run.ended))
            .integer("exit_code", run.ended == 0 ? std::nullopt : std::optional(run.exit_code))
            .text("outcome", standing.outcome_of(run))
            .text("message", run.message)
            .text("host", run.host));
  }
  return json;
}

void mention_failing_jobs(Console& console) {
  std::vector<std::string> failing;
  for (const std::string& name : jobs::job_files().names()) {
    jobs::use_machine_time_zone();
    const jobs::Standing standing = jobs::standing_of(name);
    if (!standing.troubles.empty())
      failing.push_back(
          fmt::format("{} ({})", name, jobs::trouble_name(standing.troubles[0].first)));
  }
  if (failing.empty()) return;
  const bool one = failing.size() == 1;
  console.warning(fmt::format("the {} {} {} attention; see stage status", one ? "job" : "jobs",
                              fmt::join(failing, ", "), one ? "needs" : "need"));
}

}  // namespace stage::cli
