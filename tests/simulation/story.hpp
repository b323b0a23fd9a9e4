#pragma once

#include <random>

#include "sync/restore/restore.hpp"
#include "sync/upkeep/prune.hpp"
#include "tests/simulation/fake_place.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::simulation {

/// Thrown when a promise is broken. The text names the seed, the step and the fault.
struct Broken {
  std::string what;
};

struct Told {
  std::uint64_t runs = 0;
  /// A digest of every step and outcome, which is the same whenever the seed is.
  std::string trace;
};

using Work = std::function<Status(const Cancel&)>;

Contents contents_of(const Disk& disk, const std::string& root);
void remove_tree(Disk& disk, const std::string& root);
Resolved at(FakePlace& place, const std::string& path);

/// From this seed on, backups are encrypted, and are written with the job key alone.
constexpr std::uint64_t kFirstEncryptingSeed = 1000;

/// What the stories share: a world, data that changes, and a run that meets each fault at each
/// step.
class Story : public Observer {
public:
  explicit Story(std::uint64_t seed) : world_(seed), dice_(seed) {}

  void on_problem(const Problem& problem) override;

protected:
  void write(Disk& disk, const std::string& path, std::string content);
  std::string noise(std::size_t size);
  /// Under "/data".
  void make_data(Disk& disk);
  void change_data(Disk& disk);

  Work copying(FakePlace& source, const std::string& from, FakePlace& destination,
               const std::string& to, SyncOptions options);
  [[nodiscard]] bool encrypts() const { return world_.seed >= kFirstEncryptingSeed; }
  enum class With { job_key, backup_key };
  [[nodiscard]] backup::BackupFolder backup_at(FakePlace& place, With key,
                                               const std::string& path = "/backup") const;
  /// From the near "/data" to the far "/backup". Every other seed packs.
  Work backing_up(backup::Retention retention = {});
  Work pruning(backup::Retention retention);
  /// To the near "/back".
  Work restoring(const backup::Choice& choice, const std::string& from = "/backup");
  /// What that gives. It must succeed.
  Contents restored(const backup::Choice& choice = {}, const std::string& from = "/backup");
  /// What a plain restore must give, once change_data() has made "/data" out of `first`.
  [[nodiscard]] Contents live_and_lost(const Contents& first) const;
  /// A run that could not read or write a new name has no evidence for what that retires. So after
  /// such a fault, a restore may also give other files as they were at `first`.
  static bool is_restored(const Contents& wanted, Contents found, const Contents& first,
                          Fault fault);
  /// By `check --read-data`.
  void require_sound(const std::string& path = "/backup");

  void require(bool holds, const std::string& promise) const;
  Status run(const Work& work, const std::string& step = "", Fault fault = Fault::none);
  /// Without a fault. It must finish, name just the `expected` paths, and leave no litter.
  void run_well(const Work& work, const std::set<std::string>& expected = {});
  /// Ends with the world as a run without faults leaves it.
  void at_every_step(const Work& work, const std::function<void(const Status&, Fault)>& check);
  /// Whether the last run named the path, or a folder above it.
  [[nodiscard]] bool was_named(std::string_view path) const;

  World world_;
  std::mt19937_64 dice_;
  FakePlace near_{world_, "near"};
  FakePlace far_{world_, "far"};
  LocalTransport local_;
  const State state_{local_, world_.state_folder,
                     std::make_shared<backup::Keyring>(world_.state_folder)};
  std::mutex mutex_;
  std::set<std::string> problems_;
  std::string moment_ = "no fault";
  Told told_;
};

/// A folder is copied, both sides change, and the next `--delete` meets each fault at each step.
Told simulate_copy(std::uint64_t seed);
/// Likewise for `push --pack --delete`. Then each shard is lost in turn.
Told simulate_shards(std::uint64_t seed);
/// Likewise for `--move`, which is followed by runs that would delete or replace the copies.
Told simulate_move(std::uint64_t seed);
/// Likewise for a second backup, then a prune, then a restore.
Told simulate_backup(std::uint64_t seed);
/// Likewise for `rm --saved-in`, where some files are not saved or not soundly, and `--pack
/// --move`.
Told simulate_removal(std::uint64_t seed);
/// A backup, and then a prune, is suspended at each step while another machine takes its lock.
/// So is a restore, while that machine writes.
Told simulate_writers(std::uint64_t seed);
/// Months of backups, purges and prunes, under clocks that are now and then a year out.
Told simulate_clocks(std::uint64_t seed);
/// The push of a backup onto its earlier copy meets each fault at each step.
Told simulate_second_copy(std::uint64_t seed);
/// Likewise for the restore of a database and a repository, first lost and then living.
Told simulate_restore(std::uint64_t seed);
/// Likewise for the backup of a job that rotates its checkpoints and is killed, and the restore
/// after a purge. Its repository and database are made, and judged, by git and sqlite3.
Told simulate_job(std::uint64_t seed);

}  // namespace stage::simulation
