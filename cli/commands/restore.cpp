#include "cli/commands/restore.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/commands/place_notes.hpp"
#include "cli/commands/quota_watch.hpp"
#include "cli/commands/tape_rules.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "cli/syntax/times_flag.hpp"
#include "cli/syntax/when.hpp"
#include "places/filter_paths.hpp"
#include "places/living_source.hpp"
#include "places/lookup.hpp"
#include "sync/backup/acquaintance.hpp"
#include "sync/restore/restore.hpp"
#include "sync/state/related_ledgers.hpp"

namespace stage::cli {
namespace {

class Restore final : public Command {
public:
  Syntax syntax() override {
    std::vector<Flag> flags{
        at_flag(at_, "the tree as it was then"),
        {"--newest", "", "only the newest whole file or folder that each PATTERN matches",
         &choice_.newest},
        {"--all", "", "also what was moved, rotated away or otherwise retired", &choice_.all},
        {"--gone-since", "WHEN", "only what vanished after WHEN", &gone_since_},
        {"--overwrite", "", "also replace files that differ", &options_.rules.overwrite},
        {"--force", "", "go ahead even if the quota seems too small", &options_.force},
        times_flag(times_),
        {"-n,--dry-run", "", "show what would come back, and change nothing", &dry_run_}};
    for (Flag& flag : filter_.flags()) {
      if (is_among(
              flag.names,
              "--exclude --include --exclude-from --max-size --min-size --newer --older --bwlimit"))
        flags.push_back(std::move(flag));
    }
    return {.name = "restore",
            .operands = {"BACKUP DIR [PATTERN...]", 2, Operands::kAny},
            .summary = "bring back what is missing",
            .description =
                "Brings back the newest whole version of every file that DIR has lost, and leaves "
                "existing "
                "files alone. What was taken away on purpose stays away. Each is checked against "
                "its digest first.",
            .flags = std::move(flags),
            .examples = {{"stage restore ~/backups/run42 narval:scratch/run42", "after a purge"},
                         {"stage restore --newest ~/backups/run42 run42 '*.ckpt'",
                          "only the last checkpoint"},
                         {"stage restore --at 2026-12-01 ~/backups/run42 december",
                          "the whole tree as it was that day"}},
            .as_job = {.most_places = 2}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_TRY(read_options(operands));
    STAGE_ASSIGN(source_, read_source(operands[0]));
    STAGE_ASSIGN(destination_, read_destination(operands[1]));
    context.console.say(fmt::format("{} -> {}", source_.shown(), destination_.shown()));
    note_forgotten_colon(source_, destination_, context);
    STAGE_ASSIGN(const OpenFolder from,
                 open_folder(operands[0], Presence::required, context.places));
    STAGE_ASSIGN(const OpenFolder to, open_folder(operands[1], Presence::optional, context.places));
    // A backup may lie in the folder that it is of. Nothing is ever restored into it.
    if (!from.lies_below(to)) STAGE_TRY(refuse_overlap(from, to, !dry_run_, context.interrupted));
    STAGE_ASSIGN(options_.rules.time_of_copies,
                 time_for_copies(times_, to.at_site(context.places).area(), context.console));
    options_.markers = markers_for(context.config());
    for (const OpenFolder* folder : {&from, &to})
      options_.filter.flags = flags_within(options_.filter, folder->place, folder->root.path);
    note_new_parent(*to.transport, to.place, to.root, context);
    QuotaWatch quota(context, to.at_site(context.places));
    if (!options_.force) options_.admit = quota.stopping_admission();
    if (const cluster::Tape* tape = tape_of(to.at_site(context.places)))
      keep_rules_of(*tape, "restore to a disk, and put that on tape with stage push --pack",
                    options_);
    const Status status = restore(from, to, context);
    // What else the folder holds is no concern of a restore.
    tally_.files_extra = 0;
    quota.explain(status, tally_);
    say_what_was_left(context.console);
    print_summary(context.console, tally_, options_, static_cast<bool>(status));
    STAGE_TRY(status);
    if (has_made_the_source_whole(to))
      backup::Acquaintance(context.state().folder, *from.transport, from.root).note_loss(false);
    return tally_.exit_code();
  }

  void describe(Json& document) const override {
    document.flag("dry_run", dry_run_).array("mappings");
    document.append("mappings",
                    Json().name("source", source_.text()).name("destination", destination_.text()));
    tally_.describe(document);
    document.integer("snapshot", result_.snapshot)
        .count("files_retired", result_.left_as_retired)
        .count("files_differing", result_.differences.files)
        .count("files_not_compared", result_.differences.unread);
  }

private:
  Status read_options(const std::vector<std::string>& operands) {
    choice_.globs.assign(operands.begin() + 2, operands.end());
    if (choice_.all && (at_ || gone_since_ || choice_.newest))
      return usage_error("--all cannot be combined with --at, --gone-since or --newest");
    STAGE_ASSIGN(choice_.at, when_of(at_, Edge::end, "--at"));
    STAGE_ASSIGN(choice_.gone_since, when_of(gone_since_, Edge::start, "--gone-since"));
    // What is in a backup was chosen when it was made: only this command's own flags filter it.
    STAGE_ASSIGN(options_.filter, filter_.filter({}));
    STAGE_ASSIGN(options_.bytes_per_second, filter_.bytes_per_second());
    options_.mode = dry_run_ ? SyncOptions::Mode::preview : SyncOptions::Mode::apply;
    return {};
  }

  Status restore(const OpenFolder& from, const OpenFolder& to, Context& context) {
    Report report(context.console, tally_, dry_run_);
    const cluster::Area* area = to.at_site(context.places).area();
    return backup::restore(
        {.backup = from.as_backup(),
         .destination = *to.transport,
         .to = to.root,
         .choice = choice_,
         .options = options_,
         .state = context.state(),
         .fates = fate_rules_for(context.config(), area == nullptr ? std::nullopt : area->purge)},
        result_, report, context.interrupted);
  }

  void say_what_was_left(Console& console) const {
    if (result_.left_as_retired > 0)
      console.say(fmt::format(
          "Left {} that had been moved or removed on purpose; a PATTERN or --all brings any back.",
          counted(result_.left_as_retired, "retired file")));
    const auto& [differing, first_paths, unread] = result_.differences;
    std::vector<std::string> names;
    names.reserve(first_paths.size() + 1);
    for (const std::string& path : first_paths) names.push_back(printable(path));
    if (differing > names.size()) names.emplace_back("...");
    if (differing > 0)
      console.say(
          fmt::format("Left {} that {} from the backup's: {}. --overwrite replaces such files.",
                      counted(differing, "file"), differing == 1 ? "differs" : "differ",
                      fmt::join(names, ", ")));
    if (unread > 0)
      console.say(fmt::format(
          "Left {} of the right size and another time unread; stage verify compares those.",
          counted(unread, "file")));
  }

  [[nodiscard]] bool has_made_the_source_whole(const OpenFolder& to) const {
    const FileLimits& limits = options_.filter.limits;
    const bool is_of_all = choice_.globs.empty() && (choice_.is_plain() || choice_.all) &&
                           options_.filter.flags.empty() && !limits.smallest && !limits.largest &&
                           !limits.since && !limits.before;
    return is_of_all && !dry_run_ && !tally_.has_failures() &&
           path_of_end(result_.source) == to.root.path;
  }

  FilterFlags filter_;
  std::optional<std::string> at_;
  std::optional<std::string> times_;
  std::optional<std::string> gone_since_;
  bool dry_run_ = false;
  backup::Choice choice_;
  SyncOptions options_;
  Place source_;
  Place destination_;
  backup::RestoreResult result_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_restore() { return std::make_unique<Restore>(); }

}  // namespace stage::cli
