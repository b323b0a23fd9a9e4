#include "cron/crontab.hpp"

#include "base/folder_items.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cron/table.hpp"

namespace stage::cron {
namespace {

/// True also where other users' processes cannot be seen.
bool cron_may_be_running() {
  if (!read_file("/proc/1/comm", kKiB)) return true;
  for (const auto& process : items_in("/proc")) {
    const auto name = read_file(process / "comm", kKiB);
    if (name && (*name == "cron\n" || *name == "crond\n")) return true;
  }
  return false;
}

class Crontab final : public TableScheduler {
public:
  [[nodiscard]] Traits traits() const override { return {.name = "cron", .per_machine = true}; }

  [[nodiscard]] std::optional<Obstacle> obstacle() const override {
    if (const auto table = read_table(); !table) return Obstacle{table.error().message};
    if (!cron_may_be_running())
      return Obstacle{.reason = "no cron daemon is running", .fatal = false};
    return std::nullopt;
  }

private:
  [[nodiscard]] std::string tool() const override { return "crontab"; }
  [[nodiscard]] Result<std::string> directives(const Job& /*job*/,
                                               const std::string& /*logs*/) const override {
    return std::string();
  }

  Status write_table(const std::string& table) const override {
    STAGE_TRY(ask_tool({{"crontab", "-"}}, table));
    return {};
  }
};

}  // namespace

const Scheduler& cron_scheduler() {
  static const Crontab kCrontab;
  return kCrontab;
}

}  // namespace stage::cron
