#pragma once

#include "cron/scheduler.hpp"

namespace stage::cron {

const Scheduler& launchd_scheduler();

}  // namespace stage::cron
