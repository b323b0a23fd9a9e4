#pragma once

#include "cron/scheduler.hpp"

namespace stage::cron {

const Scheduler& scrontab_scheduler();

}  // namespace stage::cron
