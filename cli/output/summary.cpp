#include "cli/output/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace stage::cli {
namespace {

using What = Problem::What;

/// The counts after a summary's first words. `renamed` is 0 if those words have given it.
std::string rest_of(const Tally& tally, SyncOptions::Mode mode, std::uint64_t renamed) {
  const bool planned = mode == SyncOptions::Mode::preview;
  return nonzero_counts(
      {{tally.files_unchanged, "unchanged"},
       {tally.files_updated, planned ? "to get a new time or mode" : "given a new time or mode"},
       {renamed, planned ? "to rename" : "renamed"},
       {tally.files_moved, "removed from the source"},
       {tally.count(What::differs), "not the same"},
       {tally.count(What::missing), "missing"},
       {tally.files_deleted, planned ? "to delete" : "deleted"},
       {tally.count(What::vanished) + tally.count(What::skipped), "skipped"},
       {tally.count(What::cut), "cut"},
       {tally.count(What::kept), "changed only there"},
       {tally.count(What::conflict), "in conflict"},
       {tally.count(What::failed), "failed"}});
}

std::string transfer_summary(const Tally& tally) {
  const double seconds = seconds_since(tally.start);
  std::string line = "Copied nothing";
  std::uint64_t unmentioned_renames = tally.files_renamed;
  if (tally.files_copied > 0) {
    line = "Copied " + files_and_bytes(tally.files_copied, tally.bytes_copied);
  } else if (tally.files_renamed > 0) {
    line = "Renamed " + counted(tally.files_renamed, "file");
    unmentioned_renames = 0;
  } else if (tally.bytes_sent > 0 && tally.files_deleted == 0) {
    line = fmt::format("Sent {} of unfinished files", format_bytes(tally.bytes_sent));
  } else if (tally.folders_created > 0) {
    line = "Made " + counted(tally.folders_created, "folder");
  }
  line += " in " + format_seconds(seconds);
  if (tally.bytes_sent >= kMiB) {
    line += fmt::format(
        ", {}/s",
        format_bytes(static_cast<std::uint64_t>(static_cast<double>(tally.bytes_sent) / seconds)));
  }
  if (tally.bytes_resumed > 0)
    line += fmt::format(", resuming after {}", format_bytes(tally.bytes_resumed));
  if (tally.bytes_spared > 0) line += fmt::format(", sparing {}", format_bytes(tally.bytes_spared));
  return line + rest_of(tally, SyncOptions::Mode::apply, unmentioned_renames);
}

void say_what_was_excluded(Console& console, const Tally& tally) {
  constexpr std::size_t kMostRules = 8;
  std::vector<std::string> rules;
  for (const auto& [rule, names] : tally.excluded) {
    const bool has_both = names.files > 0 && names.folders > 0;
    rules.push_back(fmt::format("{}{}{} by {}", names.files > 0 ? counted(names.files, "file") : "",
                                has_both ? " and " : "",
                                names.folders > 0 ? counted(names.folders, "folder") : "", rule));
  }
  if (rules.size() > kMostRules && !console.wants_detail()) {
    rules.resize(kMostRules);
    rules.push_back(fmt::format("others by {} (-v names them)",
                                counted(tally.excluded.size() - kMostRules, "more rule")));
  }
  if (!rules.empty()) console.say(fmt::format("Excluded: {}.", fmt::join(rules, "; ")));
}

std::string preview_summary(const Tally& tally) {
  const std::string lead =
      tally.planned.empty()
          ? "Nothing to change"
          : "Would copy " + files_and_bytes(tally.files_copied, tally.bytes_copied);
  return lead + rest_of(tally, SyncOptions::Mode::preview, tally.files_renamed);
}

std::string verify_summary(const Tally& tally, const SyncOptions& options) {
  return fmt::format(
      "{} {}{}", counted(tally.files_unchanged, "file"),
      options.sums ? "as in the list" : "the same on both sides",
      nonzero_counts({{tally.count(What::differs), "different"},
                      {tally.count(What::missing), "missing"},
                      {tally.count(What::extra), "extra"},
                      {tally.count(What::vanished) + tally.count(What::skipped), "skipped"},
                      {tally.count(What::failed), "could not be compared"}}));
}

}  // namespace

std::string nonzero_counts(std::initializer_list<std::pair<std::uint64_t, const char*>> counts) {
  std::string text;
  for (const auto& [count, label] : counts) {
    if (count > 0)
      text += fmt::format("{} {} {}", text.empty() ? ";" : ",", format_count(count), label);
  }
  return text;
}

std::string files_and_bytes(std::uint64_t files, std::uint64_t bytes) {
  return fmt::format("{} ({})", counted(files, "file"), format_bytes(bytes));
}

void print_summary(Console& console, const Tally& tally, const SyncOptions& options,
                   bool finished) {
  if (!finished &&
      (options.mode != SyncOptions::Mode::apply || tally.files_copied + tally.bytes_sent == 0))
    return;
  say_what_was_excluded(console, tally);
  if (tally.files_extra > 0) {
    console.say(fmt::format(
        "{} only at the destination{}.",
        counted(tally.files_extra, options.rules.deletes() ? "file" : "name"),
        options.rules.deletes() ? " kept: new or changed (see --delete-unknown)" : ", left alone"));
  }
  const std::string line = options.mode == SyncOptions::Mode::apply ? transfer_summary(tally)
                           : options.mode == SyncOptions::Mode::preview
                               ? preview_summary(tally)
                               : verify_summary(tally, options);
  if (options.move && options.mode == SyncOptions::Mode::preview)
    console.say("Each file would be removed from the source once its copy is verified.");
  if (options.move && !finished && tally.files_moved == 0)
    console.say("Nothing was removed from the source.");
  console.say(line + '.', finished && !tally.has_failures() ? Colour::green : Colour::yellow);
}

}  // namespace stage::cli
