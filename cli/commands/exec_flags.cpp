#include "cli/commands/exec_flags.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/commands/tape_rules.hpp"
#include "cli/syntax/counts.hpp"
#include "cli/syntax/invocation.hpp"
#include "cli/syntax/times_flag.hpp"
#include "places/living_source.hpp"
#include "places/lookup.hpp"
#include "sync/safety/backups.hpp"

namespace stage::cli {
namespace {

constexpr const char* kUsualEvery = "10m";
constexpr const char* kUsualRotated = "2";
constexpr const char* kUsualVersions = "3";
constexpr const char* kUsualSnapshots = "20";

Result<std::int64_t> parse_interval(const std::string& text, const std::string& flag) {
  const auto seconds = parse_duration(text);
  if (seconds > 0 && seconds <= 365 * kDay) return *seconds;
  return usage_error(
      fmt::format("{} takes a time such as 30s, 10m or 2h, not {}", flag, printable(text)));
}

Result<backup::BackupOptions> options_of(const ExecFlags& flags, Context& context) {
  backup::BackupOptions options{
      .encrypt = flags.encrypt, .compresses_versions = false, .removals_are_meant = true};
  options.retention.is_for_exec = true;
  STAGE_ASSIGN(options.retention.rotated,
               parse_count(flags.keep_rotated.value_or(kUsualRotated), "--keep-rotated"));
  STAGE_ASSIGN(options.keep_versions,
               parse_count(flags.keep_versions.value_or(kUsualVersions), "--keep-versions"));
  STAGE_ASSIGN(options.retention.last,
               parse_count(flags.keep_last.value_or(kUsualSnapshots), "--keep-last"));
  STAGE_ASSIGN(options.filter, flags.filter.filter(context.config()));
  options.filter.flags.exclude(fmt::format("/{}/", exec::kAsideFolder));
  STAGE_ASSIGN(options.filter.is_own_folder, own_folder_test(context.state(), context.interrupted));
  options.retention.fates = options.fates = fate_rules_for(context.config(), std::nullopt);
  return options;
}

Status use_shared_folder(const std::string& typed, const OpenFolder& backup,
                         exec::OutputRequest& request, Context& context) {
  STAGE_ASSIGN(const Place place, read_destination(typed));
  if (!place.host.empty())
    return usage_error("--dir takes a folder that the command can write to, not " + place.shown());
  STAGE_ASSIGN(const OpenFolder folder, open_folder(typed, Presence::optional, context.places));
  if (backup.transport->capabilities().local && (is_within(folder.root.path, backup.root.path) ||
                                                 is_within(backup.root.path, folder.root.path)))
    return usage_error("--dir and --out must not lie one in the other",
                       "--dir is where the command works, and --out is the backup of that");
  std::set<std::string> around = folders_above(folder.root);
  around.insert(folder.root.path);
  STAGE_ASSIGN(const auto backups, backups_among(context.local, around, context.interrupted));
  if (!backups.empty()) return is_a_backup(*backups.begin());
  const cluster::Area* area = folder.at_site(context.places).area();
  if (area != nullptr) request.options.fates = fate_rules_for(context.config(), area->purge);
  STAGE_ASSIGN(request.time_of_copies, time_for_copies(std::nullopt, area, context.console));
  request.shared_folder = folder.root.path;
  return {};
}

}  // namespace

std::vector<Flag> ExecFlags::flags() {
  const auto usually = [](std::string_view help, const char* value) {
    return fmt::format("{} ({})", help, value);
  };
  std::vector<Flag> all{
      {"--in", "PLACE", "a folder, file, set of shards, tar or zip to bring to $STAGE_IN", &in},
      {"--out", "BACKUP", "where $STAGE_OUT is saved, and what it starts from", &out},
      {"--dir", "DIR", "use this folder on shared storage as $STAGE_OUT", &dir},
      {"--encrypt", "", "begin --out as an encrypted backup, with --key", &encrypt},
      {"--every", "PERIOD", usually("the longest time between saves", kUsualEvery), &every},
      {"--requeue", "", "go on in a new allocation when the time limit is met", &requeue},
      {"--ahead", "PERIOD", "how long before the time limit to act (2m, or more if saves are slow)",
       &ahead},
      {"--keep-rotated", "N", usually("removed checkpoints to keep of each series", kUsualRotated),
       &keep_rotated},
      {"--keep-versions", "N", usually("versions to keep of each file", kUsualVersions),
       &keep_versions},
      {"--keep-last", "N", usually("snapshots to keep", kUsualSnapshots), &keep_last}};
  for (Flag& flag : filter.patterns.flags()) all.push_back(std::move(flag));
  return all;
}

Result<exec::Policy> ExecFlags::policy(const exec::Allocation& allocation) {
  if (in.empty() && !out)
    return usage_error("exec needs --in, --out or both", "see stage exec --help");
  for (const Flag& flag : flags()) {
    if (!out && flag.names != "--in" && !values_of(flag).empty())
      return usage_error(long_name_of(flag) + " is about the output, so it needs --out");
  }
  if (out && !dir && allocation.nodes() > 1)
    return usage_error(
        fmt::format("this job has {} nodes, and only one would see $STAGE_OUT", allocation.nodes()),
        "name a folder on shared storage with --dir");
  exec::Policy policy{.requeues = requeue};
  STAGE_ASSIGN(const std::int64_t seconds, parse_interval(every.value_or(kUsualEvery), "--every"));
  policy.every = std::chrono::seconds(seconds);
  if (ahead) {
    STAGE_ASSIGN(policy.ahead, parse_interval(*ahead, "--ahead"));
  }
  return policy;
}

Result<std::vector<exec::Input>> ExecFlags::inputs(Context& context) const {
  std::vector<exec::Input> all;
  for (const std::string& typed : in) {
    STAGE_ASSIGN(const OpenPath found, open_path(typed, "", context.places));
    const Place& place = found.place;
    const std::string name =
        place.name().empty() ? std::string(name_of(found.root.path)) : place.name();
    const exec::Input input{*found.transport, found.root, name, place.shown(), found.container};
    if (!is_plain_name(name)) return usage_error(input.shown + " has no name to arrive under");
    for (const exec::Input& other : all) {
      if (other.name() == input.name())
        return usage_error(fmt::format("{} and {} would both be $STAGE_IN/{}", other.shown,
                                       input.shown, printable(input.name())),
                           "name one of them through a link");
    }
    all.push_back(input);
  }
  return all;
}

Result<exec::OutputRequest> ExecFlags::output(Context& context) const {
  STAGE_ASSIGN(backup::BackupOptions options, options_of(*this, context));
  STAGE_TRY(read_destination(out.value_or("")));
  STAGE_ASSIGN(const OpenFolder to,
               open_folder(out.value_or(""), Presence::optional, context.places));
  if (tape_of(to.at_site(context.places)) != nullptr)
    return Error{ErrorKind::guard, to.place.shown() + " is on tape, which is no place for a backup",
                 "keep it on a disk, and put finished work there with stage push --pack"};
  if (to.at_site(context.places).is_purged())
    context.console.warning(to.place.shown() +
                            " is in an area that is purged, and a backup there will be too");
  exec::OutputRequest request{to.as_backup(), std::nullopt, std::move(options),
                              context.state().folder};
  request.known_as = to.place.for_the_record();
  // No purge comes to a node's disk.
  if (!dir) request.options.fates.young_for = std::numeric_limits<std::int64_t>::max() / 2;
  if (dir) STAGE_TRY(use_shared_folder(*dir, to, request, context));
  return request;
}

}  // namespace stage::cli
