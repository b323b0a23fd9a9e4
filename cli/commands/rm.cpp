#include "cli/commands/rm.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/output/consent.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "places/lookup.hpp"
#include "places/removals.hpp"
#include "sync/backup/acquaintance.hpp"
#include "sync/removal/remove_saved.hpp"

namespace stage::cli {
namespace {

class Rm final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "rm",
        .operands = {"PLACE...", 1, Operands::kAny},
        .summary = "remove files, or only those that are saved",
        .description =
            "Removes files and folders, many at a time. With --saved-in it reads each file and its "
            "copy in that backup, takes only those that are the same, and names the rest. Without "
            "that it asks first. It refuses a home, a root and the inside of a backup.",
        .flags = {{"-r,-R,--recursive", "", "also folders, with all that is in them", &recursive_},
                  {"-n,--dry-run", "", "show what would go, and change nothing", &dry_run_},
                  {"--saved-in", "BACKUP",
                   "only files that this backup holds as they are now; they are retired there",
                   &saved_in_},
                  {"--backup", "BACKUP", "the same, as du and expiring call it", &saved_in_},
                  {"-y,--yes", "", "do not ask first", &yes_},
                  {"-f,--force", "", "the same, as the system's rm spells it", &yes_},
                  {"--bwlimit", "RATE", "for reading, with --saved-in: 500K, 20M", &rate_.bwlimit}},
        .examples = {
            {"stage rm -r --saved-in drive:Backups/scratch narval:scratch/run41",
             "free the room of a finished run"},
            {"stage rm -r narval:.cache/pip", "after a question"},
            {"stage rm -n 'narval:scratch/run42/slurm-*.out'", "what a wildcard would take"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(const std::uint64_t rate, rate_.bytes_per_second());
    if (!saved_in_ && must_ask() && !can_ask())
      return Error{ErrorKind::guard, "nothing was removed, as there is no terminal to ask on",
                   "add --saved-in BACKUP to take only what is saved, or --yes"};
    STAGE_ASSIGN(
        const auto named,
        look_up_for_removal(operands, {recursive_, saved_in_.has_value()}, context.places));
    const Status outcome =
        saved_in_ ? remove_what_is_saved(named, rate, context) : remove_regardless(named, context);
    if (outcome || tally_.files_deleted > 0) print_summary(named, outcome, context.console);
    STAGE_TRY(outcome);
    return tally_.exit_code();
  }

  void describe(Json& document) const override {
    document.flag("dry_run", dry_run_)
        .count("files_removed", tally_.files_deleted)
        .count("bytes_removed", tally_.bytes_deleted)
        .count("folders_removed", tally_.folders_deleted)
        .count("files_kept", tally_.count(Problem::What::failed))
        .count("files_retired", retired_)
        .integer("snapshot", snapshot_);
    tally_.describe_changes(document);
    tally_.describe_problems(document);
  }

private:
  [[nodiscard]] bool must_ask() const { return !yes_ && !dry_run_; }

  Status remove_regardless(const std::vector<NamedForRemoval>& named, Context& context) {
    std::vector<Spool<Doomed>> listed;
    std::vector<std::string> lines;
    for (const auto& [place, names] : named) {
      Report report(context.console, tally_, dry_run_);
      STAGE_ASSIGN(listed.emplace_back(),
                   list_doomed(*place, names, /*takes_backups=*/true, report, context.interrupted));
      lines.push_back(described(names, listed.back()));
    }
    if (must_ask()) {
      STAGE_ASSIGN(const bool agrees,
                   ask_yes_or_no(fmt::format("Remove {}", fmt::join(lines, ", and ")), context));
      if (!agrees) return Error{ErrorKind::guard, "nothing was removed"};
    }
    Report report(context.console, tally_, dry_run_);
    for (std::size_t i = 0; i < named.size(); ++i) {
      for (const Doomed& name : dry_run_ ? std::vector<Doomed>() : named[i].names) {
        if (name.entry.kind == Kind::folder)
          backup::Acquaintance(context.state().folder, *named[i].place, {name.path}).forget();
      }
      STAGE_TRY(remove_all(*named[i].place, listed[i], dry_run_, report, context.interrupted));
    }
    return {};
  }

  static std::string described(const std::vector<Doomed>& names, const Spool<Doomed>& all) {
    bool has_a_backup = false;
    for (const Doomed& name : all.read()) has_a_backup |= name.path.ends_with(backup::kManifests);
    const Demand files = files_among(all);
    return fmt::format(
        "{}{}: {}{}", printable(names[0].shown),
        names.size() > 1 ? fmt::format(" and {} more", format_count(names.size() - 1)) : "",
        files_and_bytes(files.files, files.bytes),
        has_a_backup ? ", a whole BACKUP with all its versions" : "");
  }

  Status remove_what_is_saved(const std::vector<NamedForRemoval>& named, std::uint64_t rate,
                              Context& context) {
    STAGE_ASSIGN(const OpenPath backup, open_backup(*saved_in_, context.places));
    if (backup.at_site(context.places).is_purged())
      return Error{
          ErrorKind::guard,
          "nothing was removed, as " + backup.place.shown() + " is in an area that is purged",
          "keep the backup somewhere else"};
    Report report(context.console, tally_, dry_run_);
    for (const auto& [place, names] : named) {
      SavedRemovalResult result;
      const Status outcome = remove_saved({*place, names, *backup.container, dry_run_, rate},
                                          result, report, context.interrupted);
      retired_ += result.files_retired;
      if (result.snapshot) snapshot_ = result.snapshot;
      if (result.standing)
        backup::Acquaintance(context.state().folder, *backup.transport, {backup.container->root})
            .refresh(*result.standing);
      STAGE_TRY(outcome);
    }
    return {};
  }

  void print_summary(const std::vector<NamedForRemoval>& named, const Status& outcome,
                     Console& console) const {
    // A run that is stopped does not hear of the removals that were under way.
    console.say(
        fmt::format(
            "{} {}{}{}.",
            dry_run_  ? "Would remove"
            : outcome ? "Removed"
                      : "Removed at least",
            files_and_bytes(tally_.files_deleted, tally_.bytes_deleted),
            tally_.folders_deleted > 0 ? " and " + counted(tally_.folders_deleted, "folder") : "",
            nonzero_counts({{tally_.count(Problem::What::failed), "kept"}})),
        tally_.has_failures() ? Colour::yellow : Colour::green);
    if (snapshot_)
      console.say(
          "In the backup, that is now retired; stage restore with a PATTERN brings it back.");
    const auto has_trash = [](const NamedForRemoval& it) {
      return it.place->capabilities().has_trash;
    };
    if (!dry_run_ && std::ranges::any_of(named, has_trash))
      console.say("On Drive they count against the quota until you empty the trash.");
  }

  bool recursive_ = false;
  bool dry_run_ = false;
  bool yes_ = false;
  std::optional<std::string> saved_in_;
  FilterFlags rate_;
  std::uint64_t retired_ = 0;
  std::optional<std::uint32_t> snapshot_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_rm() { return std::make_unique<Rm>(); }

}  // namespace stage::cli
