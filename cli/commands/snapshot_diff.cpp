#include "cli/commands/snapshot_diff.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/output/backup_summary.hpp"
#include "cli/output/summary.hpp"
#include "cli/syntax/when.hpp"
#include "places/lookup.hpp"

namespace stage::cli {
namespace {

std::string change_in_a_word(const Difference& file) {
  if (!file.before || !file.after) return file.after ? "added" : "removed";
  const bool is_alike = file.before->kind == file.after->kind &&
                        file.before->digest == file.after->digest &&
                        file.before->target == file.after->target;
  return is_alike ? "mode" : "changed";
}

std::string details_of(const Difference& file) {
  const std::string change = change_in_a_word(file);
  if (change == "mode") return fmt::format("{:o} -> {:o}", file.before->mode, file.after->mode);
  if (change == "added") return size_or_kind(*file.after);
  if (change == "changed") return size_or_kind(*file.before) + " -> " + size_or_kind(*file.after);
  return size_or_kind(*file.before) +
         (file.before->gone_at ? ", " + fate_in_a_word(*file.before) : "");
}

}  // namespace

std::vector<Flag> SnapshotDiff::flags() {
  return {{"--from", "WHEN", "for a BACKUP: the earlier snapshot (the one before --to)", &from_},
          {"--to", "WHEN", "and the later one (the newest)", &to_}};
}

Result<ExitCode> SnapshotDiff::run(const std::string& operand, Context& context) {
  STAGE_ASSIGN(const auto from, when_of(from_, Edge::end, "--from"));
  STAGE_ASSIGN(const auto to, when_of(to_, Edge::end, "--to"));
  const auto top = open_backup(operand, context.places);
  if (top.is(ErrorKind::usage)) return top.error().with_hint("diff takes SRC DEST, or one BACKUP");
  STAGE_TRY(top);
  {
    Report report(context.console, tally_, false);
    STAGE_ASSIGN(changes_, changes_between(*top->container, from, to, report, context.interrupted));
  }
  print(context.console);
  return changes_.differences.empty() ? tally_.exit_code() : ExitCode::incomplete;
}

void SnapshotDiff::print(Console& console) const {
  std::map<std::string, std::uint64_t> counts;
  for (const Difference& file : changes_.differences.read()) {
    const std::string change = change_in_a_word(file);
    ++counts[change];
    console.say(
        fmt::format("{:<9}{}  ({})", change,
                    printable((file.after ? file.after : file.before)->path), details_of(file)),
        !file.before  ? Colour::green
        : !file.after ? Colour::red
                      : Colour::yellow);
  }
  const std::string rest = nonzero_counts({{counts["added"], "added"},
                                           {counts["changed"], "changed"},
                                           {counts["mode"], "with a new mode"},
                                           {counts["removed"], "removed"}});
  console.say(
      fmt::format("From {} to snapshot {}:{}.",
                  changes_.from == 0 ? "nothing" : fmt::format("snapshot {}", changes_.from),
                  changes_.to, rest.empty() ? " no difference" : rest.substr(1)));
}

void SnapshotDiff::describe(Json& document) const {
  document.count("from", changes_.from).count("to", changes_.to).array("changes");
  for (const Difference& file : changes_.differences.read()) {
    const backup::Version& last = file.after ? *file.after : *file.before;
    document.append(
        "changes",
        Json()
            .text("action", change_in_a_word(file))
            .name("path", last.path)
            .count("size", last.stamp.size)
            .integer("size_before",
                     file.before ? std::optional(file.before->stamp.size) : std::nullopt)
            .text("fate", !file.after && last.gone_at ? std::optional(fate_in_a_word(last))
                                                      : std::nullopt));
  }
  tally_.describe_problems(document);
}

}  // namespace stage::cli
