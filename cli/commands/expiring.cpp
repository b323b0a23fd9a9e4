#include "cli/commands/expiring.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/purge_flags.hpp"
#include "places/lookup.hpp"
#include "sync/scan/tree_listing.hpp"
#include "sync/upkeep/coverage.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kMostGroupsShown = 40;

struct FileAtRisk {
  std::string path;
  std::uint64_t size = 0;
  std::int64_t due = 0;
};

class Expiring final : public Command {
public:
  Syntax syntax() override {
    std::vector<Flag> flags = purge_flags(purge_);
    flags.insert(flags.end(),
                 {{"--within", "PERIOD", "how far to look ahead (14d)", &within_},
                  {"--backup", "BACKUP", "leave out files whose present version is in this backup",
                   &backup_},
                  {"--list", "", "print only the paths, relative to PLACE", &list_},
                  {"-0,--print0", "", "like --list, with NUL after each", &nul_}});
    return {.name = "expiring",
            .operands = {"PLACE", 1, 1},
            .summary = "show what the purge will take",
            .description =
                "Applies the site's purge rule to a folder, and exits 1 if anything is at risk. "
                "No file's time is changed by looking.",
            .flags = std::move(flags),
            .examples = {{"stage expiring narval:scratch", "what goes in the next two weeks"},
                         {"stage expiring --backup drive:Backups/run42 narval:scratch/run42",
                          "exit 0 means that the purge can take nothing of value"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    const auto period = cluster::parse_period(within_.value_or("14d"));
    if (!period) return period.error().within("--within");
    period_ = *period;
    STAGE_ASSIGN(const OpenFolder folder,
                 open_folder(operands[0], Presence::required, context.places));
    STAGE_ASSIGN(forecast_, cluster::forecast_for(folder.at_site(context.places), purge_,
                                                  cluster::Rule::required, context.interrupted));
    for (const std::string& note : forecast_.notes) context.console.note(note);
    if (forecast_.never_purged) {
      context.console.note(folder.place.shown() + " is not purged at this site");
      return ExitCode::done;
    }
    STAGE_TRY(find_files_at_risk(folder, context));
    if ((list_ || nul_) && !context.flags.output.json) {
      for (const FileAtRisk& file : at_risk_)
        context.console.raw(nul_ ? file.path + '\0' : listed_path(file.path) + '\n');
    } else {
      summarize(context.console);
    }
    return at_risk_.empty() ? tally_.exit_code() : ExitCode::incomplete;
  }

  void describe(Json& document) const override {
    std::uint64_t bytes = 0;
    document.array("files").array("notes");
    for (const FileAtRisk& file : at_risk_) {
      bytes += file.size;
      document.append(
          "files",
          Json().name("path", file.path).count("size", file.size).integer("expires", file.due));
    }
    document.count("files_at_risk", at_risk_.size())
        .count("bytes_at_risk", bytes)
        .count("files_backed_up", covered_);
    for (const std::string& note : forecast_.notes) document.append_text("notes", note);
    tally_.describe_problems(document);
  }

private:
  /// Unchanged for a pipe, unless it holds a line break. Escaped for a terminal.
  static std::string listed_path(const std::string& path) {
    static const bool kToTerminal = ::isatty(STDOUT_FILENO) == 1;
    return kToTerminal || contains(path, "\n") ? printable(path) : path;
  }

  Status find_files_at_risk(const OpenFolder& folder, Context& context) {
    std::optional<OpenFolder> backup;
    if (backup_) {
      STAGE_ASSIGN(backup, open_folder(*backup_, Presence::required, context.places));
    }
    if (backup && backup->at_site(context.places).is_purged()) {
      context.console.warning(backup->place.shown() +
                              " is purged too, so it does not count as a backup");
      backup.reset();
    }
    Report report(context.console, tally_, false);
    const TreeListing listing{.folders_may_vanish = true,
                              .on_start = [this] { at_risk_.clear(); },
                              .on_entry = [this](Entry entry) { consider(std::move(entry)); }};
    STAGE_TRY(list_tree(*folder.transport, folder.root.path, listing, report, context.interrupted));
    if (has_links_) context.console.note("symbolic links in it were not followed");
    if (backup) {
      STAGE_TRY(read_backup(backup->as_backup(), {}, report, context.interrupted,
                            [&](const backup::Reading& reading) {
                              return backup::drop_covered(unsaved_, *folder.transport,
                                                          folder.root.path, reading);
                            }));
      covered_ = std::erase_if(
          at_risk_, [this](const FileAtRisk& file) { return !unsaved_.contains(file.path); });
    }
    if (list_ || nul_ || context.flags.output.json)
      std::sort(at_risk_.begin(), at_risk_.end(),
                [](const FileAtRisk& a, const FileAtRisk& b) { return a.path < b.path; });
    return {};
  }

  void consider(Entry entry) {
    has_links_ |= entry.kind == Kind::link;
    if (entry.kind != Kind::file) return;
    const auto due = forecast_.due_within(entry.name, entry, period_);
    if (!due) return;
    if (backup_) unsaved_[entry.name] = entry;
    at_risk_.push_back({std::move(entry.name), entry.stamp.size, *due});
  }

  /// Files and bytes, by date and by their folder, to two levels.
  [[nodiscard]] auto groups() const {
    std::map<std::pair<std::string, std::string_view>, std::pair<std::uint64_t, std::uint64_t>>
        sums;
    // Formatting a date is slow, and in any time zone a quarter of an hour lies within one day.
    std::map<std::int64_t, std::string> dates;
    for (const FileAtRisk& file : at_risk_) {
      std::string& date = dates[file.due / 900];
      if (date.empty()) date = local_text(file.due, "%Y-%m-%d");
      const std::string_view folder = parent_of(file.path);
      auto& [files, bytes] = sums[{
          date, folder.substr(0, folder.find('/', std::min(folder.size(), folder.find('/')) + 1))}];
      ++files;
      bytes += file.size;
    }
    return sums;
  }

  void summarize(Console& console) const {
    if (forecast_.rule) console.say("The rule: " + forecast_.rule->described() + '.');
    std::size_t shown = 0;
    std::uint64_t bytes = 0;
    for (const auto& [key, sum] : groups()) {
      const std::string line =
          fmt::format("{}  {:>15}  {:>9}  {}/", key.first, counted(sum.first, "file"),
                      format_bytes(sum.second), printable(key.second.empty() ? "." : key.second));
      if (shown < kMostGroupsShown) {
        console.say(line);
      } else {
        console.detail(line);
      }
      ++shown;
      bytes += sum.second;
    }
    if (shown > kMostGroupsShown)
      console.say(fmt::format("({} in all; -v shows each)", counted(shown, "line")));
    const std::string rest = fmt::format(
        " at risk within {}{}.", printable(within_.value_or("14d")),
        nonzero_counts({{covered_, "in the backup"}, {tally_.problems.size(), "unreadable"}}));
    if (!at_risk_.empty())
      return console.result(files_and_bytes(at_risk_.size(), bytes) + rest, Colour::red);
    console.say("Nothing is" + rest, tally_.has_failures() ? Colour::yellow : Colour::green);
  }

  cluster::GivenRule purge_;
  std::optional<std::string> within_;
  std::optional<std::string> backup_;
  bool list_ = false;
  bool nul_ = false;
  bool has_links_ = false;
  std::int64_t period_ = 0;
  cluster::Forecast forecast_;
  std::vector<FileAtRisk> at_risk_;
  ByName<Entry> unsaved_;
  std::uint64_t covered_ = 0;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_expiring() { return std::make_unique<Expiring>(); }

}  // namespace stage::cli
