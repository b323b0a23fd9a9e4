#include "cli/commands/prune.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/counts.hpp"
#include "cli/syntax/filter_flags.hpp"
#include "cli/syntax/times.hpp"
#include "places/living_source.hpp"
#include "places/lookup.hpp"
#include "sync/backup/acquaintance.hpp"
#include "sync/upkeep/prune.hpp"

namespace stage::cli {
namespace {

class Prune final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "prune",
        .operands = {"BACKUP", 1, 1},
        .summary = "thin a backup's old versions",
        .description =
            "Drops the snapshots that have no tag and that no --keep flag wants, and the versions "
            "that only they "
            "had. The last version of a path, and any version that vanished, go only with "
            "--forget, --forget-gone or --keep-rotated.",
        .flags =
            {{"--keep-last", "N", "the N newest snapshots", &last_},
             {"--keep-daily", "N", "the last snapshot of each of N days", &daily_},
             {"--keep-weekly", "N", "likewise of N weeks", &weekly_},
             {"--keep-monthly", "N", "likewise of N months", &monthly_},
             {"--keep-rotated", "N",
              "of the checkpoints that were rotated away, the N newest of each series", &rotated_},
             {"--forget", "PATTERN", "erase every version of what matches, and its name", &forget_},
             {"--forget-gone", "WHEN", "drop what vanished longer ago than this, as 90d",
              &forget_gone_},
             {"--retire", "PATTERN",
              "what matches and is lost was removed on purpose: keep it, but leave it out of "
              "a plain restore",
              &retire_},
             {"--meant", "", "most of the source went on purpose: retire those files", &meant_},
             {"--untag", "NAME", "let the snapshots with this tag go like any others", &untag_},
             {"--permanent", "", "on Drive, delete outright: the trash counts against the quota",
              &permanent_},
             {"-n,--dry-run", "", "show what would go, and change nothing", &dry_run_},
             {"--bwlimit", "RATE", "for rewriting packs: 500K, 20M", &rate_.bwlimit}},
        .examples = {{"stage prune --keep-daily 7 --keep-monthly 6 ~/backups/run42",
                      "a week of nights, and half a year of months"},
                     {"stage prune -n --forget 'epoch_*.pt' ~/backups/run42",
                      "what forgetting those would free"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(backup::Retention retention, read_retention());
    retention.fates = fate_rules_for(context.config(), std::nullopt);
    STAGE_ASSIGN(const std::uint64_t rate, rate_.bytes_per_second());
    STAGE_ASSIGN(const OpenFolder backup,
                 open_folder(operands[0], Presence::required, context.places));
    {
      Report report(context.console, tally_, dry_run_);
      STAGE_TRY(backup::prune(
          {backup.as_backup(), retention, dry_run_, rate, permanent_, /*compresses_versions=*/true},
          result_, report, context.interrupted));
    }
    const backup::Acquaintance acquaintance(context.state().folder, *backup.transport, backup.root);
    if (!dry_run_ && !result_.has_a_standing_loss) acquaintance.note_loss(false);
    if (result_.standing) acquaintance.refresh(*result_.standing);
    if (meant_ || !retire_.empty())
      context.console.say(fmt::format("{} {}.", dry_run_ ? "Would retire" : "Retired",
                                      counted(result_.files_retired, "lost file")));
    context.console.say(
        fmt::format("{} {} and {}, {} {}{}.", dry_run_ ? "Would remove" : "Removed",
                    counted(result_.snapshots_removed, "snapshot"),
                    counted(result_.versions_removed, "version"),
                    dry_run_ ? "freeing" : "which freed", format_bytes(result_.bytes_freed),
                    nonzero_counts(
                        {{result_.snapshots_kept, "kept"}, {result_.packs_rewritten, "repacked"}})),
        Colour::green);
    if (result_.bytes_behind_the_key > 0)
      context.console.say(
          fmt::format("With the backup key in --key, rewriting half-dead packs would free {} more.",
                      format_bytes(result_.bytes_behind_the_key)));
    if (!retention.thins() && !rotated_ && forget_.empty() && !forget_gone_ && untag_.empty() &&
        retire_.empty() && !meant_)
      context.console.say("Every snapshot stays unless a flag such as --keep-last 7 thins them.");
    if (backup.transport->capabilities().has_trash && !permanent_ && result_.bytes_freed > 0)
      context.console.say(
          "That counts against the quota until you empty Drive's trash in the browser. Next time, "
          "--permanent skips the trash.");
    return tally_.exit_code();
  }

  void describe(Json& document) const override {
    document.flag("dry_run", dry_run_)
        .count("snapshots_kept", result_.snapshots_kept)
        .count("snapshots_removed", result_.snapshots_removed)
        .count("versions_removed", result_.versions_removed)
        .count("packs_rewritten", result_.packs_rewritten)
        .count("bytes_freed", result_.bytes_freed)
        .count("files_retired", result_.files_retired);
    tally_.describe_problems(document);
  }

private:
  [[nodiscard]] Result<backup::Retention> read_retention() const {
    backup::Retention retention;
    STAGE_ASSIGN(retention.last, parse_count(last_, "--keep-last"));
    STAGE_ASSIGN(retention.daily, parse_count(daily_, "--keep-daily"));
    STAGE_ASSIGN(retention.weekly, parse_count(weekly_, "--keep-weekly"));
    STAGE_ASSIGN(retention.monthly, parse_count(monthly_, "--keep-monthly"));
    STAGE_ASSIGN(retention.rotated, parse_count(rotated_, "--keep-rotated"));
    retention.forget = forget_;
    retention.untag = untag_;
    retention.retire = retire_;
    retention.retires_standing_loss = meant_;
    if (forget_gone_) {
      if (const Status clear = refuse_minutes_or_months(*forget_gone_); !clear)
        return clear.error().within("--forget-gone");
      const auto moment = parse_moment(*forget_gone_, Edge::start, wall_clock().seconds);
      if (!moment) return moment.error().within("--forget-gone");
      retention.forget_gone_before = [text = *forget_gone_](std::int64_t now) {
        return *parse_moment(text, Edge::start, now);
      };
    }
    return retention;
  }

  std::optional<std::string> last_;
  std::optional<std::string> daily_;
  std::optional<std::string> weekly_;
  std::optional<std::string> monthly_;
  std::optional<std::string> rotated_;
  std::vector<std::string> forget_;
  std::vector<std::string> untag_;
  std::vector<std::string> retire_;
  bool meant_ = false;
  std::optional<std::string> forget_gone_;
  bool dry_run_ = false;
  bool permanent_ = false;
  FilterFlags rate_;
  backup::PruneResult result_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_prune() { return std::make_unique<Prune>(); }

}  // namespace stage::cli
