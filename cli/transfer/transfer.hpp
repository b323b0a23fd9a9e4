#pragma once

#include "cli/output/report.hpp"
#include "cli/transfer/flags.hpp"
#include "places/mappings.hpp"
#include "places/wildcards.hpp"

namespace stage::cli {

/// The sources and the destination of one command line: from typed places to the engine, and back
/// to words.
class Transfer {
public:
  /// `flags` have been read.
  Transfer(std::string command, TransferFlags& flags, Context& context, Tally& tally);

  /// Works out where each source lands, and says so.
  Status plan(const std::vector<std::string>& operands);
  /// Refuses what a batch job would refuse only after its wait in the queue.
  Status check_places();
  Status run();

  // For a watch.

  /// Expands the wildcards anew.
  Status land();
  /// Runs again over everything, naming each change.
  Status run_again();
  /// The same for some files of the one source, which is a local folder.
  Status run_for(Selection saved);

  [[nodiscard]] const std::vector<Place>& sources() const { return sources_; }
  [[nodiscard]] const Place& destination() const { return destination_; }
  [[nodiscard]] const std::vector<Landing>& landings() const { return landings_; }
  [[nodiscard]] bool had_wildcards() const { return had_wildcards_; }
  /// After a run: the one mapping, if it had no others and no wildcards.
  [[nodiscard]] const Mapping* only_mapping() const;
  [[nodiscard]] const LookedUp& found() const { return found_; }

private:
  Status look_up();
  Status choose_times(const cluster::SiteFolder& folder);
  [[nodiscard]] std::string remedy_on_tape() const;
  Status run_groups();
  [[nodiscard]] Status remove_emptied_sources() const;
  [[nodiscard]] std::string advice_for(const Problem& problem) const;

  const std::string command_;
  TransferFlags& flags_;
  SyncOptions& options_;
  Context& context_;
  Tally& tally_;
  ReportOptions report_options_;
  std::vector<Place> sources_;
  Place destination_;
  bool had_wildcards_ = false;
  Sightings sightings_;
  std::vector<Landing> landings_;
  LookedUp found_;
};

}  // namespace stage::cli
