#pragma once

#include <map>
#include <mutex>

#include "base/ticker.hpp"
#include "transports/transport.hpp"

namespace stage {

struct LockTiming {
  Millis heartbeat{2'000};
  /// How long another machine's lock must stand still, by our own clock, to be taken over.
  Millis stale_after{20'000};
};

/// Lock files that work where flock does not: each is made exclusively, names its holder, and is
/// rewritten as a heartbeat. All are released when this is destroyed.
class Locks {
public:
  /// `on_lost` is called if another run takes one over, as it may after a long suspend.
  /// `on_note` is told of a long wait, and of a lock that cannot be removed in the end.
  Locks(
      Transport& place, LockTiming timing, std::function<void()> on_lost = [] {},
      std::function<void(const std::string&)> on_note = [](const std::string& /*text*/) {});
  ~Locks();

  /// Fails as `guard` if a live run holds it.
  Status acquire(const std::string& path, const Cancel& cancel, std::string what = "these folders");

  /// Fails as `guard` if this one is no longer ours.
  Status confirm(const std::string& path, const Cancel& cancel);

private:
  struct Renewal {
    Stamp stamp;
    Steady::time_point steady;
    std::int64_t wall = 0;
  };

  Result<Outcome> write(const std::string& path, const std::optional<Entry>& replaces,
                        const Cancel& cancel);
  Result<bool> is_ours(const std::string& path, const Cancel& cancel);
  Status wait_until_stale(const std::string& path, const Stamp& stamp, const std::string& content,
                          const Cancel& cancel);
  Result<Outcome> touch(const std::string& path);
  void beat();
  Status remove(const std::map<std::string, Entry>& locks, const Cancel& cancel);

  Transport& place_;
  const LockTiming timing_;
  const std::function<void()> on_lost_;
  const std::function<void(const std::string&)> on_note_;
  const std::string holder_;
  std::string what_;
  Cancel closing_;
  std::mutex mutex_;
  std::map<std::string, Entry> held_;
  /// Apart from `mutex_`, which a heartbeat holds for several round trips.
  std::mutex renewals_mutex_;
  std::map<std::string, Renewal> renewals_;
  std::atomic<std::uint64_t> beats_ = 0;
  std::optional<Ticker> heart_;
};

/// The writer in the names of this machine's temporary lock files.
std::string lock_writer();

Error lock_lost();
Error held_by_another();

/// At a glance, for a lock among this machine's files. Another machine's is judged by its age.
bool is_held(const std::string& path);

}  // namespace stage
