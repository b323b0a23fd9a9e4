#include "cron/condor.hpp"

#include <fmt/format.h>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::cron {
namespace {

constexpr std::string_view kCondorHeld = "5";

std::string without_macros(std::string_view text) { return replaced(text, '$', "$(DOLLAR)"); }

/// Each as its cluster's number and its state.
Result<std::vector<std::pair<std::string, std::string>>> condor_jobs(const Job& job) {
  STAGE_ASSIGN(const std::string listing,
               ask_tool({{"condor_q", "-constraint",
                          fmt::format(R"(StageJob == "{}" && Owner == "{}" && JobStatus != 3)",
                                      job.name, user_name()),
                          "-af", "ClusterId", "JobStatus"}}));
  std::vector<std::pair<std::string, std::string>> jobs;
  for (const std::string_view line : split(listing, '\n')) {
    if (const auto fields = split(trimmed(line), ' '); fields.size() == 2)
      jobs.emplace_back(fields[0], fields[1]);
  }
  return jobs;
}

class Condor final : public Scheduler {
public:
  [[nodiscard]] Traits traits() const override { return {.name = "condor", .per_machine = true}; }

  [[nodiscard]] std::optional<Obstacle> obstacle() const override {
    const auto answer = condor_jobs({});
    return answer ? std::nullopt : std::optional(Obstacle{answer.error().message});
  }

  // The local universe runs on the access point, which has the user's home and a network.
  [[nodiscard]] Result<std::vector<Installation>> render(const Job& job,
                                                         const std::string& logs) const override {
    std::vector<std::string> words = launch_words(job);
    words.insert(words.begin(), "exec");
    Job with_home = job;
    with_home.launch_environment.emplace("HOME", home_folder());
    const std::string line = launch_line(with_home, words);
    std::string text = fmt::format(
        "universe = local\nexecutable = /bin/sh\narguments = \"-c '{}'\"\ninitialdir = /\nerror = "
        "{}\n"
        "batch_name = stage-{}\n+StageJob = \"{}\"\non_exit_remove = false\n",
        without_macros(replaced(replaced(line, '\'', "''"), '"', "\"\"")),
        without_macros(join_path(logs, job.name + ".out")), job.name, job.name);
    const Calendar calendar = calling_times(job);
    for (const auto& [field, key] : {std::pair{Calendar::minute, "minute"},
                                     {Calendar::hour, "hour"},
                                     {Calendar::day, "day_of_month"},
                                     {Calendar::month, "month"},
                                     {Calendar::weekday, "day_of_week"}})
      text += fmt::format("cron_{} = {}\n", key, calendar.text(field));
    return std::vector<Installation>{
        {"", text + "cron_prep_time = 600\ncron_window = 21600\nqueue\n"}};
  }

  Status install(const Job& job, const std::string& logs) const override {
    STAGE_ASSIGN(const auto description, render(job, logs));
    STAGE_ASSIGN(const auto earlier, condor_jobs(job));
    STAGE_TRY(ask_tool({{"condor_submit", "-"}}, description[0].text));
    return remove_all(earlier);
  }

  Status remove(const Job& job) const override {
    STAGE_ASSIGN(const auto jobs, condor_jobs(job));
    return remove_all(jobs);
  }

  [[nodiscard]] Result<std::string> absence(const Job& job) const override {
    STAGE_ASSIGN(const auto jobs, condor_jobs(job));
    if (jobs.empty()) return std::string("it is no longer in HTCondor's queue");
    return jobs[0].second == kCondorHeld ? "HTCondor holds it, as job " + printable(jobs[0].first)
                                         : "";
  }

private:
  static Status remove_all(const std::vector<std::pair<std::string, std::string>>& jobs) {
    for (const auto& [id, state] : jobs) STAGE_TRY(ask_tool({{"condor_rm", id}}));
    return {};
  }
};

}  // namespace

const Scheduler& condor_scheduler() {
  static const Condor kCondor;
  return kCondor;
}

}  // namespace stage::cron
