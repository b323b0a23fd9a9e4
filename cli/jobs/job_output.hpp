#pragma once

#include "base/json.hpp"
#include "cli/output/console.hpp"
#include "jobs/standing.hpp"

namespace stage::cli {

Json job_as_json(const jobs::Standing& standing);

/// One line on stderr if any job is in trouble.
void mention_failing_jobs(Console& console);

}  // namespace stage::cli
