#pragma once

#include <map>

#include "sync/store/version.hpp"

namespace stage::backup {

/// In a source's name, this stands for the host if `stage exec` made the snapshot.
constexpr std::string_view kExecSource = "stage exec:";

/// One run that changed something. Its tree is the versions that were in it.
struct Snapshot {
  enum class State : std::uint8_t {
    complete,
    partial,  ///< The run was stopped, so it mixes its own files with older ones.
    damaged,  ///< A manifest that it needs was lost.
  };

  std::uint32_t number = 0;
  std::int64_t time = 0;
  State state = State::complete;
  std::string host;
  std::string source;
  std::uint64_t added = 0;
  std::uint64_t changed = 0;
  std::uint64_t vanished = 0;
  std::string tag;
  /// `stage rm` made it, and did not look at the rest of the source.
  bool is_a_removal = false;

  static std::optional<Snapshot> parse(const Row& row);
  [[nodiscard]] std::string row() const;
  [[nodiscard]] bool is_complete() const { return state == State::complete; }
  [[nodiscard]] bool is_of_exec() const { return source.starts_with(kExecSource); }
};

using Snapshots = std::map<std::uint32_t, Snapshot>;

/// The number of the newest complete one, or 0.
std::uint32_t last_finished_in(const Snapshots& snapshots);

/// The first snapshot with this version that has not been pruned, or else its last.
std::uint32_t number_for(const Version& version, const Snapshots& snapshots);

/// When the snapshots were made. Their order is certain, so a time that goes against it, or lies in
/// the future, came from a wrong clock.
class Timeline {
public:
  Timeline(const Snapshots& snapshots, std::int64_t now);

  [[nodiscard]] bool believes(std::uint32_t snapshot) const { return !doubted_.contains(snapshot); }
  /// Its own time if that is believed, and otherwise the latest at which it can have been made.
  [[nodiscard]] std::int64_t latest_time_of(const Snapshot& snapshot) const;
  /// Likewise for a version that vanished, but never earlier than was noted.
  [[nodiscard]] std::int64_t latest_time_of_loss(const Version& gone) const;

private:
  std::map<std::uint32_t, std::int64_t> doubted_;
  /// For a loss, one earlier snapshot with a later time is doubt enough.
  std::map<std::uint32_t, std::int64_t> doubted_for_losses_;
};

}  // namespace stage::backup
