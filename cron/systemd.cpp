#include "cron/systemd.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::cron {
namespace {

std::string unit_name(const Job& job, std::string_view kind) {
  return fmt::format("stage-{}.{}", job.name, kind);
}

std::string unit_path(const Job& job, std::string_view kind) {
  return join_path(xdg_folder("XDG_CONFIG_HOME", ".config"),
                   "systemd/user/" + unit_name(job, kind));
}

std::string unit_word(std::string_view word) {
  if (shell_quoted(word) == word) return std::string(word);
  return '"' + replaced(replaced(replaced(word, '\\', "\\\\"), '"', "\\\""), '%', "%%") + '"';
}

std::string exec_start(std::vector<std::string> words) {
  // systemd refuses a program whose own path has quotes and the like.
  if (unit_word(words[0]) != words[0])
    words.insert(words.begin(), {"/bin/sh", "-c", R"(exec "$0" "$@")"});
  for (std::string& word : words) word = replaced(unit_word(word), '$', "$$");
  return fmt::to_string(fmt::join(words, " "));
}

std::string on_calendar(const Calendar& calendar) {
  const auto field = [&](Calendar::Field which) {
    return calendar.values(which).empty()
               ? "*"
               : fmt::format("{:02}", fmt::join(calendar.values(which), ","));
  };
  constexpr std::array kDayNames{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
  std::string days;
  for (const int day : calendar.values(Calendar::weekday))
    days += std::string(kDayNames[day]) + ',';
  if (!days.empty()) days.back() = ' ';
  return fmt::format("OnCalendar={}*-{}-{} {}:{}:00\n", days, field(Calendar::month),
                     field(Calendar::day), field(Calendar::hour), field(Calendar::minute));
}

Result<std::string> systemctl(std::vector<std::string> words) {
  words.insert(words.begin(), {"systemctl", "--user"});
  return ask_tool({words});
}

class Systemd final : public Scheduler {
public:
  [[nodiscard]] Traits traits() const override { return {.name = "systemd", .per_machine = true}; }

  [[nodiscard]] std::optional<Obstacle> obstacle() const override {
    if (const auto manager = systemctl({"show-environment"}); !manager)
      return Obstacle{manager.error().message};
    const auto linger = ask_tool({{"loginctl", "show-user", user_name(), "--property=Linger"}});
    if (linger && contains(*linger, "yes")) return std::nullopt;
    return Obstacle{
        .reason =
            "without lingering, its timers stop when you log out (try loginctl enable-linger)",
        .fatal = false};
  }

  [[nodiscard]] Result<std::vector<Installation>> render(
      const Job& job, const std::string& /*logs*/) const override {
    // Every login node's manager reads the units in a shared home.
    const std::string head =
        fmt::format("[Unit]\nDescription=stage job {}\nConditionHost={}\n\n", job.name, job.host);
    std::string service = head + "[Service]\nType=oneshot\n";
    for (const auto& [name, value] : job.launch_environment)
      service += "Environment=" + unit_word(fmt::format("{}={}", name, value)) + '\n';
    // With KillMode=mixed, stage gets to close its connections itself.
    service += "KillMode=mixed\nExecStart=" + exec_start(launch_words(job)) + '\n';
    std::string timer = head + "[Timer]\n";
    for (const Calendar& calendar : calling_times(job).alternatives())
      timer += on_calendar(calendar);
    timer += "Persistent=true\nAccuracySec=10s\n\n[Install]\nWantedBy=timers.target\n";
    return std::vector<Installation>{{unit_path(job, "service"), service},
                                     {unit_path(job, "timer"), timer}};
  }

  Status install(const Job& job, const std::string& logs) const override {
    STAGE_ASSIGN(const auto units, render(job, logs));
    STAGE_TRY(write_installations(units));
    STAGE_TRY(systemctl({"daemon-reload"}));
    for (const char* verb : {"enable", "restart"})
      STAGE_TRY(systemctl({verb, unit_name(job, "timer")}));
    return {};
  }

  Status remove(const Job& job) const override {
    const std::string timer = unit_name(job, "timer");
    if (::access(unit_path(job, "timer").c_str(), F_OK) == 0) {
      STAGE_TRY(systemctl({"disable", "--now", timer}));
      // Otherwise systemd's record of the last run would make a later job of this name catch up.
      // Old versions lack this command.
      (void)systemctl({"clean", "--what=state", timer});
    }
    for (const char* kind : {"timer", "service"}) ::unlink(unit_path(job, kind).c_str());
    STAGE_TRY(systemctl({"daemon-reload"}));
    return {};
  }

  [[nodiscard]] Result<std::string> absence(const Job& job) const override {
    const std::string timer = unit_name(job, "timer");
    if (::access(unit_path(job, "timer").c_str(), F_OK) != 0) return timer + " is gone";
    STAGE_ASSIGN(const std::string state,
                 systemctl({"show", "--property=ActiveState,UnitFileState", timer}));
    if (!contains(state, "=active")) return timer + " is stopped";
    return contains(state, "=enabled") ? "" : timer + " is disabled";
  }
};

}  // namespace

const Scheduler& systemd_scheduler() {
  static const Systemd kSystemd;
  return kSystemd;
}

}  // namespace stage::cron
