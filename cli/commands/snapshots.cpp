#include "cli/commands/snapshots.hpp"

#include <array>

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/columns.hpp"
#include "cli/output/summary.hpp"
#include "places/lookup.hpp"

namespace stage::cli {
namespace {

using backup::SnapshotSummary;
using backup::Version;

const char* state_of(const Version& version) {
  return std::array{"live", "replaced", "gone"}[static_cast<std::size_t>(version.state)];
}

std::string size_or_kind(const Version& version) {
  if (version.is_file()) return format_bytes(version.stamp.size);
  return version.kind == Kind::link ? "link" : "folder";
}

class Snapshots final : public Command {
public:
  Syntax syntax() override {
    return {
        .name = "snapshots",
        .operands = {"BACKUP [PATH]", 1, 2},
        .summary = "list a backup's runs, or a file's versions",
        .description =
            "Lists the runs that changed something. With a PATH, relative to the backup's top, it "
            "lists the versions of that file; restore one with --at and its snapshot's number.",
        .examples = {
            {"stage snapshots ~/backups/run42", "every run, and what it changed"},
            {"stage snapshots ~/backups/run42 checkpoints/best.pt", "the versions of one file"}}};
  }

  Result<ExitCode> run(const std::vector<std::string>& operands, Context& context) override {
    STAGE_ASSIGN(const OpenFolder backup,
                 open_folder(operands[0], Presence::required, context.places));
    of_file_ = operands.size() > 1;
    {
      Report report(context.console, tally_, false);
      STAGE_TRY(with_store(
          backup.as_backup(), report, context.interrupted, [&](backup::Store& store) -> Status {
            STAGE_ASSIGN(snapshots_, store.summarize(context.interrupted));
            std::erase_if(snapshots_, [&](const SnapshotSummary& snapshot) {
              if (snapshot.damage)
                report.on_problem({Problem::What::damaged,
                                   join_path(backup::kSnapshots, snapshot.id.file_name()),
                                   *snapshot.damage});
              return snapshot.damage.has_value();
            });
            if (store.unfinished)
              report.on_note(
                  "a run is under way or was stopped; restore also brings back what it has sent");
            if (!of_file_) return {};
            const backup::History* history =
                find_named(store.manifest.paths, tidy_path(operands[1]));
            if (history == nullptr)
              return Error{ErrorKind::not_found, "the backup has no " + printable(operands[1]),
                           "give the path from the backup's top"};
            versions_ = *history;
            return {};
          }));
    }
    for (const std::string& line : of_file_ ? version_lines() : snapshot_lines())
      context.console.result(line);
    return tally_.exit_code();
  }

  void describe(Json& document) const override {
    document.array(of_file_ ? "versions" : "snapshots");
    for (const Version& version : versions_) {
      Json item;
      item.count("snapshot", number_for(version))
          .integer("last_snapshot", version.is_live() ? snapshots_.back().id.number : version.last)
          .integer("time", time_of(version))
          .text("state", state_of(version))
          .count("size", version.stamp.size)
          .integer("mtime", version.stamp.mtime.seconds);
      document.append("versions", version.is_file() ? item.text("digest", version.digest.hex())
                                                    : item.null("digest"));
    }
    for (const SnapshotSummary& snapshot : of_file_ ? std::vector<SnapshotSummary>() : snapshots_) {
      const backup::RunInfo& run = snapshot.run;
      document.append("snapshots", Json()
                                       .count("id", snapshot.id.number)
                                       .integer("time", run.time)
                                       .flag("complete", run.complete)
                                       .name("host", run.host)
                                       .name("source", run.source)
                                       .count("files", snapshot.files)
                                       .count("bytes", snapshot.bytes)
                                       .count("added", run.added)
                                       .count("changed", run.changed)
                                       .count("vanished", run.vanished));
    }
    tally_.describe_problems(document);
  }

private:
  /// The first snapshot with this version that has not been pruned.
  [[nodiscard]] const SnapshotSummary* first_with(const Version& version) const {
    for (const SnapshotSummary& snapshot : snapshots_) {
      if (snapshot.id.number >= version.first &&
          (version.is_live() || snapshot.id.number <= version.last))
        return &snapshot;
    }
    return nullptr;
  }
  [[nodiscard]] std::uint32_t number_for(const Version& version) const {
    const SnapshotSummary* snapshot = first_with(version);
    return snapshot == nullptr ? version.last : snapshot->id.number;
  }
  [[nodiscard]] std::optional<std::int64_t> time_of(const Version& version) const {
    const SnapshotSummary* snapshot = first_with(version);
    return snapshot == nullptr ? std::nullopt : std::optional(snapshot->run.time);
  }

  [[nodiscard]] std::vector<std::string> snapshot_lines() const {
    Rows rows{{"No.", "Time", "Files", "Size", "Added", "Changed", "Vanished"}};
    for (const SnapshotSummary& snapshot : snapshots_) {
      const backup::RunInfo& run = snapshot.run;
      rows.push_back({std::to_string(snapshot.id.number), local_text(run.time),
                      format_count(snapshot.files), format_bytes(snapshot.bytes),
                      format_count(run.added), format_count(run.changed),
                      format_count(run.vanished)});
      if (!run.complete) rows.back().emplace_back("partial");
    }
    return in_columns(rows, 2, {0, 2, 3, 4, 5, 6});
  }

  [[nodiscard]] std::vector<std::string> version_lines() const {
    Rows rows{{"Snapshot", "Modified", "Size", "State"}};
    for (const Version& version : versions_) {
      const bool gone = version.state == Version::State::gone;
      rows.push_back({std::to_string(number_for(version)), local_text(version.stamp.mtime.seconds),
                      size_or_kind(version),
                      gone ? "gone since " + local_text(version.gone_at) : state_of(version)});
    }
    return in_columns(rows, 2, {0, 2});
  }

  bool of_file_ = false;
  std::vector<SnapshotSummary> snapshots_;
  backup::History versions_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_snapshots() { return std::make_unique<Snapshots>(); }

}  // namespace stage::cli
