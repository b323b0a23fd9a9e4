#pragma once

#include <filesystem>
#include <mutex>
#include <set>

#include "transports/transport.hpp"

namespace stage::simulation {

struct File {
  Kind kind = Kind::file;
  std::shared_ptr<const std::string> content = std::make_shared<std::string>();
  std::uint16_t mode = 0644;
  Time mtime;
  std::uint64_t inode = 0;
};

using Disk = std::map<std::string, File>;
using Contents = std::map<std::string, std::string>;

enum class Fault {
  none,
  crash_before,
  crash_after,
  error,
  link_lost_after,
  name_left_out,
  disk_full_from,  ///< Neither disk takes another file for the rest of the run.
  home_full_from,  ///< Nor does the state folder take another byte.
  /// For so long that another machine takes its lock, and does World::meanwhile.
  suspended_before,
};

/// The first step of every run.
constexpr const char* kStart = "the start";

/// Two machines, the state folder and a clock. Each I/O step has a name that does not depend on the
/// timing of threads, so a seed and a step's name give one run.
class World {
public:
  explicit World(std::uint64_t its_seed);
  ~World();

  struct Saved {
    Disk near;
    Disk far;
    Contents state;
    std::int64_t now;
  };
  [[nodiscard]] Saved save() const;
  void go_back_to(const Saved& saved);

  /// Runs `work` with a fault at one step. A crash leaves the state as it was at that moment.
  Status run(const std::function<Status(const Cancel&)>& work, const std::string& step = "",
             Fault fault = Fault::none);
  /// The steps of the last run.
  [[nodiscard]] const std::set<std::string>& steps() const { return steps_; }

  /// For a place, with the mutex held: notes a step, and says what is to go wrong in it.
  Fault reach(const std::string& step);
  /// What ends the call after that step, if anything.
  Status after(Fault fault);
  [[nodiscard]] bool disks_are_full() const { return disks_are_full_; }
  [[nodiscard]] bool has_crashed() const { return state_at_crash_.has_value(); }

  static void let_time_pass(std::int64_t seconds = kHour);
  /// The disks' own, whatever the engine's clock says.
  static Time true_time();
  static void set_clock_error(std::int64_t seconds);
  [[nodiscard]] std::uint64_t order_of(const std::string& name) const;

  const std::uint64_t seed;
  const std::string state_folder;
  const std::string spare_folder;
  std::mutex mutex;
  std::mutex intruders_mutex;
  std::function<void()> meanwhile;
  Disk near{{"/", {Kind::folder}}};
  Disk far{{"/", {Kind::folder}}};
  std::uint64_t inodes = 0;

private:
  [[nodiscard]] Contents read_state() const;
  void write_state(const Contents& files) const;
  void crash();
  /// From another machine, nothing shows that but a lock that stands still.
  void end_the_lock_holders(bool on_another_machine);

  std::set<std::string> steps_;
  std::map<std::string, std::size_t> repeats_;
  std::string faulty_step_;
  Fault fault_ = Fault::none;
  bool disks_are_full_ = false;
  std::optional<Cancel> cancel_;
  std::optional<Contents> state_at_crash_;
};

}  // namespace stage::simulation
