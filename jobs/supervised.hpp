#pragma once

#include "base/clock.hpp"
#include "jobs/command_result.hpp"

// The command's side of a job's run. attempt.hpp is the job's side.
namespace stage::jobs {

/// The variable by which a job marks the process of its command.
constexpr const char* kSupervised = "STAGE_SUPERVISED";
/// How long that process may take to stop. Slurm kills 30 s after its SIGTERM.
constexpr Millis kSupervisedGrace{20'000};

/// False unless a job started this process. It then ends with that job, and its text all goes to
/// stderr, which leaves stdout to send_result(). Call before any thread is started.
bool accept_supervision();

/// Does nothing unless a job started this process.
void send_result(const CommandResult& result);

}  // namespace stage::jobs
