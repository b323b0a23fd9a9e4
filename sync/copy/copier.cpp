#include "sync/copy/copier.hpp"

#include <future>
#include <unordered_map>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "sync/copy/copy_check.hpp"
#include "sync/copy/delta_encoder.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage {
namespace {

constexpr std::size_t kQueuedRequests = 2048;
constexpr std::size_t kQueuedBytes = 4 * kMiB;
constexpr std::size_t kPieceOverhead = 512;
/// One file may be too large while the rest fit. This many in a row mean that nothing does.
constexpr int kFailuresMeaningFull = 8;

struct Copy {
  CopyJob job;
  std::uint64_t resume_at = 0;
  std::shared_ptr<Checksum> checksum_so_far;

  // The reader's side.
  std::unique_ptr<WriteTarget> unsent_target;
  Piece last;  ///< Held back, to leave together with the word to publish.
  std::optional<DeltaEncoder> encoder;
  std::optional<Sha256> sha256;  ///< To hold against the host's, of what it copies.
  std::optional<Checksum> sum;
  std::uint64_t spared = 0;
  std::uint64_t unfetched = 0;  ///< Of the data to come, and so free of the rate limit.
  std::uint64_t offset = 0;

  std::mutex mutex;
  std::optional<ContentHasher> hasher;
  Glimpse glimpse{0};
  std::optional<Appearance> appearance;  ///< As a summary gave it.
  Content content;
  std::string temporary;
  bool resumable = false;
  bool reported = false;
  int open_ends = 1;
};

class Copier final : public ReadSink, public WriteSink {
public:
  Copier(const Endpoints& ends, CopyClient& client) : ends_(ends), client_(client) {}

  Status run(std::size_t count) {
    auto writing = std::async(std::launch::async, [this] {
      Status status = ends_.destination.put(pieces_, *this, ends_.cancel);
      if (!status) stop_reading_.request();
      pieces_.close();
      return status;
    });
    auto feeding = std::async(std::launch::async, [this, count] { feed(count); });
    const Status reading = ends_.source.get(requests_, *this, stop_reading_);
    stop_reading_.request();
    requests_.close();
    pieces_.close();
    feeding.get();
    Status status = first_cause(writing.get(), reading);
    if (!status && (!full_ || !status.is(ErrorKind::cancelled) || ends_.cancel.requested()))
      return status;
    STAGE_TRY(remove_own_files(ends_.destination, orphans_, ends_.cancel));
    if (!full_) return {};
    return why_full_.within("the destination seems to be out of space or quota");
  }

  void on_open(JobId id, const Entry& opened, std::uint64_t offset) override {
    const auto copy = find(id);
    const CopyJob& job = copy->job;
    if (offset == 0) forgo_resuming(id, *copy);
    ends_.observer.on_resumed(offset);
    const bool trusted =
        opened.unsettled_ms == 0 || (opened.stamp == job.seen.stamp && !job.captured);
    const bool large = opened.stamp.size >= kResumableSize;

    const std::lock_guard lock(copy->mutex);
    if (offset == 0) {
      copy->hasher.emplace(job.mark);
      copy->glimpse = Glimpse(opened.stamp.size);
      if (job.delta_base && !job.delta_base->whole) copy->sha256.emplace();
      if (job.algorithm) copy->sum.emplace(*job.algorithm);
    }
    copy->offset = offset;
    copy->content = {opened, trusted};
    copy->resumable = large && trusted;
    copy->temporary = offset == 0 ? temporary_beside(job.to, job.writer) : progress_of(job);
    copy->unsent_target = std::make_unique<WriteTarget>(
        WriteTarget{job.to, copy->temporary, opened.stamp.size, offset, job.mode,
                    job.mtime.value_or(opened.stamp.mtime), job.replaces, job.durable || large,
                    copy->resumable});
    copy->unsent_target->checksum_so_far = copy->checksum_so_far;
    if (job.delta_base) copy->unsent_target->base = job.delta_base->base;
    // Where we cannot see holes, any long run of zeros may be one.
    const bool holes = destination_.holes &&
                       (source_.shows_inodes ? opened.sparse : opened.stamp.size >= kWorthCopying);
    if (holes || job.delta_base)
      copy->encoder.emplace(job.delta_base ? job.delta_base->blocks : std::vector<Digest>(), holes);
  }

  void on_unfetched(JobId id, std::uint64_t bytes) override {
    const auto copy = find(id);
    copy->spared += bytes;
    copy->unfetched += bytes;
    const std::lock_guard lock(mutex_);
    unfetched_to_write_ += bytes;
  }

  bool on_data(JobId id, std::string data) override {
    const auto copy = find(id);
    const std::uint64_t free = std::min<std::uint64_t>(copy->unfetched, data.size());
    copy->unfetched -= free;
    if (!copy->encoder || !source_.local) ends_.throttle.admit(data.size() - free, stop_reading_);
    {
      const std::lock_guard lock(copy->mutex);
      if (copy->reported) return false;
      if (copy->hasher) copy->hasher->add(data);
    }
    if (copy->sha256) copy->sha256->add(data);
    if (copy->sum) copy->sum->add(data);
    copy->glimpse.add(data);
    copy->offset += data.size();
    const bool is_last = copy->offset >= copy->content.opened.stamp.size;
    if (copy->encoder) return send_delta(id, *copy, std::move(data), is_last);
    if (!is_last) return send(id, *copy, {.data = std::move(data)}, Piece::Then::more);
    copy->last.data = std::move(data);
    return true;
  }

  void on_summary(JobId id, const Summary& file) override {
    const auto copy = find(id);
    const CopyJob& job = copy->job;
    const std::uint64_t size = file.opened.stamp.size;
    const std::uint64_t start =
        job.resume && file.opened.stamp == job.seen.stamp ? job.resume->first.length : 0;
    on_open(id, file.opened, start);
    {
      const std::lock_guard lock(copy->mutex);
      copy->hasher.reset();
    }
    copy->sum.reset();
    copy->appearance = {file.wholeness, file.is_database};
    copy->content.digest = file.digest;
    copy->content.blocks = file.blocks;
    copy->content.digest_at_mark = file.at_mark;
    copy->content.sum = file.sum;
    copy->spared = size - start;
    for (std::uint64_t at = start; at < size; at += kBlockSize) {
      Piece piece{.borrowed = {{job.from, at, std::min(kBlockSize, size - at),
                                file.blocks.empty() ? file.digest : file.blocks[at / kBlockSize]}}};
      if (size - at <= kBlockSize)
        copy->last = std::move(piece);
      else if (!send(id, *copy, std::move(piece), Piece::Then::more))
        return;
    }
  }

  void on_end(JobId id, Status outcome) override {
    const auto copy = find(id);
    // A run that is stopping says no more, and the destination keeps what is safe.
    if (outcome.is(ErrorKind::cancelled) && stop_reading_.requested()) return;
    // Thousands of files wait for the destination at a time, and need not keep their glimpses.
    const Appearance glimpsed = std::exchange(copy->glimpse, Glimpse(0)).appearance();
    const auto [wholeness, is_database] = copy->appearance.value_or(glimpsed);
    if (outcome && is_database && copy->content.opened.stamp != copy->job.seen.stamp)
      outcome = changed_while_read();
    if (outcome) {
      copy->content.wholeness = wholeness;
      if (copy->hasher) {
        copy->content.digest = copy->hasher->digest();
        copy->content.blocks = copy->hasher->blocks();
        copy->content.digest_at_mark = copy->hasher->digest_at_mark();
      }
      if (copy->sum) copy->content.sum = copy->sum->finish_hex();
      outcome = client_.before_publishing(id, copy->content);
    }
    if (outcome) {
      send(id, *copy, std::move(copy->last), Piece::Then::publish);
    } else {
      const bool begun = !copy->temporary.empty() && !copy->unsent_target;
      if (!begun && !outcome.is(ErrorKind::denied)) forgo_resuming(id, *copy);
      if (claim_report(*copy)) client_.on_read_failed(id, outcome.error());
      if (begun) send(id, *copy, {}, Piece::Then::discard);
    }
    close_end(id, *copy);
  }

  [[nodiscard]] std::uint64_t read_ahead() const override { return ends_.throttle.read_ahead(); }

  void on_written(std::uint64_t bytes) override {
    std::unique_lock lock(mutex_);
    const std::uint64_t spared = std::min(unfetched_to_write_, bytes);
    unfetched_to_write_ -= spared;
    lock.unlock();
    ends_.observer.on_bytes(bytes - spared);
  }

  void on_safe(JobId id, std::uint64_t length) override {
    const auto copy = find(id);
    if (length == 0) return client_.on_partial(id, std::nullopt);
    std::unique_lock lock(copy->mutex);
    Partial partial{std::string(name_of(copy->temporary)), copy->content.opened.stamp, length};
    if (copy->hasher) partial.digest = copy->hasher->digest_of_start(length);
    lock.unlock();
    client_.on_partial(id, partial);
  }

  std::vector<bool> check_copies(const std::vector<JobId>& ids) override {
    std::vector<CopyToCheck> copies;
    for (const JobId id : ids) {
      const auto copy = find(id);
      copies.push_back({copy->temporary,
                        copy->content.digest,
                        copy->sha256 ? copy->sha256->finish_hex() : "",
                        {copy->job.from, copy->content.opened, copy->job.follow_links}});
    }
    auto are_right = stage::check_copies(ends_, std::move(copies));
    return are_right ? std::move(*are_right) : std::vector<bool>(ids.size());
  }

  void on_done(JobId id, Result<Outcome> outcome) override {
    const auto copy = find(id);
    if (outcome) {
      failures_for_space_ = 0;
      if (copy->resumable) client_.on_partial(id, std::nullopt);
      if (copy->spared > 0) ends_.observer.on_spared(copy->spared);
      client_.on_published(id, copy->content, *outcome);
    } else if (claim_report(*copy) && !outcome.is(ErrorKind::cancelled)) {
      client_.on_write_failed(id, outcome.error());
      if (outcome.is(ErrorKind::no_space) && ++failures_for_space_ >= kFailuresMeaningFull) {
        if (!full_.exchange(true)) why_full_ = outcome.error();
        stop_reading_.request();
      }
    }
    close_end(id, *copy);
  }

private:
  void feed(std::size_t count) {
    for (JobId id = 0; id < count && !stop_reading_.requested(); ++id) {
      auto copy = std::make_shared<Copy>();
      copy->job = client_.job(id);
      if (copy->job.captured) copy->job.seen = copy->job.captured->entry;
      const bool stays = stays_there_ && !copy->job.is_second_try && !copy->job.delta_base;
      if (copy->job.resume && !copy->job.captured && !stays && take_up_progress(*copy))
        copy->resume_at = copy->job.resume->first.length;
      ReadRequest request{id, copy->job.from, copy->job.seen, copy->resume_at,
                          copy->job.follow_links};
      if (destination_.local) request.similar = copy->job.similar;
      if (stays) request.summary = {copy->job.mark, copy->job.algorithm};
      {
        const std::lock_guard lock(mutex_);
        copies_.emplace(id, copy);
      }
      if (copy->job.captured) {
        replay(id, *copy->job.captured);
      } else if (copy->job.delta_base && copy->job.delta_base->whole) {
        copy_there(id, *copy);
      } else if (stop_reading_.requested() || !requests_.push(std::move(request))) {
        break;
      }
    }
    requests_.close();
  }

  void replay(JobId id, const Captured& file) {
    on_open(id, file.entry, 0);
    for (std::string& piece : file.pieces.read()) {
      if (stop_reading_.requested() || !on_data(id, std::move(piece)))
        return on_end(id, cancelled_error());
    }
    on_end(id, {});
  }

  /// The destination copies it from a file that has the same content.
  void copy_there(JobId id, Copy& copy) {
    on_open(id, copy.job.seen, 0);
    copy.resumable = copy.unsent_target->resumable = false;
    copy.hasher.reset();
    copy.sum.reset();
    copy.content.digest = copy.job.delta_base->whole;
    copy.content.blocks = copy.job.delta_base->blocks;
    std::uint64_t left = copy.spared = copy.job.seen.stamp.size;
    for (; left > kBlockSize; left -= kBlockSize)
      send(id, copy, {.kept = kBlockSize}, Piece::Then::more);
    copy.last.kept = left;
    on_end(id, {});
  }

  bool send_delta(JobId id, Copy& copy, std::string data, bool is_last) {
    std::vector<Piece> pieces =
        copy.encoder->add(std::move(data), copy.hasher ? &*copy.hasher : nullptr, is_last);
    for (Piece& piece : pieces) {
      if (source_.local) ends_.throttle.admit(piece.data.size(), stop_reading_);
      // Zeros that were downloaded were not spared.
      if (source_.local)
        copy.spared += piece.hole + piece.kept;
      else
        ends_.observer.on_bytes(piece.hole);
      if (is_last && &piece == &pieces.back())
        copy.last = std::move(piece);
      else if (!send(id, copy, std::move(piece), Piece::Then::more))
        return false;
    }
    return true;
  }

  static std::string progress_of(const CopyJob& job) {
    return resumed_path(job.to, job.resume->first);
  }

  /// Hashes the part already sent, from whichever side has it on this machine.
  bool take_up_progress(Copy& copy) {
    const auto& [partial, temporary] = *copy.job.resume;
    const bool from_destination = ends_.destination.capabilities().local;
    copy.checksum_so_far = ends_.destination.start_checksum();
    if (!from_destination && !copy.checksum_so_far && !ends_.source.capabilities().local &&
        !copy.job.needs_digest && !copy.job.algorithm)
      return true;
    if (copy.job.algorithm) copy.sum.emplace(*copy.job.algorithm);
    ContentHasher& hasher = copy.hasher.emplace(copy.job.mark);
    copy.glimpse = Glimpse(copy.job.seen.stamp.size);
    const auto take = [&, length = partial.length](std::string_view data) {
      data = data.substr(0, length - hasher.length());
      hasher.add(data);
      copy.glimpse.add(data);
      if (copy.sum) copy.sum->add(data);
      if (copy.checksum_so_far) copy.checksum_so_far->add(data);
      return hasher.length() < length;
    };
    (void)(from_destination
               ? read_through(ends_.destination, {0, progress_of(copy.job), temporary}, take,
                              stop_reading_)
               : read_through(ends_.source,
                              {0, copy.job.from, copy.job.seen, 0, copy.job.follow_links}, take,
                              stop_reading_));
    return hasher.length() == partial.length &&
           hasher.digest() == partial.digest.value_or(hasher.digest());
  }

  void forgo_resuming(JobId id, Copy& copy) {
    if (!copy.job.resume) return;
    client_.on_partial(id, std::nullopt);
    const std::lock_guard lock(mutex_);
    orphans_.push_back(progress_of(copy.job));
    copy.job.resume.reset();
  }

  bool send(JobId id, Copy& copy, Piece piece, Piece::Then then) {
    if (copy.unsent_target) {
      const std::lock_guard lock(copy.mutex);
      ++copy.open_ends;
    }
    const std::size_t weight = piece.data.size() + kPieceOverhead;
    piece.job = id;
    piece.target = std::move(copy.unsent_target);
    piece.then = then;
    piece.digest = copy.content.digest;
    return pieces_.push(std::move(piece), weight);
  }

  static bool claim_report(Copy& copy) {
    const std::lock_guard lock(copy.mutex);
    return !std::exchange(copy.reported, true);
  }

  std::shared_ptr<Copy> find(JobId id) {
    const std::lock_guard lock(mutex_);
    return copies_.at(id);
  }

  /// A copy is forgotten when both the reader and the writer are done with it.
  void close_end(JobId id, Copy& copy) {
    if (const std::lock_guard lock(copy.mutex); --copy.open_ends > 0) return;
    const std::lock_guard lock(mutex_);
    copies_.erase(id);
  }

  const Endpoints& ends_;
  CopyClient& client_;
  const Capabilities source_ = ends_.source.capabilities();
  const Capabilities destination_ = ends_.destination.capabilities();
  const bool stays_there_ = stays_there(ends_);
  Cancel stop_reading_{&ends_.cancel};
  Queue<ReadRequest> requests_{kQueuedRequests};
  Queue<Piece> pieces_{kQueuedBytes};
  std::uint64_t unfetched_to_write_ = 0;
  std::atomic<int> failures_for_space_ = 0;
  std::atomic<bool> full_ = false;
  Error why_full_;
  std::mutex mutex_;
  std::unordered_map<JobId, std::shared_ptr<Copy>> copies_;
  std::vector<std::string> orphans_;
};

}  // namespace

std::string resumed_path(std::string_view path, const Partial& partial) {
  return join_path(parent_of(path), partial.temporary);
}

bool stays_there(const Endpoints& ends) {
  return &ends.source.beneath() == &ends.destination.beneath() &&
         ends.destination.capabilities().borrows;
}

bool sends_changes_only(const Endpoints& ends) {
  const Capabilities there = ends.destination.capabilities();
  return ends.source.capabilities().shows_inodes && there.copies_parts && !there.local;
}

Status copy_files(const Endpoints& ends, CopyClient& client, std::size_t count) {
  return count == 0 ? Status{} : Copier(ends, client).run(count);
}

}  // namespace stage
