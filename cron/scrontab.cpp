#include "cron/scrontab.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/random.hpp"
#include "base/text.hpp"
#include "cron/slurm.hpp"
#include "cron/table.hpp"

namespace stage::cron {
namespace {

class Scrontab final : public TableScheduler {
public:
  [[nodiscard]] Traits traits() const override {
    return {
        .name = "scrontab", .queued = true, .on_compute_nodes = true, .has_own_time_zone = true};
  }

  [[nodiscard]] std::optional<Obstacle> obstacle() const override {
    const auto table = read_table();
    return table ? std::nullopt : std::optional(Obstacle{table.error().message});
  }

private:
  [[nodiscard]] std::string tool() const override { return "scrontab"; }

  [[nodiscard]] Result<std::string> directives(const Job& job,
                                               const std::string& logs) const override {
    std::string lines;
    // scrontab splits these lines at blanks, and knows no quotes or escapes.
    for (std::string word : slurm_options(job, logs)) {
      if (word.find_first_of(" \t\n") != std::string::npos) {
        if (word != slurm_output(logs, job.name + ".out"))
          return usage_error("scrontab cannot take a space in " + printable(word));
        word = "--output=/dev/null";
      }
      lines += (word.starts_with('-') ? "\n#SCRON " : " ") + word;
    }
    return lines.substr(1) + '\n';
  }

  Status write_table(const std::string& table) const override {
    std::error_code unknown;
    const std::string file =
        std::filesystem::temp_directory_path(unknown) / ("stage-" + random_hex(16));
    STAGE_TRY(write_installations({{file, table}}));
    const auto answer = ask_tool({{"scrontab", file}});
    ::unlink(file.c_str());
    return answer ? Status{} : answer.error();
  }
};

}  // namespace

const Scheduler& scrontab_scheduler() {
  static const Scrontab kScrontab;
  return kScrontab;
}

}  // namespace stage::cron
