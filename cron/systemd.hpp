#pragma once

#include "cron/scheduler.hpp"

namespace stage::cron {

const Scheduler& systemd_scheduler();

}  // namespace stage::cron
