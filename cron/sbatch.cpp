#include "cron/sbatch.hpp"

#include <fmt/format.h>

#include "base/local_time.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "cron/slurm.hpp"

// A chain of batch jobs. Each queues the next before it works, so that a failure does not end it.
namespace stage::cron {
namespace {

Batch next_link(const Job& job, const std::string& logs) {
  const std::int64_t begin = job.timetable.next(wall_clock().seconds);
  Batch batch{slurm_options(job, logs),
              launch_line(job, {"exec", job.program, "run", "--resubmit", job.name}),
              bare_environment(job)};
  batch.options.insert(batch.options.end(), {"--chdir=/", "--dependency=singleton",
                                             local_text(begin, "--begin=%Y-%m-%dT%H:%M:%S")});
  return batch;
}

/// Each as its id, state and reason.
Result<std::vector<std::vector<std::string>>> links_of(const Job& job) {
  STAGE_ASSIGN(const std::string listing,
               ask_tool({{"squeue", "--noheader", "--user=" + user_name(),
                          "--name=stage-" + job.name, "--format=%i|%T|%r"},
                         bare_environment(job),
                         false,
                         true}));
  std::vector<std::vector<std::string>> links;
  for (const std::string_view line : split(listing, '\n')) {
    const auto fields = split(trimmed(line), '|');
    if (fields.size() == 3) links.emplace_back(fields.begin(), fields.end());
  }
  return links;
}

Status cancel_waiting(const Job& job, const std::string& spared) {
  STAGE_ASSIGN(const auto links, links_of(job));
  for (const auto& link : links) {
    if (link[1] == "PENDING" && link[0] != spared)
      STAGE_TRY(ask_tool(
          {.words = {"scancel", link[0]}, .environment = bare_environment(job), .bare = true}));
  }
  return {};
}

class Sbatch final : public Scheduler {
public:
  [[nodiscard]] Traits traits() const override {
    return {.name = "sbatch", .queued = true, .on_compute_nodes = true};
  }

  [[nodiscard]] std::optional<Obstacle> obstacle() const override {
    const auto answer = ask_tool({{"sbatch", "--version"}});
    return answer ? std::nullopt : std::optional(Obstacle{answer.error().message});
  }

  [[nodiscard]] Result<std::vector<Installation>> render(const Job& job,
                                                         const std::string& logs) const override {
    return std::vector<Installation>{{"", next_link(job, logs).shown()}};
  }

  Status install(const Job& job, const std::string& logs) const override {
    STAGE_ASSIGN(const std::string id, next_link(job, logs).submit());
    return cancel_waiting(job, id);
  }

  Status remove(const Job& job) const override { return cancel_waiting(job, ""); }

  [[nodiscard]] Result<std::string> absence(const Job& job) const override {
    STAGE_ASSIGN(const auto links, links_of(job));
    std::string fate = "no run of it is waiting in Slurm's queue";
    for (const auto& link : links) {
      if (!contains(lowercase(link[2]), "held")) return std::string();
      fate = "Slurm holds its next run, " + printable(link[0]);
    }
    return fate;
  }
};

}  // namespace

Status queue_next_run(const Job& job, const std::string& logs) {
  // Where the queue cannot be read, a second waiting job does less harm than none.
  if (const auto links = links_of(job)) {
    for (const auto& link : *links) {
      if (link[1] == "PENDING") return {};
    }
  }
  STAGE_TRY(next_link(job, logs).submit());
  return {};
}

const Scheduler& sbatch_scheduler() {
  static const Sbatch kSbatch;
  return kSbatch;
}

}  // namespace stage::cron
