#include "cli/commands/snapshots.hpp"

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/context.hpp"
#include "cli/output/backup_summary.hpp"
#include "cli/output/columns.hpp"
#include "cli/output/summary.hpp"
#include "places/lookup.hpp"
#include "sync/upkeep/summaries.hpp"

namespace stage::cli {
namespace {

using backup::SnapshotSummary;
using backup::Version;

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
      STAGE_TRY(read_backup(backup.as_backup(), {backup::Depth::all_snapshots}, report,
                            context.interrupted, [&](const backup::Reading& reading) {
                              return read(reading.store, operands.back(), report);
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
      item.count("snapshot", number_for(version, all_))
          .integer("last_snapshot", version.is_live() ? newest_ : version.last)
          .integer("time", time_of(version));
      describe_version(version, item);
      document.append("versions", item);
    }
    for (const SnapshotSummary& snapshot : of_file_ ? std::vector<SnapshotSummary>() : snapshots_) {
      document.append(
          "snapshots",
          Json()
              .count("id", snapshot.number)
              .integer("time", snapshot.time)
              .flag("complete", snapshot.is_complete())
              .text("tag", snapshot.tag.empty() ? std::nullopt : std::optional(snapshot.tag))
              .name("host", snapshot.host)
              .name("source", snapshot.source)
              .count("files", snapshot.files)
              .count("bytes", snapshot.bytes)
              .count("added", snapshot.added)
              .count("changed", snapshot.changed)
              .count("vanished", snapshot.vanished));
    }
    tally_.describe_problems(document);
  }

private:
  Status read(const backup::Store& store, const std::string& path, Observer& observer) {
    snapshots_ = backup::summarize(store.catalog);
    std::erase_if(snapshots_, [&](const SnapshotSummary& snapshot) {
      if (snapshot.state != backup::Snapshot::State::damaged) return false;
      observer.on_problem(backup::damaged_snapshot(snapshot.number));
      return true;
    });
    if (!store.inventory.unfinished.empty())
      observer.on_note(
          "a run is under way or was stopped; restore also brings back what it has sent");
    if (!of_file_) return {};
    Cursor<backup::History> histories = store.catalog.histories();
    versions_ = distinct_versions(take_history(histories, tidy_path(path)));
    all_ = store.snapshots();
    newest_ = store.newest_snapshot();
    if (!versions_.empty()) return {};
    return Error{ErrorKind::not_found, "the backup has no " + printable(path),
                 "give the path from the backup's top"};
  }

  [[nodiscard]] std::optional<std::int64_t> time_of(const Version& version) const {
    const auto found = all_.find(number_for(version, all_));
    if (found == all_.end() || found->second.state == backup::Snapshot::State::damaged)
      return std::nullopt;
    return found->second.time;
  }

  [[nodiscard]] std::vector<std::string> snapshot_lines() const {
    Rows rows{{"No.", "Time", "Files", "Size", "Added", "Changed", "Vanished"}};
    for (const SnapshotSummary& snapshot : snapshots_) {
      rows.push_back({std::to_string(snapshot.number), local_text(snapshot.time),
                      format_count(snapshot.files), format_bytes(snapshot.bytes),
                      format_count(snapshot.added), format_count(snapshot.changed),
                      format_count(snapshot.vanished)});
      if (!snapshot.is_complete()) rows.back().emplace_back("partial");
      if (snapshot.is_a_removal) rows.back().emplace_back("by rm");
      if (!snapshot.tag.empty()) rows.back().push_back("tagged " + printable(snapshot.tag));
    }
    return in_columns(rows, 2, {0, 2, 3, 4, 5, 6});
  }

  [[nodiscard]] std::vector<std::string> version_lines() const {
    Rows rows{{"Snapshot", "Modified", "Size", "State"}};
    for (const Version& version : versions_) {
      rows.push_back({std::to_string(number_for(version, all_)),
                      local_text(version.stamp.mtime.seconds), size_or_kind(version),
                      (version.gone_at ? "gone since " + local_text(*version.gone_at) + ", " +
                                             fate_in_a_word(version)
                                       : state_of(version)) +
                          (version.is_cut() ? ", cut" : "")});
    }
    return in_columns(rows, 2, {0, 2});
  }

  bool of_file_ = false;
  std::uint32_t newest_ = 0;
  std::vector<SnapshotSummary> snapshots_;
  backup::Snapshots all_;
  backup::History versions_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> make_snapshots() { return std::make_unique<Snapshots>(); }

}  // namespace stage::cli
