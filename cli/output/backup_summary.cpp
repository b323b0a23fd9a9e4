#include "cli/output/backup_summary.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/output/summary.hpp"

namespace stage::cli {
namespace {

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
  static constexpr std::size_t kMostNamed = 5;
  Console& console_;
  std::uint64_t count_ = 0;
};

void say_what_was_packed(const backup::BackupResult& result, Console& console) {
  if (result.packed_folders.empty()) return;
  console.say(
      fmt::format("Small files went into {}, from:", counted(result.packs_written, "pack")));
  Names names(console);
  for (const auto& [path, files] : result.packed_folders.read())
    names.add(
        fmt::format("{}/ ({})", printable(path.empty() ? "." : path), counted(files, "file")));
}

std::string restore_line(const BackupSummary& run) {
  const bool takes_a_key = run.keys && !run.keys->job.has_no_key_file;
  return fmt::format("stage restore {}{} {}", takes_a_key ? "--key KEY_FILE " : "",
                     run.destination.as_typed(), run.source.as_typed());
}

void say_what_is_lost(const BackupSummary& run, Console& console) {
  const backup::BackupResult& result = run.result;
  std::uint64_t lost = 0;
  std::uint64_t bytes = 0;
  for (const auto& [file, moved_to] : result.gone.read()) {
    lost += file.is_retired() ? 0 : 1;
    bytes += file.is_retired() ? 0 : file.stamp.size;
    if (file.is_retired() && console.wants_detail())
      console.detail(fmt::format("retired  {} ({}{})", printable(file.path), fate_in_a_word(file),
                                 moved_to ? " to " + printable(*moved_to) : ""));
  }
  if (lost == 0) return;
  console.say(files_and_bytes(lost, bytes) + " vanished from the source; the backup keeps:",
              Colour::yellow);
  for (Names names(console); const backup::Departure& gone : result.gone.read()) {
    if (!gone.version.is_retired()) names.add(printable(gone.version.path));
  }
  console.say("To get them back: " + restore_line(run));
  if (result.gone_names_reused && result.snapshot)
    console.say(
        fmt::format("Where a name is in use again: stage restore --gone-since {} {} NEW_FOLDER",
                    *result.snapshot - 1, run.destination.as_typed()));
}

void raise_alarms(const BackupSummary& run, Console& console) {
  const backup::BackupResult& result = run.result;
  if (result.is_begun_anew)
    console.alarm(fmt::format("the backup {} had gone, with all that it held, and {} begun anew",
                              run.destination.shown(), run.options.dry_run ? "would be" : "was"));
  // An empty folder is the way to begin one for another machine.
  const bool only_begins = run.options.encrypt && result.snapshot == 1U;
  if (result.holds_no_files && result.standing_loss == 0 && !only_begins)
    console.alarm(run.source.shown() + " holds no files to save; is its disk mounted?");
  if (result.standing_loss == 0) return;
  console.standing_alarm(fmt::format("{} of {} was lost, and it still lacks {}; run {}, or if that "
                                     "was meant, stage prune --meant {}",
                                     result.holds_no_files ? "all" : "most", run.source.shown(),
                                     counted(result.standing_loss, "file"), restore_line(run),
                                     run.destination.as_typed()),
                         result.sign_of_loss);
}

}  // namespace

void BackupSummary::print(Console& console, bool finished) const {
  if (!result.earlier_source.empty())
    console.note("the last snapshot was of another folder, " + printable(result.earlier_source) +
                 "; what that left is kept");
  say_what_was_packed(result, console);
  if (finished) say_what_is_lost(*this, console);
  if (result.versions_dropped > 0)
    console.say(fmt::format("{} {}.", options.dry_run ? "Would drop" : "Dropped",
                            counted(result.versions_dropped, "old version")));
  print_summary(console, tally,
                {.mode = options.dry_run ? SyncOptions::Mode::preview : SyncOptions::Mode::apply},
                finished);
  if (result.snapshot) {
    console.say(fmt::format("This is snapshot {}{}.", *result.snapshot,
                            result.is_tagged ? ", tagged " + printable(options.tag) : ""));
  } else if (finished && !options.dry_run) {
    console.say("No new snapshot was needed.");
  }
  if (finished) raise_alarms(*this, console);
}

void BackupSummary::describe(Json& document) const {
  document.flag("dry_run", options.dry_run).array("mappings");
  document.append("mappings",
                  Json().name("source", source.text()).name("destination", destination.text()));
  tally.describe(document);
  document.integer("snapshot", result.snapshot)
      .count("packs_written", result.packs_written)
      .count("versions_dropped", result.versions_dropped)
      .count("standing_loss", result.standing_loss)
      .flag("source_is_empty", result.holds_no_files)
      .flag("begun_anew", result.is_begun_anew)
      .flag("encrypted", keys != nullptr)
      .array("packed_folders")
      .array("gone");
  for (const auto& [path, files] : result.packed_folders.read())
    document.append("packed_folders",
                    Json().name("path", path.empty() ? "." : path).count("files", files));
  for (const auto& [file, moved_to] : result.gone.read()) {
    Json gone;
    gone.name("path", file.path).count("size", file.stamp.size).text("fate", fate_in_a_word(file));
    if (moved_to) gone.name("moved_to", *moved_to);
    document.append("gone", gone);
  }
}

const char* state_of(const backup::Version& version) {
  if (version.is_live()) return "live";
  return version.gone_at ? "gone" : "replaced";
}

std::string size_or_kind(const backup::Item& item) {
  if (item.is_file()) return format_bytes(item.stamp.size);
  return item.kind == Kind::link ? "link" : "folder";
}

void describe_version(const backup::Version& version, Json& item) {
  item.text("state", state_of(version))
      .text("fate", version.gone_at ? std::optional(fate_in_a_word(version)) : std::nullopt)
      .flag("cut", version.is_cut())
      .count("size", version.stamp.size)
      .integer("mtime", version.stamp.mtime.seconds)
      .text("digest", version.is_file() ? std::optional(version.digest.hex()) : std::nullopt);
}

std::string fate_in_a_word(const backup::Version& gone) {
  return std::string(word_for(gone.is_retired() ? gone.fate : backup::Fate::lost));
}

}  // namespace stage::cli
