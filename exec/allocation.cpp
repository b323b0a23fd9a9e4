#include "exec/allocation.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "cron/scheduler.hpp"

namespace stage::exec {
namespace {

/// From here on, a step's number stands for the batch script or for salloc's shell.
constexpr std::uint32_t kFirstSpecialStep = 0xfffffff0;

std::optional<Allocation::Span> span_between(std::string_view start, std::string_view end) {
  const auto from = parse_integer<std::int64_t>(start);
  const auto to = parse_integer<std::int64_t>(end);
  if (!from || !to || *to <= *from) return std::nullopt;
  return Allocation::Span{*from, *to};
}

Status run_slurm_tool(std::vector<std::string> words) {
  STAGE_TRY(cron::ask_tool({std::move(words)}));
  return {};
}

}  // namespace

Allocation::Allocation() : job_(environment("SLURM_JOB_ID")) {
  // The plain id of an array's last task also means the whole array.
  if (const std::string task = environment("SLURM_ARRAY_TASK_ID"); exists() && !task.empty())
    job_ = environment("SLURM_ARRAY_JOB_ID") + '_' + task;
  const auto step = parse_integer<std::uint32_t>(environment("SLURM_STEP_ID"));
  if (exists() && step.value_or(kFirstSpecialStep) >= kFirstSpecialStep)
    nodes_ = parse_integer<int>(environment("SLURM_JOB_NUM_NODES")).value_or(1);
}

std::string Allocation::identity() const {
  return exists() ? job_ + ' ' + environment("SLURM_RESTART_COUNT")
                  : fmt::format("process {}", ::getpid());
}

std::optional<Allocation::Span> Allocation::span() const {
  if (!exists()) return std::nullopt;
  const auto answer = cron::ask_tool(
      {{"squeue", "--noheader", "--all", "--states=all", "--jobs=" + job_, "--format=%S %e"},
       {"SLURM_TIME_FORMAT=%s"}});
  if (!answer)
    return span_between(environment("SLURM_JOB_START_TIME"), environment("SLURM_JOB_END_TIME"));
  const auto times = split(trimmed(*answer), ' ');
  return span_between(times.front(), times.back());
}

Program Allocation::on_each_node() const {
  // It must not wait for the job's other steps. An older Slurm would refuse that as a flag.
  return {{"srun", fmt::format("--nodes={}", nodes_), fmt::format("--ntasks={}", nodes_),
           "--ntasks-per-node=1", "--export=ALL", "--input=none"},
          {"SLURM_OVERLAP=1"}};
}

Status Allocation::ask_steps_to_end() const {
  return run_slurm_tool({"scancel", "--signal=TERM", job_});
}

Status Allocation::requeue() const { return run_slurm_tool({"scontrol", "requeue", job_}); }

}  // namespace stage::exec
