#include "cli/commands/backup.hpp"

#include <fmt/format.h>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/commands/place_notes.hpp"
#include "cli/commands/quota_watch.hpp"
#include "cli/context.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/counts.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "cli/syntax/purge_flags.hpp"
#include "cli/syntax/when.hpp"
#include "places/filter_paths.hpp"
#include "places/lookup.hpp"
#include "sync/backup/backup.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kMostNamed = 5;

class Backup final : public Command {
public:
  Syntax syntax() override {
    std::vector<Flag> flags{
        {"-n,--dry-run", "", "show what would be sent, and change nothing", &options_.dry_run},
        {"--pack",
         "WHEN",
         "put small files into tar packs: auto (when there are many), always or never",
         &pack_,
         {"auto", "always", "never"}},
        {"--plain", "GLOB", "keep what matches out of packs", &plain_},
        {"--keep-versions", "N", "keep only the N newest versions of each file", &keep_versions_},
        {"--tag", "NAME", "make a snapshot that prune keeps, and that restore --at NAME gives",
         &tag_},
        {"--checksum", "", "read every file, whatever its size and time say", &options_.checksum}};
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
                          "a state that you will want again"}},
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
    STAGE_TRY(refuse_backing_up_the_backup(from, to, context.interrupted));
    note_possible_namesake(to.root, context.console);
    note_new_parent(*to.transport, to.place, to.root, context);
    QuotaWatch quota(context, to.at_site(context.places));
    options_.admit = quota.admission();
    if (to.at_site(context.places).is_purged())
      context.console.warning(to.place.shown() +
                              " is in an area that is purged, and a backup there will be too");
    STAGE_TRY(apply_purge_forecast(from, context));

    const std::string source_name =
        (source_.host.empty() ? host_name() : source_.host) + ':' + from.root.path;
    const Status status = [&] {
      Report report(context.console, tally_, options_.dry_run);
      return backup::back_up({*from.transport, from.root, source_name, *to.transport, to.root,
                              options_, context.state()},
                             result_, report, context.interrupted);
    }();
    quota.explain(status, tally_);
    summarize(context.console, static_cast<bool>(status));
    STAGE_TRY(status);
    return tally_.exit_code();
  }

  void describe(Json& document) const override {
    document.flag("dry_run", options_.dry_run).array("mappings");
    document.append("mappings",
                    Json().name("source", source_.text()).name("destination", destination_.text()));
    tally_.describe(document);
    document.integer("snapshot", result_.snapshot)
        .count("packs_written", result_.packs_written)
        .count("versions_dropped", result_.versions_dropped)
        .array("packed_folders")
        .array("gone");
    for (const auto& [path, files] : result_.packed_folders.read()) {
      document.append("packed_folders",
                      Json().name("path", path.empty() ? "." : path).count("files", files));
    }
    for (const auto& [path, size, moved_to] : result_.gone.read()) {
      Json gone;
      gone.name("path", path).count("size", size);
      if (moved_to) gone.name("moved_to", *moved_to);
      document.append("gone", gone);
    }
  }

private:
  Status read_options(const Context& context) {
    STAGE_ASSIGN(options_.filter, filter_.filter(context.config()));
    STAGE_ASSIGN(options_.bytes_per_second, filter_.bytes_per_second());
    STAGE_ASSIGN(const std::size_t versions, parse_count(keep_versions_, "--keep-versions"));
    if (versions > 0) options_.keep_versions = versions;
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
    options_.only_at_risk = expiring_.has_value();
    options_.is_at_risk = [forecast = std::move(forecast), period = *period](std::string_view path,
                                                                             const Entry& file) {
      return forecast.due_within(path, file, period).has_value();
    };
    return {};
  }

  /// The first few of a list, and with -v all.
  class Names {
  public:
    explicit Names(Console& console) : console_(console) {}
    ~Names() {
      if (count_ > kMostNamed)
        console_.say(fmt::format("  ({} in all; -v or --json names each)", format_count(count_)));
    }
    void add(const std::string& line) {
      if (count_++ < kMostNamed) {
        console_.say("  " + line);
      } else if (console_.wants_detail()) {
        console_.detail("  " + line);
      }
    }

  private:
    Console& console_;
    std::uint64_t count_ = 0;
  };

  void say_what_was_packed(Console& console) const {
    if (result_.packed_folders.empty()) return;
    console.say(
        fmt::format("Small files went into {}, from:", counted(result_.packs_written, "pack")));
    Names names(console);
    for (const auto& [path, files] : result_.packed_folders.read())
      names.add(
          fmt::format("{}/ ({})", printable(path.empty() ? "." : path), counted(files, "file")));
  }

  void say_what_is_gone(Console& console, bool finished) const {
    std::uint64_t vanished = 0;
    std::uint64_t bytes = 0;
    for (const backup::Gone& file : result_.gone.read()) {
      vanished += file.moved_to ? 0 : 1;
      bytes += file.moved_to ? 0 : file.size;
    }
    if (vanished < result_.gone.size())
      console.say(fmt::format("{} moved in the source; the backup keeps the old names too.",
                              counted(result_.gone.size() - vanished, "file")));
    if (vanished == 0 || !finished) return;
    console.say(files_and_bytes(vanished, bytes) + " vanished from the source; the backup keeps:",
                Colour::yellow);
    for (Names names(console); const backup::Gone& file : result_.gone.read()) {
      if (!file.moved_to) names.add(printable(file.path));
    }
    console.say(fmt::format("To get them back: stage restore {} {}", destination_.as_typed(),
                            source_.as_typed()));
    if (result_.gone_names_reused && result_.snapshot)
      console.say(
          fmt::format("Where a name is in use again: stage restore --gone-since {} {} NEW_FOLDER",
                      *result_.snapshot - 1, destination_.as_typed()));
  }

  void summarize(Console& console, bool finished) const {
    say_what_was_packed(console);
    say_what_is_gone(console, finished);
    if (result_.versions_dropped > 0)
      console.say(fmt::format("{} {}.", options_.dry_run ? "Would drop" : "Dropped",
                              counted(result_.versions_dropped, "old version")));
    print_summary(
        console, tally_,
        {.mode = options_.dry_run ? SyncOptions::Mode::preview : SyncOptions::Mode::apply},
        finished);
    if (result_.snapshot) {
      console.say(fmt::format("This is snapshot {}{}.", *result_.snapshot,
                              result_.is_tagged ? ", tagged " + printable(options_.tag) : ""));
    } else if (finished && !options_.dry_run) {
      console.say("No new snapshot was needed.");
    }
  }

  FilterFlags filter_;
  cluster::GivenRule purge_;
  std::optional<std::string> expiring_;
  std::optional<std::string> pack_;
  std::vector<std::string> plain_;
  std::optional<std::string> keep_versions_;
  std::optional<std::string> tag_;
  backup::BackupOptions options_;
  Place source_;
  Place destination_;
  Tally tally_;
  backup::BackupResult result_;
};

}  // namespace

std::unique_ptr<Command> make_backup() { return std::make_unique<Backup>(); }

}  // namespace stage::cli
