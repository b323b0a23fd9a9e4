#include "cli/commands/drive_doctor.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "places/kinds/drive_kind.hpp"
#include "transports/drive/drive_transport.hpp"
#include "transports/drive/trial.hpp"

namespace stage::cli {

Result<ExitCode> examine_drive(const std::string& name, Findings& findings, Context& context) {
  DriveKind drives(context.places.access);
  const auto place = drives.open(name, context.interrupted);
  const auto quota = place ? (*place)->quota("/", context.interrupted) : place.error();
  if (quota.is(ErrorKind::cancelled)) return quota.error();
  if (!quota) {
    findings.add("login", Health::failed, quota.error().message, quota.error().hint);
    return ExitCode::no_link;
  }
  drive::Items& items = static_cast<drive::DriveTransport*>(*place)->drive().items;
  findings.add(
      "login", Health::ok,
      fmt::format("as {}, with access to {}", printable(quota->user),
                  items.api().credentials().sees_everything() ? "all of Drive"
                                                              : "the files that stage makes"));
  const auto report = [&findings](const drive::Assumption& assumption) {
    if (assumption.outcome) return findings.add(assumption.name, Health::ok, assumption.claim);
    const Error& cause = assumption.outcome.error();
    findings.add(assumption.name, assumption.is_needed ? Health::failed : Health::warning,
                 fmt::format("expected that {}, but: {}", assumption.claim, cause.message),
                 cause.hint.empty() ? "stage relies on this, so please report it" : cause.hint);
  };
  STAGE_TRY(drive::try_assumptions(items, report, context.interrupted));
  return findings.has_failure() ? ExitCode::incomplete : ExitCode::done;
}

}  // namespace stage::cli
