#include "cli/commands/drive_doctor.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "places/kinds/drive_kind.hpp"
#include "places/lookup.hpp"
#include "transports/drive/drive_transport.hpp"
#include "transports/drive/trial.hpp"

namespace stage::cli {

Result<ExitCode> examine_drive(const Place& folder, Findings& findings, Context& context) {
  DriveKind drives(context.places.access);
  const auto place = drives.open(folder.host, context.interrupted);
  const auto quota = place ? (*place)->quota("/", context.interrupted) : place.error();
  if (quota.is(ErrorKind::cancelled)) return quota.error();
  if (!quota) {
    findings.add("login", Health::failed, quota.error().message, quota.error().hint);
    return ExitCode::no_link;
  }
  drive::Drive& drive = static_cast<drive::DriveTransport*>(*place)->drive();
  drive::Items& items = drive.items;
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
  STAGE_ASSIGN(const Resolved found, look_up(**place, folder, Presence::optional, context.places));
  const bool is_a_folder = found.entry && found.entry->kind == Kind::folder;
  STAGE_ASSIGN(const drive::Node nearest,
               drive.folders.find(is_a_folder ? found.path : found.ancestor, context.interrupted));
  STAGE_TRY(drive::try_assumptions(items, nearest, report, context.interrupted));
  return findings.has_failure() ? ExitCode::incomplete : ExitCode::done;
}

}  // namespace stage::cli
