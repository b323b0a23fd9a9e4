#include "transports/s3/put.hpp"

#include <unordered_map>

#include "transports/http/workers.hpp"
#include "transports/s3/upload.hpp"

namespace stage::s3 {
namespace {

constexpr std::uint64_t kMostBuffered = 80 * kMiB;
constexpr std::uint64_t kFileWeight = 16 * kKiB;

struct Job {
  Job(Store& store, JobId its_id, WriteTarget target, WriteSink& sink)
      : id(its_id),
        upload(store, its_id, std::move(target), sink),
        parts(upload.target().resume_at / upload.part_size()) {}

  const JobId id;
  Upload upload;

  // The side that takes pieces.
  std::string buffer;
  std::size_t parts;  ///< That have been handed to workers, or were there already.
  bool is_in_parts = false;

  // Both sides, under the lock.
  std::size_t errands = 0;
  Piece::Then then = Piece::Then::more;
  Status status;
  bool is_closing = false;
};
using JobPtr = std::shared_ptr<Job>;

struct Errand {
  enum class To : std::uint8_t { begin, send_part, publish_parts, publish_at_once };

  JobPtr job;
  To to;
  std::string data;
  std::size_t number = 0;  ///< Of a part.

  [[nodiscard]] bool closes() const { return to >= To::publish_parts; }
};

/// Sorts interleaved pieces into files, cuts those into parts, and hands them to workers.
class Putter {
public:
  Putter(Store& store, WriteSink& sink, const Cancel& cancel)
      : store_(store), sink_(sink), stop_(&cancel) {}

  Status run(Queue<Piece>& pieces) {
    const auto serve = [this](Errand errand, const Cancel& stop) {
      return run_errand(std::move(errand), stop);
    };
    auto working = http::start_for_each_in<Errand>(errands_, stop_, serve, kWorkers);
    // With no errand under way nothing would free room, and the next piece may end a file.
    while (wait_until([this] { return held_ < room_ || under_way_ == 0; })) {
      auto piece = pieces.pop(stop_);
      if (!piece) break;
      take(std::move(*piece));
    }
    wait_until([this] { return under_way_ == 0; });
    errands_.close();
    Status status = working.get();
    for (const JobPtr& job : open_) job->upload.abandon(/*keep_progress=*/true);
    return status;
  }

private:
  /// False if stopped.
  bool wait_until(const std::function<bool()>& is_so) {
    std::unique_lock lock(mutex_);
    while (!is_so() && !stop_.requested()) changed_.wait_for(lock, kCancelPoll);
    return !stop_.requested();
  }

  void take(Piece piece) {
    if (piece.target) begin(piece.job, std::move(*piece.target));
    const JobPtr job = receiving_.at(piece.job);
    if (piece.then != Piece::Then::more) receiving_.erase(piece.job);
    std::unique_lock lock(mutex_);
    const bool is_wanted = job->status && piece.then != Piece::Then::discard;
    held_ += is_wanted ? piece.data.size() : -std::exchange(job->buffer, {}).size();
    lock.unlock();
    if (is_wanted) add(job, std::move(piece.data));
    if (job->is_in_parts && (piece.last_data || piece.then == Piece::Then::publish)) cut_part(job);
    lock.lock();
    job->then = piece.then;
    if (claim_closing(*job))
      send({job, job->is_in_parts ? Errand::To::publish_parts : Errand::To::publish_at_once,
            std::move(job->buffer)});
  }

  void begin(JobId id, WriteTarget target) {
    const auto job = std::make_shared<Job>(store_, id, std::move(target), sink_);
    receiving_[id] = job;
    const std::lock_guard lock(mutex_);
    open_.insert(job);
    held_ += kFileWeight;
    // The parts of a huge file are large, and one must leave while the next is filled.
    room_ = std::max(room_, 3 * job->upload.part_size());
    // Only an upload in parts can be exclusive.
    const WriteTarget& file = job->upload.target();
    job->is_in_parts = file.exclusive || (file.size > job->upload.part_size() && !file.base);
    if (job->is_in_parts) send({job, Errand::To::begin});
  }

  void add(const JobPtr& job, std::string data) {
    const std::uint64_t part_size = job->upload.part_size();
    const std::uint64_t size = job->upload.target().size;
    if (job->parts == 0 && job->buffer.empty() && data.size() >= size && data.size() < part_size) {
      job->buffer = std::move(data);
      return;
    }
    for (std::string_view rest = data; !rest.empty();) {
      if (job->buffer.empty())
        job->buffer.reserve(std::min(part_size, size - std::min(size, job->parts * part_size)));
      const std::string_view some = rest.substr(0, part_size - job->buffer.size());
      job->buffer += some;
      rest.remove_prefix(some.size());
      if (job->buffer.size() == part_size) cut_part(job);
    }
  }

  void cut_part(const JobPtr& job) {
    if (job->buffer.empty()) return;
    const std::lock_guard lock(mutex_);
    job->is_in_parts = true;
    send({job, Errand::To::send_part, std::exchange(job->buffer, {}), ++job->parts});
  }

  void send(Errand errand) {
    ++under_way_;
    ++errand.job->errands;
    errands_.push(std::move(errand));
  }

  /// True once for each job: when it has ended or failed, and has no errand under way.
  static bool claim_closing(Job& job) {
    return (job.then != Piece::Then::more || !job.status) && job.errands == 0 &&
           !std::exchange(job.is_closing, true);
  }

  Status run_errand(Errand errand, const Cancel& cancel) {
    Job& job = *errand.job;
    Status status = errand.closes() ? close(errand, cancel) : advance(errand, cancel);
    const std::size_t size = std::exchange(errand.data, {}).size();
    const std::lock_guard lock(mutex_);
    held_ -= size + (errand.closes() ? kFileWeight : 0);
    --job.errands;
    if (status && claim_closing(job)) send({errand.job, Errand::To::publish_parts});
    --under_way_;
    changed_.notify_one();
    return status;
  }

  Status advance(const Errand& errand, const Cancel& cancel) {
    Job& job = *errand.job;
    if (const std::lock_guard lock(mutex_); !job.status) return {};
    const Status done = errand.to == Errand::To::begin
                            ? job.upload.begin(cancel)
                            : job.upload.send_part(errand.number, errand.data, cancel);
    STAGE_TRY(http::run_failure_in(done));
    if (const std::lock_guard lock(mutex_); !done) job.status = done;
    return {};
  }

  Status close(const Errand& errand, const Cancel& cancel) {
    Job& job = *errand.job;
    std::unique_lock lock(mutex_);
    const bool is_discarded = job.then == Piece::Then::discard;
    const Status sent = is_discarded ? cancelled_error() : job.status;
    lock.unlock();
    const auto file = !sent ? sent.error()
                      : errand.to == Errand::To::publish_at_once
                          ? job.upload.publish_at_once(errand.data, cancel)
                          : job.upload.publish_parts(cancel);
    if (!is_discarded) STAGE_TRY(http::run_failure_in(file));
    // What the server only failed to take may go through another time.
    if (!file) job.upload.abandon(/*keep_progress=*/file.is(ErrorKind::failed));
    sink_.on_done(job.id, file ? Result<Outcome>({*file}) : file.error());
    lock.lock();
    open_.erase(errand.job);
    return {};
  }

  Store& store_;
  WriteSink& sink_;
  Cancel stop_;
  Queue<Errand> errands_;
  /// Those whose last piece has not come.
  std::unordered_map<JobId, JobPtr> receiving_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Those that have not been answered.
  std::set<JobPtr> open_;
  std::uint64_t held_ = 0;
  std::uint64_t room_ = kMostBuffered;
  std::size_t under_way_ = 0;
};

}  // namespace

Status put_files(Store& store, Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) {
  Status status = Putter(store, sink, cancel).run(pieces);
  if (status) store.open_uploads.abort_forsaken(cancel);
  return status;
}

}  // namespace stage::s3
