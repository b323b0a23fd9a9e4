#include "jobs/loss.hpp"

#include <unistd.h>

#include "cron/stored.hpp"
#include "jobs/files.hpp"

namespace stage::jobs {
namespace {

template <class ALoss, class Visit>
void loss_fields(ALoss& loss, Visit& field) {
  field("message", loss.message);
  field("sign", loss.sign);
  field("failed_run", loss.failed_run);
}

}  // namespace

bool Loss::stands() const { return ::access(sign.c_str(), F_OK) == 0; }

std::optional<Loss> Loss::of_job(const std::string& name) {
  const auto table = cron::read_stored(job_state_path(name, "loss"));
  if (!table) return std::nullopt;
  Loss loss;
  cron::FieldReader reader(*table);
  loss_fields(loss, reader);
  return reader.finish() ? std::optional(loss) : std::nullopt;
}

Status Loss::save_for_job(const std::string& name) const {
  cron::FieldWriter writer;
  loss_fields(*this, writer);
  return cron::write_stored(job_state_path(name, "loss"), std::move(writer.table));
}

}  // namespace stage::jobs
