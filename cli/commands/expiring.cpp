#include "cli/commands/expiring.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/commands/with_store.hpp"
#include "cli/context.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/purge_flags.hpp"
#include "places/lookup.hpp"
#include "sync/backup/coverage.hpp"
#include "sync/reconnect.hpp"
#include "sync/scan/walk.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kMostGroupsShown = 40;

struct Doomed {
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
    STAGE_TRY(find_doomed(folder, context));
    if ((list_ || nul_) && !context.flags.output.json) {
      for (const Doomed& file : doomed_)
        context.console.raw(nul_ ? file.path + '\0' : listed_path(file.path) + '\n');
    } else {
      summarize(context.console);
    }
    return doomed_.empty() ? tally_.exit_code() : ExitCode::incomplete;
  }

  void describe(Json& document) const override {
    std::uint64_t bytes = 0;
    document.array("files").array("notes");
    for (const Doomed& file : doomed_) {
      bytes += file.size;
      document.append(
          "files",
          Json().name("path", file.path).count("size", file.size).integer("expires", file.due));
    }
    document.count("files_at_risk", doomed_.size())
        .count("bytes_at_risk", bytes)
        .count("files_backed_up", covered_);
    for (const std::string& note : forecast_.notes) document.append_text("notes", note);
    tally_.describe_problems(document);
  }

private:
  /// As it is for another program, but safe for a terminal, and never as two lines.
  static std::string listed_path(const std::string& path) {
    static const bool kToTerminal = ::isatty(STDOUT_FILENO) == 1;
    return kToTerminal || contains(path, "\n") ? printable(path) : path;
  }

  Status find_doomed(const OpenFolder& folder, Context& context) {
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
    STAGE_TRY(with_reconnects({folder.transport}, report, context.interrupted, [&] {
      report.on_phase(Phase::scanning, 0, 0);
      doomed_.clear();
      Walk walk(*folder.transport, nullptr, false, report);
      add_folder(walk, folder.root.path, "", report);
      return walk.run(context.interrupted);
    }));
    if (has_links_) context.console.note("symbolic links in it were not followed");
    if (backup) {
      STAGE_TRY(with_store(*backup, report, context.interrupted, [&](const backup::Store& store) {
        return backup::drop_covered(unsaved_, *folder.transport, folder.root.path, store, report,
                                    context.interrupted);
      }));
      covered_ = std::erase_if(
          doomed_, [this](const Doomed& file) { return !unsaved_.contains(file.path); });
    }
    if (list_ || nul_ || context.flags.output.json)
      std::sort(doomed_.begin(), doomed_.end(),
                [](const Doomed& a, const Doomed& b) { return a.path < b.path; });
    return {};
  }

  void add_folder(Walk& walk, const std::string& root, const std::string& folder, Report& report) {
    const auto visit = [this, &walk, &root, &report, folder](const Result<Listing>& listing,
                                                             const Result<Listing>&) {
      if (!listing && !listing.is(ErrorKind::not_found))
        report.on_problem({Problem::What::failed, folder.empty() ? "." : folder,
                           listing.error().within("cannot list it")});
      if (!listing) return Status{};
      for (const Entry& entry : *listing) {
        std::string path = join_path(folder, entry.name);
        has_links_ |= entry.kind == Kind::link;
        if (entry.kind == Kind::folder) add_folder(walk, root, path, report);
        const auto due =
            entry.kind == Kind::file ? forecast_.due_within(path, entry, period_) : std::nullopt;
        if (due && backup_) unsaved_[path] = entry;
        if (due) doomed_.push_back({std::move(path), entry.stamp.size, *due});
      }
      return Status{};
    };
    walk.add(join_path(root, folder), std::nullopt, visit);
  }

  /// Files and bytes, by date and by their folder, to two levels.
  [[nodiscard]] auto groups() const {
    std::map<std::pair<std::string, std::string_view>, std::pair<std::uint64_t, std::uint64_t>>
        sums;
    // Every time zone's days start on a quarter of an hour.
    std::map<std::int64_t, std::string> dates;
    for (const Doomed& file : doomed_) {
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
      shown++ < kMostGroupsShown ? console.say(line) : console.detail(line);
      bytes += sum.second;
    }
    if (shown > kMostGroupsShown)
      console.say(fmt::format("({} in all; -v shows each)", counted(shown, "line")));
    const std::string rest = fmt::format(
        " at risk within {}{}.", printable(within_.value_or("14d")),
        nonzero_counts({{covered_, "in the backup"}, {tally_.problems.size(), "unreadable"}}));
    doomed_.empty()
        ? console.say("Nothing is" + rest, tally_.has_failures() ? Colour::yellow : Colour::green)
        : console.result(files_and_bytes(doomed_.size(), bytes) + rest, Colour::red);
  }

  cluster::GivenRule purge_;
  std::optional<std::string> within_;
  std::optional<std::string> backup_;
  bool list_ = false;
  bool nul_ = false;
  bool has_links_ = false;
  std::int64_t period_ = 0;
  cluster::Forecast forecast_;
  std::vector<Doomed> doomed_;
  ByName<Entry> unsaved_;
  std::uint64_t covered_ = 0;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_expiring() { return std::make_unique<Expiring>(); }

}  // namespace stage::cli
