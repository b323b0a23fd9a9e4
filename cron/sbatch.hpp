#pragma once

#include "cron/scheduler.hpp"

namespace stage::cron {

const Scheduler& sbatch_scheduler();

/// Each run under sbatch queues the next one, unless one is waiting already.
Status queue_next_run(const Job& job, const std::string& logs);

}  // namespace stage::cron
