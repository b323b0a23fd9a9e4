#include "transports/drive/put.hpp"

#include <deque>
#include <future>
#include <unordered_map>

#include "transports/drive/upload.hpp"
#include "transports/http/workers.hpp"

namespace stage::drive {
namespace {

/// Each chunk costs a round trip, and a kill costs up to one chunk.
constexpr std::uint64_t kChunkSize = 16 * kMiB;
constexpr std::uint64_t kMostBuffered = 64 * kMiB;
constexpr std::uint64_t kFileWeight = 16 * kKiB;
/// Data that trickles in, as under --bwlimit, is not saved up into one burst.
constexpr Millis kLongestWait{2'000};

struct Job {
  JobId id;
  std::uint64_t likely_size;
  Upload upload;

  std::deque<std::string> waiting;
  std::uint64_t unsent = 0;  ///< Waiting here, or in the upload's buffer.
  Steady::time_point last_turn = Steady::now();
  Piece::Then then = Piece::Then::more;
  std::optional<Digest> digest;
  bool has_turn = false;  ///< It is queued for a worker, or has one.
  bool done = false;
};

using JobPtr = std::shared_ptr<Job>;

/// Sorts interleaved pieces into files, and gives a file a turn with a worker whenever it has a
/// chunk to send or has ended.
class Putter {
public:
  Putter(Drive& drive, WriteSink& sink, const Cancel& cancel)
      : drive_(drive), sink_(sink), stop_(&cancel) {}

  Status run(Queue<Piece>& pieces) {
    auto working = std::async(std::launch::async, [this] {
      Status status = http::for_each_in<JobPtr>(
          turns_, stop_,
          [this](const JobPtr& job, const Cancel& stop) { return take_turn(job, stop); });
      if (!status) stop_.request();
      return status;
    });
    while (wait_for_room() && !pieces.drained()) {
      if (auto piece = pieces.pop(stop_, Steady::now() + kCancelPoll)) take(std::move(*piece));
    }
    {
      std::unique_lock lock(mutex_);
      while (with_turn_ > 0 && !stop_.requested()) changed_.wait_for(lock, kCancelPoll);
    }
    turns_.close();
    Status status = working.get();
    for (const auto& [id, job] : unfinished_) {
      if (!job->done) job->upload.abandon(/*keep_progress=*/true, stop_);
    }
    return status;
  }

private:
  void take(Piece piece) {
    const std::lock_guard lock(mutex_);
    if (piece.target) {
      const std::uint64_t size = piece.target->resumable ? piece.target->size : 0;
      unfinished_[piece.job] = std::make_shared<Job>(
          Job{piece.job, size, {drive_, piece.job, std::move(*piece.target), sink_}});
      held_ += kFileWeight;
    }
    const JobPtr job = unfinished_.at(piece.job);
    if (piece.then != Piece::Then::more) unfinished_.erase(piece.job);
    if (job->done) return;
    held_ += piece.data.size();
    job->unsent += piece.data.size();
    job->waiting.push_back(std::move(piece.data));
    job->then = piece.then;
    job->digest = piece.digest;
    if (is_ready(*job)) give_turn(job);
  }

  static bool is_ready(const Job& job) {
    return job.then != Piece::Then::more || job.unsent > kChunkSize;
  }

  void give_turn(const JobPtr& job) {
    if (job->done || std::exchange(job->has_turn, true)) return;
    ++with_turn_;
    turns_.push(job);
  }

  /// False if stopped.
  bool wait_for_room() {
    std::unique_lock lock(mutex_);
    while (!stop_.requested()) {
      send_early_chunks();
      // Go over the limit if no upload is running: none would free room, and the next piece may end
      // a file.
      if (held_ < kMostBuffered || with_turn_ == 0) return true;
      changed_.wait_for(lock, kCancelPoll);
    }
    return false;
  }

  // Many files that arrive side by side could fill the room without any having a whole chunk.
  void send_early_chunks() {
    const auto now = Steady::now();
    std::uint64_t idle_bytes = 0;
    const JobPtr* fullest = nullptr;
    for (const auto& [id, job] : unfinished_) {
      if (job->has_turn || job->done || job->unsent <= kChunkUnit) continue;
      if (now - job->last_turn > kLongestWait && now - last_full_ > kLongestWait) {
        give_turn(job);
        continue;
      }
      idle_bytes += job->unsent;
      if (fullest == nullptr || job->unsent > (*fullest)->unsent) fullest = &job;
    }
    if (held_ >= kMostBuffered) last_full_ = now;
    if (idle_bytes > kMostBuffered / 2) give_turn(*fullest);
  }

  /// Moves up to a chunk into the upload. Gives what comes after that.
  Piece::Then load(Job& job) {
    std::unique_lock lock(mutex_);
    if (job.then == Piece::Then::discard) return job.then;
    while (!job.waiting.empty() && job.upload.buffered() <= kChunkSize) {
      const std::string data = std::move(job.waiting.front());
      job.waiting.pop_front();
      lock.unlock();
      job.upload.add(data);
      lock.lock();
    }
    const bool more_data = std::any_of(job.waiting.begin(), job.waiting.end(),
                                       [](const std::string& data) { return !data.empty(); });
    return more_data ? Piece::Then::more : job.then;
  }

  /// Once a file has not fitted, none of that size or larger is tried.
  Status check_fit(Job& job) {
    const std::lock_guard lock(mutex_);
    job.likely_size = std::max<std::uint64_t>(job.likely_size, job.upload.length());
    return too_large_ && job.likely_size >= too_large_->first ? too_large_->second : Status{};
  }

  /// Empty while the file is not done.
  std::optional<Result<Outcome>> advance(Job& job, Piece::Then then, const Cancel& stop) {
    if (then == Piece::Then::discard) return cancelled_error();
    Status status = check_fit(job);
    if (status && then == Piece::Then::publish) return job.upload.publish(job.digest, stop);
    if (status) status = job.upload.flush(stop);
    return status ? std::nullopt : std::optional<Result<Outcome>>(status.error());
  }

  Status take_turn(const JobPtr& job, const Cancel& stop) {
    const Piece::Then then = load(*job);
    const std::uint64_t before = job->upload.buffered();
    auto outcome = advance(*job, then, stop);
    Status status =
        outcome && then != Piece::Then::discard ? http::run_failure_in(*outcome) : Status{};
    if (outcome && !*outcome) job->upload.abandon(/*keep_progress=*/!status, stop);
    if (outcome && status) sink_.on_done(job->id, *outcome);

    const std::lock_guard lock(mutex_);
    if (outcome && outcome->is(ErrorKind::no_space) &&
        (!too_large_ || job->likely_size < too_large_->first))
      too_large_.emplace(job->likely_size, outcome->error());
    const std::uint64_t freed = outcome ? job->unsent : before - job->upload.buffered();
    held_ -= freed + (outcome ? kFileWeight : 0);
    job->unsent -= freed;
    job->done = outcome.has_value();
    if (job->done) job->waiting.clear();
    job->has_turn = false;
    job->last_turn = Steady::now();
    --with_turn_;
    if (is_ready(*job)) give_turn(job);
    changed_.notify_all();
    return status;
  }

  Drive& drive_;
  WriteSink& sink_;
  Cancel stop_;
  Queue<JobPtr> turns_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Those whose last piece has not come.
  std::unordered_map<JobId, JobPtr> unfinished_;
  std::uint64_t held_ = 0;
  std::size_t with_turn_ = 0;
  Steady::time_point last_full_;
  std::optional<std::pair<std::uint64_t, Error>> too_large_;
};

}  // namespace

Status put_files(Drive& drive, Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) {
  return Putter(drive, sink, cancel).run(pieces);
}

}  // namespace stage::drive
