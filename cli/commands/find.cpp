#include "cli/commands/find.hpp"

#include <fmt/format.h>

#include "base/local_time.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/backup_summary.hpp"
#include "places/lookup.hpp"
#include "sync/inside/search.hpp"

namespace stage::cli {
namespace {

std::string find_row(std::string_view number, std::string_view time, std::string_view size,
                     std::string_view state, std::string_view path) {
  return fmt::format("{:>4}  {:<16}  {:>9}  {:<9}  {}", number, time, size, state, path);
}

class Find final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "find",
        .operands = {"BACKUP PATTERN...", 2, Operands::kAny},
        .summary = "look for a name in every version",
        .description =
            "Lists every version of the files that a PATTERN matches, lost and retired ones too, "
            "with the number of a snapshot that has it. BACKUP may also be a set of shards, or "
            "a folder with many of either below it. Exits 1 if nothing matches.",
        .examples = {{"stage find drive:Backups/run42 '*.ckpt'", "every checkpoint ever saved"},
                     {"stage find drive:Backups results.csv", "which backup has it"}},
        .as_job = {.most_places = 1}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(const OpenPath top, open_path(operands[0], "", context.places));
    STAGE_TRY(look_in(top, {operands.begin() + 1, operands.end()}, context));
    std::uint64_t count = 0;
    for (const auto& [place, matches] : found_) {
      if (!top.container) context.console.result((count > 0 ? "\n" : "") + place.shown());
      context.console.say(find_row("No.", "Modified", "Size", "State", "Path"));
      for (const auto& [version, snapshot] : matches.read()) {
        context.console.result(find_row(
            snapshot == 0 ? "-" : std::to_string(snapshot),
            local_text(version.stamp.mtime.seconds, "%Y-%m-%d %H:%M"), size_or_kind(version),
            version.gone_at ? fate_in_a_word(version) : state_of(version),
            printable(version.path) + (version.is_cut() ? "  (cut)" : "")));
      }
      count += matches.size();
    }
    if (count > 0) return tally_.exit_code();
    context.console.note("nothing matches; a PATTERN is read as in .gitignore, so try '*part*'");
    return ExitCode::incomplete;
  }

  void describe(Json& document) const override {
    document.array("matches");
    for (const auto& [place, matches] : found_) {
      for (const auto& [version, snapshot] : matches.read()) {
        Json match;
        match.name("place", place.text())
            .name("path", version.path)
            .integer("snapshot", snapshot == 0 ? std::nullopt : std::optional(snapshot));
        describe_version(version, match);
        document.append("matches", match);
      }
    }
    tally_.describe_problems(document);
  }

private:
  Status look_in(const OpenPath& top, const std::vector<std::string>& globs, Context& context) {
    Report report(context.console, tally_, false);
    STAGE_ASSIGN(const auto all, top.containers(report, context.interrupted));
    for (const Container& container : all) {
      auto matches = search(*top.transport, container, globs, report, context.interrupted);
      const Place place = top.place_of(container);
      if (!matches && (top.container || ends_the_run(matches))) return matches.error();
      if (!matches) report.on_problem({Problem::What::failed, place.text(), matches.error()});
      if (matches && !matches->empty()) found_.emplace_back(place, std::move(*matches));
    }
    return {};
  }

  std::vector<std::pair<Place, Spool<Match>>> found_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_find() { return std::make_unique<Find>(); }

}  // namespace stage::cli
