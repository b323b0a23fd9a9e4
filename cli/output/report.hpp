#pragma once

#include <set>

#include "base/exit_code.hpp"
#include "base/json.hpp"
#include "base/platform/awake.hpp"
#include "base/records.hpp"
#include "cli/output/progress.hpp"

namespace stage::cli {

/// What a run has done, counted.
struct Tally {
  std::uint64_t files_copied = 0;
  std::uint64_t bytes_copied = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_resumed = 0;
  std::uint64_t bytes_spared = 0;
  std::uint64_t files_renamed = 0;
  std::uint64_t files_unchanged = 0;
  std::uint64_t files_updated = 0;
  std::uint64_t folders_updated = 0;
  std::uint64_t folders_created = 0;
  std::uint64_t files_deleted = 0;
  std::uint64_t bytes_deleted = 0;
  std::uint64_t folders_deleted = 0;
  std::uint64_t files_moved = 0;
  std::uint64_t files_extra = 0;
  std::uint64_t shards_written = 0;
  /// Of the copies whose originals were moved: the earliest of each of their times.
  std::optional<Entry> oldest_moved;
  std::map<std::string, Exclusions> excluded;  ///< By rule.
  /// Those that lead out of the source, and that this run is the first to copy.
  std::vector<std::string> new_links_outside;
  std::vector<Problem> problems;
  Spool<Effect> planned;
  std::vector<std::string> notes;
  Steady::time_point start = Steady::now();

  [[nodiscard]] std::uint64_t count(Problem::What what) const;
  /// Whether anything failed, conflicts or differs.
  [[nodiscard]] bool has_failures() const;
  [[nodiscard]] ExitCode exit_code() const {
    return has_failures() ? ExitCode::incomplete : ExitCode::done;
  }
  void describe_problems(Json& document) const;
  void describe_changes(Json& document) const;
  void describe(Json& document) const;
};

/// What a command adds to a Report.
struct ReportOptions {
  /// Gives a better hint for a problem, or nothing.
  std::function<std::string(const Problem&)> advise;
  /// What earlier runs of a watch have said, and is not said again.
  std::shared_ptr<std::set<std::string>> shown = std::make_shared<std::set<std::string>>();
  bool names_each_change = false;
};

/// Puts the engine's events into words and into a Tally, with live progress while it exists.
class Report final : public Observer {
public:
  /// In a dry run, effects are the output.
  Report(Console& console, Tally& tally, bool dry_run, ReportOptions options = {})
      : console_(console),
        tally_(tally),
        dry_run_(dry_run),
        options_(std::move(options)),
        progress_(console) {}
  ~Report() override;

  void on_phase(Phase phase, std::uint64_t files, std::uint64_t bytes) override;
  void on_more_work(std::uint64_t files, std::uint64_t bytes) override {
    progress_.extend(files, bytes);
  }
  void on_examined(std::uint64_t count) override {
    if (phase_ != Phase::copying) progress_.add_files(count);
  }
  void on_spared(std::uint64_t bytes) override;
  void on_bytes(std::uint64_t count) override;
  void on_resumed(std::uint64_t bytes) override;
  void on_left_alone(std::uint64_t unchanged, std::uint64_t extra) override;
  void on_excluded(const std::string& rule, Exclusions count) override;
  void on_effect(const Effect& effect) override;
  void on_only_copy(const Entry& copy) override;
  void on_shard_written() override;
  void on_problem(const Problem& problem) override;
  void on_note(const std::string& text) override;
  void on_link_lost(const Error& cause, Millis delay) override;

private:
  Console& console_;
  Tally& tally_;
  const bool dry_run_;
  const ReportOptions options_;
  Progress progress_;
  std::optional<StayingAwake> awake_;
  std::mutex mutex_;
  std::atomic<Phase> phase_ = Phase::scanning;
  /// Files that were done before the link was lost. The next scan finds them unchanged, and they
  /// must not be counted twice.
  std::uint64_t done_before_ = 0;
  std::uint64_t unshown_notes_ = 0;
  std::size_t problems_before_scan_ = 0;
  bool link_was_lost_ = false;
  std::set<std::string>& shown_ = *options_.shown;
  /// How many have been named, of the kinds of problem of which there may be thousands in a sound
  /// run.
  std::map<Problem::What, std::uint64_t> named_;
  std::set<std::string> counted_;
};

}  // namespace stage::cli
