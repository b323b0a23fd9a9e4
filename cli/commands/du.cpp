#include "cli/commands/du.hpp"

#include <fmt/format.h>

#include <future>

#include "base/text.hpp"
#include "cli/commands/usage_advice.hpp"
#include "cli/context.hpp"
#include "cli/output/summary.hpp"
#include "cli/output/usage_table.hpp"
#include "cli/syntax/help.hpp"
#include "cluster/forecast.hpp"
#include "cluster/owners.hpp"
#include "cluster/quotas.hpp"

namespace stage::cli {
namespace {

/// As for `stage expiring`.
constexpr std::int64_t kSoon = 14 * kDay;

std::string use_in_words(const cluster::Use& use, std::string (*format)(std::uint64_t)) {
  if (!use.limit) return format(use.used.value_or(0));
  return fmt::format("{} of {} ({:.0f}%)", format(use.used.value_or(0)), format(*use.limit),
                     std::floor(use.share().value_or(0) * 100));
}

class Du final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "du",
        .operands = {"PLACE", 1, 1},
        .summary = "show what takes the room, and what can go",
        .description =
            "Shows the folders with the most bytes and the most files, how much of each the purge "
            "will take within 14 days, how much is saved, and the command that would help most. "
            "For "
            "a backup, it splits the room into live, lost, retired and older versions.",
        .flags = {{"--backup", "BACKUP",
                   "count as saved what this has, or the backups below it (those that this machine "
                   "has made)",
                   &backups_},
                  {"-d,--depth", "N", "every folder down to N levels, in place of one screen",
                   &depth_text_},
                  {"--by",
                   "WHAT",
                   "rank by bytes or by files alone, or sum up by owner",
                   &by_text_,
                   {"bytes", "files", "owner"}}},
        .examples = {{"stage du narval:scratch --backup drive:Backups/scratch",
                      "what is large, and what of it is saved"},
                     {"stage du --by owner narval:projects/def-philg", "who fills the project"},
                     {"stage du drive:Backups/run42", "what a prune would free"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_TRY(read_flags());
    STAGE_ASSIGN(const OpenPath top, open_path(operands[0], "", context.places, Look::for_backups));
    if (top.root.entry && top.root.entry->kind != Kind::folder)
      return usage_error(top.place.shown() + " is not a folder", "stage ls -l shows its size");
    // A site's quota tool may take as long as the listing.
    auto asking = std::async(std::launch::async, [&] {
      return cluster::limits_on(top.at_site(context.places),
                                context.places.access.timeout_or_usual(), context.interrupted);
    });
    STAGE_TRY(top.container ? look_at_backup(top, context) : look_at_folder(top, context));
    quota_ = asking.get();
    if (!top.container) advice_ = advice_for_folder(*usage_, pressing(), top, saved_);
    print(top, context.console);
    return tally_.exit_code();
  }

  void describe(Json& document) const override {
    document.array("entries").array("owners").array("quota").array("advice");
    for (const Culprit& row : usage_ ? all_folders() : std::vector<Culprit>())
      document.append("entries", weight_as_json(*row.weight, columns_));
    for (const auto& [owner, name] : owners_) {
      const Amount& amount = usage_->by_owner.at(owner);
      document.append(
          "owners",
          Json().name("owner", name).count("bytes", amount.bytes).count("files", amount.files));
    }
    for (const cluster::QuotaRow& row : quota_) document.append("quota", as_json(row));
    for (const auto& [reason, command] : advice_)
      document.append("advice", Json().text("reason", reason).name("command", command));
    tally_.describe_problems(document);
  }

private:
  Status read_flags() {
    if (depth_text_ && !(depth_ = parse_integer<std::size_t>(*depth_text_)))
      return usage_error("--depth takes a whole number, not " + printable(*depth_text_));
    const std::string by = lowercase(by_text_.value_or(""));
    if (by_text_ && !is_among(by, "bytes files owner"))
      return usage_error("--by must be bytes, files or owner, not " + printable(by));
    by_ = by == "bytes" ? Heavy::bytes : by == "files" ? Heavy::files : Heavy::either;
    by_owner_ = by == "owner";
    return {};
  }

  Status look_at_backup(const OpenPath& top, Context& context) {
    if (by_owner_ || !backups_.empty())
      return usage_error(top.place.shown() + " is in a backup",
                         "leave out --backup and --by owner");
    Report report(context.console, tally_, false);
    STAGE_ASSIGN(BackupUsage room, measure_backup(*top.container, report, context.interrupted));
    advice_ = advice_for_backup(room, top.place_of(*top.container));
    usage_ = std::move(room.usage);
    columns_ = {{Share::live, "Live", "live", true},
                {Share::lost, "Lost", "lost", true},
                {Share::retired, "Retired", "retired", true},
                {Share::older, "Older", "older", true}};
    if (!by_text_) by_ = Heavy::bytes;
    return {};
  }

  Status look_at_folder(const OpenPath& top, Context& context) {
    STAGE_ASSIGN(const cluster::Forecast forecast,
                 cluster::forecast_for(top.at_site(context.places), {}, cluster::Rule::optional,
                                       context.interrupted));
    for (const std::string& note : forecast.notes) context.console.detail(note);
    Report report(context.console, tally_, false);
    STAGE_ASSIGN(saved_,
                 read_backups_of(top, backups_, context.state().folder, context.places, report));
    const auto is_expiring = [&forecast](std::string_view path, const Entry& file) {
      return forecast.due_within(path, file, kSoon).has_value();
    };
    STAGE_ASSIGN(usage_, measure_folder({*top.transport, top.root, is_expiring, saved_.files},
                                        report, context.interrupted));
    if (forecast.rule) columns_.push_back({Share::expiring, "Purge", "expiring"});
    if (!saved_.places.empty() || !backups_.empty())
      columns_.push_back({Share::saved, "Saved", "saved"});
    std::set<std::uint32_t> owners;
    for (const auto& [owner, amount] : usage_->by_owner) owners.insert(owner);
    if (by_owner_)
      owners_ = cluster::names_of_owners(
          *top.transport, owners, context.places.access.timeout_or_usual(), context.interrupted);
    return {};
  }

  /// What the user asked about, or else the limit that is nearest.
  [[nodiscard]] Heavy pressing() const {
    Heavy nearest = by_;
    double fullest = by_ == Heavy::either ? 0.5 : HUGE_VAL;
    for (const cluster::QuotaRow& row : quota_) {
      for (const auto& [use, by] :
           {std::pair{&row.bytes, Heavy::bytes}, {&row.files, Heavy::files}}) {
        if (use->share() <= fullest) continue;
        fullest = *use->share();
        nearest = by;
      }
    }
    return nearest;
  }

  [[nodiscard]] std::vector<Culprit> all_folders() const {
    std::vector<Culprit> rows = find_culprits(*usage_, by_, depth_.value_or(Operands::kAny));
    rows.insert(rows.begin(), {&usage_->root()});
    return rows;
  }

  void print(const OpenPath& top, Console& console) const {
    const Amount& all = usage_->root().all;
    console.say(fmt::format("{}: {} in {}", top.place.shown(), format_bytes(all.bytes),
                            counted(all.files, top.container ? "version" : "file")));
    for (const cluster::QuotaRow& row : quota_) {
      const std::string files =
          row.files.used ? ", " + use_in_words(row.files, format_count) + " files" : "";
      console.say(wrapped_line(fmt::format("Quota of {}: {}{}", label_of(row),
                                           use_in_words(row.bytes, format_bytes), files)));
    }
    console.say("");
    for (const std::string& line :
         by_owner_ ? owner_lines(*usage_, owners_)
                   : usage_lines(*usage_, find_culprits(*usage_, by_, depth_), by_, columns_))
      console.result(line);
    print_remakeable(console);
    if (!advice_.empty()) console.say("");
    for (const auto& [reason, command] : advice_) {
      console.say(wrapped_line(reason));
      console.say("  " + printable(command), Colour::green);
    }
  }

  void print_remakeable(Console& console) const {
    std::multimap<double, std::string, std::greater<>> kinds;
    Amount all;
    for (const auto& [what, amount] : remakeable_in(*usage_)) {
      kinds.emplace(share_of(amount, usage_->root().all, by_), what);
      all += amount;
    }
    if (kinds.empty() || by_owner_) return;
    std::string names;
    for (const auto& [share, what] : kinds) names += (names.empty() ? "" : ", ") + what;
    console.say(wrapped_line(
        fmt::format("* {} can be made again: {}.", files_and_bytes(all.files, all.bytes), names)));
  }

  std::vector<std::string> backups_;
  std::optional<std::string> depth_text_;
  std::optional<std::string> by_text_;
  std::optional<std::size_t> depth_;
  Heavy by_ = Heavy::either;
  bool by_owner_ = false;
  std::optional<Usage> usage_;
  BackupsOfAFolder saved_;
  std::vector<ShareColumn> columns_;
  std::map<std::uint32_t, std::string> owners_;
  std::vector<cluster::QuotaRow> quota_;
  std::vector<Advice> advice_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_du() { return std::make_unique<Du>(); }

}  // namespace stage::cli
