#pragma once

#include "cron/scheduler.hpp"

namespace stage::cron {

const Scheduler& condor_scheduler();

}  // namespace stage::cron
