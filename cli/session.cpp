#include "cli/session.hpp"

#include "cli/jobs/job_output.hpp"
#include "jobs/supervised.hpp"

namespace stage::cli {

Status Session::start(const Syntax& syntax) {
  console.configure(flags.output);
  mentions_jobs_ = !syntax.reports_on_jobs;
  STAGE_TRY(context.prepare());
  return syntax.reports_on_jobs ? Status{} : context.places.access.read_settings(flags.config);
}

int Session::finish(ExitCode code, const Status& status) {
  if (const Status written = console.finish(); !written) {
    console.error(written.error().message);
    code = std::max(code, ExitCode::incomplete);
  }
  if (mentions_jobs_ && console.is_watched()) mention_failing_jobs(console);
  jobs::CommandResult result = console.recorded();
  result.link_lost = lost_the_link(status);
  jobs::send_result(result);
  return static_cast<int>(code);
}

Error interruption() { return {ErrorKind::cancelled, "interrupted", "rerun to continue"}; }

}  // namespace stage::cli
