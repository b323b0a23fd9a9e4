#pragma once

#include "cron/scheduler.hpp"

namespace stage::cron {

const Scheduler& cron_scheduler();

}  // namespace stage::cron
