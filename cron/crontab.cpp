#include "cron/crontab.hpp"

#include "base/platform/processes.hpp"
#include "cron/table.hpp"

namespace stage::cron {
namespace {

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
