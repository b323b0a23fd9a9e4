#include "cli/commands/backup.hpp"

#include <fmt/format.h>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/commands/place_notes.hpp"
#include "cli/commands/quota_watch.hpp"
#include "cli/commands/tape_rules.hpp"
#include "cli/context.hpp"
#include "cli/output/backup_summary.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/counts.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "cli/syntax/purge_flags.hpp"
#include "cli/syntax/when.hpp"
#include "places/filter_paths.hpp"
#include "places/living_source.hpp"
#include "places/lookup.hpp"
#include "sync/backup/acquaintance.hpp"
#include "sync/backup/backup.hpp"

namespace stage::cli {
namespace {

/// Among so many, one that leads to data is likely to be found.
constexpr std::size_t kMostLinksLookedUp = 200;

class Backup final : public Command {
public:
  Syntax syntax() override {
    std::vector<Flag> flags{
        {"-n,--dry-run", "", "show what would be sent, and change nothing", &options_.dry_run},
        {"--pack",
         "MODE",
         "put small files into tar packs: auto (when there are many), always or never",
         &pack_,
         {"auto", "always", "never"}},
        {"--plain", "PATTERN", "keep what matches out of packs", &plain_},
        {"--keep-versions", "N", "keep only the N newest versions of each file", &keep_versions_},
        {"--keep-rotated", "N", "keep only the N newest rotated checkpoints of each series",
         &keep_rotated_},
        {"--tag", "NAME", "make a snapshot that prune keeps, and that restore --at NAME gives",
         &tag_},
        {"--encrypt", "", "begin an encrypted backup, with --key or a passphrase",
         &options_.encrypt},
        {"-c,--checksum", "", "read every file, whatever its size and time say",
         &options_.checksum}};
    flags.push_back({"--expiring", "PERIOD",
                     "save only what the purge will take within PERIOD, as 14d", &expiring_});
    for (Flag& flag : purge_flags(purge_)) flags.push_back(std::move(flag));
    for (Flag& flag : filter_.flags()) flags.push_back(std::move(flag));
    return {.name = "backup",
            .operands = {"SRC BACKUP", 2, 2},
            .summary = "save what changed, and keep what vanishes",
            .description =
                "Sends what changed to the folder BACKUP, and keeps the versions that it replaces. "
                "A file that vanishes from SRC stays restorable until you tell prune to forget it.",
            .flags = std::move(flags),
            .examples = {{"stage backup narval:scratch/run42 ~/backups/run42",
                          "every night, so that a purge takes nothing for good"},
                         {"stage backup --keep-versions 3 results narval:backups/results",
                          "for a checkpoint that changes every night"},
                         {"stage backup --tag submitted results narval:backups/results",
                          "a state that you will want again"},
                         {"stage backup --encrypt --key key.txt results drive:Backups/results",
                          "once; later runs need no key"}},
            .as_job = {.copies = true, .backs_up = true}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_TRY(read_options(context));
    STAGE_ASSIGN(source_, read_source(operands[0]));
    STAGE_ASSIGN(destination_, read_destination(operands[1]));
    context.console.say(fmt::format("{} -> {}", source_.shown(), destination_.shown()));
    note_forgotten_colon(source_, destination_, context);
    STAGE_ASSIGN(const OpenFolder from, open_source(context));
    STAGE_ASSIGN(const OpenFolder to, open_folder(operands[1], Presence::optional, context.places));
    options_.filter.flags = flags_within(options_.filter, from.place, from.root.path);
    STAGE_TRY(heed_absolute_selections(options_.filter, *from.transport, from.root.path,
                                       context.interrupted));
    if (tape_of(to.at_site(context.places)) != nullptr)
      return Error{ErrorKind::guard,
                   to.place.shown() +
                       " is on tape, and a backup has many small files, which each run reads again",
                   "keep the backup on a disk, and put finished work there with " +
                       packing_line(source_, destination_, filter_, context.flags)};
    STAGE_TRY(refuse_backing_up_the_backup(from, to, context.interrupted));
    note_possible_namesake(to.root, context.console);
    note_new_parent(*to.transport, to.place, to.root, context);
    QuotaWatch quota(context, to.at_site(context.places));
    options_.admit = quota.admission();
    if (to.at_site(context.places).is_purged())
      context.console.warning(to.place.shown() +
                              " is in an area that is purged, and a backup there will be too");
    STAGE_TRY(apply_purge_forecast(from, context));

    STAGE_ASSIGN(options_.filter.is_own_folder,
                 own_folder_test(context.state(), context.interrupted));
    const auto host_of = [](const Place& place) {
      return place.host.empty() ? host_name() : place.host;
    };
    const auto reach = [&](std::string_view host) -> Transport* {
      if (host == host_of(source_)) return from.transport;
      if (host == host_of(destination_)) return to.transport;
      return host == host_name() ? &context.local : nullptr;
    };
    const backup::Acquaintance acquaintance(context.state().folder, *to.transport, to.root);
    const backup::KnownBackup known = acquaintance.known().value_or(backup::KnownBackup());
    const backup::BackupFolder backup = to.as_backup();
    const Status status = [&] {
      Report report(context.console, tally_, options_.dry_run);
      return backup::back_up(
          {*from.transport, from.root, host_of(source_) + ':' + from.root.path, backup.place,
           to.root, options_, context.state(), reach, nullptr, known.standing.holdings},
          result_, report, context.interrupted);
    }();
    keys_ = backup.place.keys();
    if (result_.standing)
      acquaintance.remember({.place = to.place.for_the_record(),
                             .source_account = from.transport->identity(),
                             .files_failed = tally_.count(Problem::What::failed),
                             .standing = *result_.standing});
    warn_of_new_links(from, context);
    quota.explain(status, tally_);
    summary().print(context.console, static_cast<bool>(status));
    STAGE_TRY(status);
    return tally_.exit_code();
  }

  void describe(Json& document) const override { summary().describe(document); }

private:
  [[nodiscard]] BackupSummary summary() const {
    return {source_, destination_, options_, result_, tally_, keys_};
  }

  Status read_options(const Context& context) {
    STAGE_ASSIGN(options_.filter, filter_.filter(context.config()));
    STAGE_ASSIGN(options_.bytes_per_second, filter_.bytes_per_second());
    STAGE_ASSIGN(const std::size_t versions, parse_count(keep_versions_, "--keep-versions"));
    if (versions > 0) options_.keep_versions = versions;
    STAGE_ASSIGN(options_.retention.rotated, parse_count(keep_rotated_, "--keep-rotated"));
    for (const std::string& glob : plain_) {
      options_.plain.exclude(glob);
      options_.plain.exclude(literal_pattern(glob));
    }
    if (tag_) {
      STAGE_ASSIGN(options_.tag, parse_tag(*tag_));
    }
    const std::string pack = lowercase(pack_.value_or("auto"));
    if (pack != "auto" && pack != "always" && pack != "never")
      return usage_error("--pack must be auto, always or never, not " + printable(pack));
    if (pack != "auto")
      options_.packing = pack == "always" ? backup::Packing::always : backup::Packing::never;
    return {};
  }

  Result<OpenFolder> open_source(Context& context) const {
    STAGE_ASSIGN(OpenFolder from, open_folder(source_.text(), Presence::optional, context.places));
    const auto there =
        checked_lookup(from.root, from.transport, from.place, Presence::required, context.places);
    if (there) return from;
    // Whether there is a backup is not looked up, as that could cost a second factor.
    return there.error().with_more_advice(fmt::format("If it was purged, run stage restore {} {}",
                                                      destination_.as_typed(), source_.as_typed()));
  }

  Status refuse_backing_up_the_backup(const OpenFolder& from, const OpenFolder& to,
                                      const Cancel& cancel) const {
    Status apart = refuse_overlap(from, to, !options_.dry_run, cancel);
    if (!apart.is(ErrorKind::usage) || !to.lies_below(from)) return apart;
    STAGE_ASSIGN(const bool left_out,
                 is_left_out(*from.transport, from.root.path, options_.filter,
                             path_below(from.root.path, to.root.path), cancel));
    return left_out ? Status{}
                    : apart.error().with_hint("choose a folder outside it, or exclude that one");
  }

  Status apply_purge_forecast(const OpenFolder& from, Context& context) {
    const auto period = cluster::parse_period(expiring_.value_or("14d"));
    if (!period) return period.error().within("--expiring");
    STAGE_ASSIGN(
        cluster::Forecast forecast,
        cluster::forecast_for(from.at_site(context.places), purge_,
                              expiring_ ? cluster::Rule::required : cluster::Rule::optional,
                              context.interrupted));
    for (const std::string& note : forecast.notes) {
      if (expiring_) {
        context.console.note(note);
      } else {
        context.console.detail(note);
      }
    }
    options_.retention.fates = options_.fates = fate_rules_for(context.config(), forecast.rule);
    options_.only_at_risk = expiring_.has_value();
    options_.is_at_risk = [forecast = std::move(forecast), period = *period](std::string_view path,
                                                                             const Entry& file) {
      return forecast.due_within(path, file, period).has_value();
    };
    return {};
  }

  /// Every run names such links. Only a new one is a warning, which a job passes on.
  void warn_of_new_links(const OpenFolder& from, Context& context) const {
    const std::vector<std::string>& links = tally_.new_links_outside;
    std::vector<std::string> paths;
    for (std::size_t i = 0; i < std::min(links.size(), kMostLinksLookedUp); ++i)
      paths.push_back(join_path(from.root.path, links[i]));
    if (paths.empty()) return;
    const auto targets = from.transport->resolve(paths, context.interrupted);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (targets && (!(*targets)[i] || !(*targets)[i]->entry)) continue;
      return context.console.mild_warning(fmt::format(
          "the new link {}{} leads to data outside the source, which is not saved; add "
          "--copy-unsafe-links, or exclude it",
          printable(links[i]),
          links.size() > 1 ? fmt::format(" (one of {})", format_count(links.size())) : ""));
    }
  }

  FilterFlags filter_;
  cluster::GivenRule purge_;
  std::optional<std::string> expiring_;
  std::optional<std::string> pack_;
  std::vector<std::string> plain_;
  std::optional<std::string> keep_versions_;
  std::optional<std::string> keep_rotated_;
  std::optional<std::string> tag_;
  backup::BackupOptions options_;
  Place source_;
  Place destination_;
  Tally tally_;
  backup::BackupResult result_;
  std::shared_ptr<const backup::Keys> keys_;
};

}  // namespace

std::unique_ptr<Command> make_backup() { return std::make_unique<Backup>(); }

}  // namespace stage::cli
