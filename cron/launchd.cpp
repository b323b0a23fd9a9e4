#include "cron/launchd.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::cron {
namespace {

constexpr std::size_t kMostStartTimes = 2000;

std::string agent_label(const Job& job) { return "stage." + job.name; }
std::string agent_domain() { return fmt::format("gui/{}", ::getuid()); }
std::string agent_target(const Job& job) { return agent_domain() + '/' + agent_label(job); }
std::string agent_path(const Job& job) {
  return join_path(home_folder(), "Library/LaunchAgents/" + agent_label(job) + ".plist");
}

std::string xml_string(std::string_view text) {
  return "<string>" + replaced(replaced(replaced(text, '&', "&amp;"), '<', "&lt;"), '>', "&gt;") +
         "</string>";
}

/// launchd has no lists or ranges, so each combination is spelled out.
Result<std::string> start_times(const Calendar& calendar) {
  std::vector<std::string> times{""};
  for (const auto& [field, key] : {std::pair{Calendar::month, "Month"},
                                   {Calendar::day, "Day"},
                                   {Calendar::weekday, "Weekday"},
                                   {Calendar::hour, "Hour"},
                                   {Calendar::minute, "Minute"}}) {
    std::vector<std::string> longer;
    for (const std::string& time : times) {
      for (const int value : calendar.values(field))
        longer.push_back(fmt::format("{}<key>{}</key><integer>{}</integer>", time, key, value));
    }
    if (longer.size() > kMostStartTimes)
      return Error{ErrorKind::usage, "this timetable has too many combinations for launchd",
                   "simplify it"};
    if (!longer.empty()) times = std::move(longer);
  }
  return fmt::format("    <dict>{}</dict>\n", fmt::join(times, "</dict>\n    <dict>"));
}

class Launchd final : public Scheduler {
public:
  [[nodiscard]] Traits traits() const override { return {.name = "launchd"}; }

  [[nodiscard]] std::optional<Obstacle> obstacle() const override {
    const auto answer = ask_tool({{"launchctl", "version"}});
    return answer ? std::nullopt : std::optional(Obstacle{answer.error().message});
  }

  [[nodiscard]] Result<std::vector<Installation>> render(const Job& job,
                                                         const std::string& logs) const override {
    std::string text = fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\">\n<dict>\n"
        "  <key>Label</key>{}\n  <key>StandardErrorPath</key>{}\n  <key>ProgramArguments</key>\n  "
        "<array>\n",
        xml_string(agent_label(job)), xml_string(join_path(logs, job.name + ".out")));
    for (const std::string& word : launch_words(job)) text += "    " + xml_string(word) + '\n';
    text += "  </array>\n  <key>EnvironmentVariables</key>\n  <dict>\n";
    for (const auto& [name, value] : job.launch_environment)
      text += fmt::format("    <key>{}</key>{}\n", name, xml_string(value));
    text += "  </dict>\n  <key>StartCalendarInterval</key>\n  <array>\n";
    for (const Calendar& calendar : calling_times(job).alternatives()) {
      STAGE_ASSIGN(const std::string times, start_times(calendar));
      text += times;
    }
    return std::vector<Installation>{{agent_path(job), text + "  </array>\n</dict>\n</plist>\n"}};
  }

  Status install(const Job& job, const std::string& logs) const override {
    STAGE_ASSIGN(const auto agent, render(job, logs));
    STAGE_TRY(remove(job));
    STAGE_TRY(write_installations(agent));
    STAGE_TRY(ask_tool({{"launchctl", "bootstrap", agent_domain(), agent_path(job)}}));
    return {};
  }

  Status remove(const Job& job) const override {
    if (is_loaded(job)) STAGE_TRY(ask_tool({{"launchctl", "bootout", agent_target(job)}}));
    ::unlink(agent_path(job).c_str());
    return {};
  }

  [[nodiscard]] Result<std::string> absence(const Job& job) const override {
    if (::access(agent_path(job).c_str(), F_OK) != 0)
      return printable(agent_path(job)) + " is gone";
    return std::string(is_loaded(job) ? "" : "launchd has not loaded it");
  }

private:
  static bool is_loaded(const Job& job) {
    return static_cast<bool>(ask_tool({{"launchctl", "print", agent_target(job)}}));
  }
};

}  // namespace

const Scheduler& launchd_scheduler() {
  static const Launchd kLaunchd;
  return kLaunchd;
}

}  // namespace stage::cron
