#include "sync/state/locks.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/platform/processes.hpp"
#include "base/random.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"
#include "sync/state/table.hpp"

namespace stage {
namespace {

constexpr std::string_view kLockKind = "stage-lock";
constexpr std::size_t kLargestLock = 4 * kKiB;
constexpr int kTries = 4;
constexpr int kLooksInAHeartbeat = 8;
constexpr int kLockVersion = 2;

struct Holder {
  std::string host;
  int pid = 0;
  std::string birth;
  std::optional<std::string> pids;  ///< Its pid_space(), which version 1 lacks.

  /// Whether it is running, where this machine can tell.
  [[nodiscard]] std::optional<bool> is_alive() const {
    if (host != host_name()) return std::nullopt;
    const auto born = process_birth(pid);
    if (born == birth) return birth.empty() ? std::nullopt : std::optional(true);
    return pids == pid_space() ? std::optional(false) : std::nullopt;
  }
};

std::optional<Holder> parse_holder(std::string_view content) {
  const Row row = split(trimmed(content), '\t');
  const auto pid = row.size() >= 5 ? parse_integer<int>(row[3]) : std::nullopt;
  if (!pid || row[0] != kLockKind) return std::nullopt;
  Holder holder{std::string(row[2]), *pid, std::string(row[4])};
  if (row.size() >= 8) holder.pids = row[6];
  return holder;
}

std::string describe(const std::optional<Holder>& holder) {
  if (!holder) return "another run";
  return fmt::format("another run (process {} on {})", holder->pid, printable(holder->host));
}

/// One that cannot be decrypted names nobody.
Result<std::string> read_lock(Transport& place, const std::string& path, const Cancel& cancel) {
  auto content = read_whole(place, path, kLargestLock, cancel);
  return content.is(ErrorKind::damaged) ? std::string() : std::move(content);
}

Error held_by(const std::optional<Holder>& holder, const std::string& what) {
  return {ErrorKind::guard, describe(holder) + " holds the lock on " + what,
          "wait for it to finish, or end it", Reason::locked};
}

}  // namespace

std::string lock_writer() { return writer_id(kLockKind); }

Error lock_lost() {
  return {ErrorKind::guard, "another run took over the lock", "rerun when it has finished",
          Reason::locked};
}

Error held_by_another() { return held_by(std::nullopt, "these folders"); }

bool is_held(const std::string& path) {
  const auto content = read_file(path, kLargestLock);
  const auto holder = content ? parse_holder(*content) : std::nullopt;
  if (!holder) return false;
  if (const auto alive = holder->is_alive()) return *alive;
  // NFS may show a time that is a minute old.
  struct stat file {};
  return ::stat(path.c_str(), &file) == 0 && wall_clock().seconds - file.st_mtime < 3 * kMinute;
}

Locks::Locks(Transport& place, LockTiming timing, std::function<void()> on_lost,
             std::function<void(const std::string&)> on_note)
    : place_(place),
      timing_(timing),
      on_lost_(std::move(on_lost)),
      on_note_(std::move(on_note)),
      holder_(fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\t", kLockKind, kLockVersion, host_name(),
                          ::getpid(), process_birth(::getpid()).value_or(""), random_hex(16),
                          pid_space())) {
  heart_.emplace(timing.heartbeat, [this] { beat(); });
}

Locks::~Locks() {
  heart_.reset();
  // A run that has lost its link has said so.
  if (const Status removed = remove(held_, closing_); !removed && !ends_the_run(removed))
    on_note_(removed.error().message + "; the next run will wait for it to go stale");
}

Status Locks::remove(const std::map<std::string, Entry>& locks, const Cancel& cancel) {
  std::vector<Change> removals;
  for (const auto& [path, seen] : locks) {
    if (const auto file = Checks::own_file(path, seen))
      removals.emplace_back(Change::remove(*file)).permanent = true;
  }
  Status failure;
  const auto removed = [&](std::size_t index, const Result<Outcome>& outcome) {
    // One that has gone, or has become another run's, is not ours to remove.
    if (!outcome && !outcome.is(ErrorKind::not_found) && !outcome.is(ErrorKind::changed))
      failure = outcome.error().within("cannot remove the lock " + printable(removals[index].path));
  };
  STAGE_TRY(place_.apply(removals, removed, cancel));
  return failure;
}

Result<Outcome> Locks::write(const std::string& path, const std::optional<Entry>& replaces,
                             const Cancel& cancel) {
  const WriteTarget target{.path = path,
                           .temporary = temporary_beside(path, lock_writer()),
                           .mode = 0664,
                           .mtime = wall_clock(),
                           .replaces = replaces ? Checks::own_file(path, replaces) : std::nullopt,
                           .exclusive = true};
  const auto begun = Steady::now();
  auto written = write_whole(place_, target, fmt::format("{}{}\n", holder_, beats_++), cancel);
  if (const std::lock_guard lock(renewals_mutex_); written)
    renewals_[path] = {written->entry.stamp, begun, target.mtime.seconds};
  return written;
}

Status Locks::acquire(const std::string& path, const Cancel& cancel, std::string what) {
  // Under any other name it could be made, but never renewed or released.
  if (!Checks::own_file(path))
    return Error{ErrorKind::failed, printable(path) + " is no lock's name"};
  what_ = std::move(what);
  for (int tries = 0; tries < kTries; ++tries) {
    const auto made = write(path, std::nullopt, cancel);
    if (made) {
      const std::lock_guard lock(mutex_);
      held_[path] = made->entry;
      return {};
    }
    if (made.is(ErrorKind::not_found) && tries == 0 &&
        apply_one(place_, Change::inspect(std::string(parent_of(path))), cancel)) {
      continue;  // The holder cleared our temporary file away.
    }
    if (!made.is(ErrorKind::changed) && !made.is(ErrorKind::no_space)) return made.error();

    // On a full disk the write fails before it can meet a lock that is there.
    const auto found = apply_one(place_, Change::inspect(path), cancel);
    if (found.is(ErrorKind::not_found) && made.is(ErrorKind::no_space)) return made.error();
    const auto content = read_lock(place_, path, cancel);
    if (found.is(ErrorKind::not_found) || content.is(ErrorKind::not_found)) continue;
    STAGE_TRY(found);
    STAGE_TRY(content);
    STAGE_TRY(wait_until_stale(path, found->entry.stamp, *content, cancel));
    // If someone else was quicker, the stamp has moved and their lock stays.
    STAGE_TRY(remove({{path, found->entry}}, cancel));
  }
  return held_by(std::nullopt, what_);
}

Status Locks::wait_until_stale(const std::string& path, const Stamp& stamp,
                               const std::string& content, const Cancel& cancel) {
  const auto holder = parse_holder(content);
  if (content.starts_with(holder_)) return {};
  if (const auto alive = holder ? holder->is_alive() : std::nullopt)
    return *alive ? held_by(holder, what_) : Status{};
  // A lock that names nobody was cut short or damaged: a live holder would mend it at once.
  const Millis patience = holder ? timing_.stale_after : timing_.heartbeat * 2;
  on_note_(fmt::format("{} may hold the lock; watching it for up to {}", describe(holder),
                       format_seconds(static_cast<double>(patience.count()) / 1000)));
  const Millis pause = timing_.heartbeat / kLooksInAHeartbeat;
  for (Millis watched{0}; watched < patience;) {
    const auto start = Steady::now();
    if (!cancel.sleep_until(start + pause)) return cancelled_error();
    const auto now = read_lock(place_, path, cancel);
    if (now.is(ErrorKind::not_found)) return {};
    STAGE_TRY(now);
    // A holder that has no room to rewrite its lock sets its time instead.
    const auto seen = apply_one(place_, Change::inspect(path), cancel);
    if (*now != content || (seen && seen->entry.stamp.mtime != stamp.mtime))
      return held_by(parse_holder(*now), what_);
    watched += std::max(pause, std::chrono::duration_cast<Millis>(Steady::now() - start));
  }
  return {};
}

Result<bool> Locks::is_ours(const std::string& path, const Cancel& cancel) {
  const auto content = read_lock(place_, path, cancel);
  if (content.is(ErrorKind::not_found)) return false;
  STAGE_TRY(content);
  return content->starts_with(holder_);
}

Status Locks::confirm(const std::string& path, const Cancel& cancel) {
  // Nobody may take over a lock that has just been renewed, so then its stamp is proof enough.
  const auto found = apply_one(place_, Change::inspect(path), cancel);
  if (const std::lock_guard lock(renewals_mutex_); found && renewals_.contains(path)) {
    const Renewal& last = renewals_.at(path);
    // Each clock misses one kind of pause: a machine's sleep, or the clock being set back.
    const auto age = std::max<Steady::duration>(Steady::now() - last.steady,
                                                1s * (wall_clock().seconds - last.wall));
    if (found->entry.stamp == last.stamp && age < timing_.stale_after / 2) return {};
  }
  const std::lock_guard lock(mutex_);
  STAGE_ASSIGN(const bool ours, is_ours(path, cancel));
  return ours ? Status{} : lock_lost();
}

Result<Outcome> Locks::touch(const std::string& path) {
  STAGE_ASSIGN(const Outcome now, apply_one(place_, Change::inspect(path), closing_));
  return apply_one(place_, Change::set_metadata(path, now.entry, {}, wall_clock()), closing_);
}

void Locks::beat() {
  const std::lock_guard lock(mutex_);
  for (auto& [path, seen] : held_) {
    auto written = write(path, seen, closing_);
    if (!written && !ends_the_run(written)) {
      // Either it was taken over, or there is no room, or our last heartbeat's answer was lost.
      const auto ours = is_ours(path, closing_);
      if (ours && !*ours) return on_lost_();
      if (ours) written = touch(path);
    }
    if (written) seen = written->entry;
  }
}

}  // namespace stage
