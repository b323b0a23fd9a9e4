#include "sync/vault/pack_reading.hpp"

#include <deque>

#include "age/chunk_reader.hpp"

namespace stage::backup {
namespace {

/// The most of the tar for one request.
constexpr std::uint64_t kLongestSpan = 32 * kMiB;
/// Requested while an earlier one is still coming, so they may have to wait in memory.
constexpr std::size_t kSpansAhead = 3;

/// Frames of one part that are fetched together.
struct Span {
  std::size_t part = 0;
  std::uint64_t part_offset = 0;  ///< In the tar.
  std::size_t next_frame = 0;
  std::size_t end_frame = 0;
  std::optional<age::ChunkReader> chunks;
  /// The frames that have come, from `offset` in the part, and those stretches that did not open.
  std::string frames;
  std::uint64_t offset = 0;
  std::vector<age::Range> lost;
  std::optional<Status> outcome;

  void add(std::string_view stored) {
    if (!chunks) return static_cast<void>(frames += stored);
    chunks->add(stored);
    while (const auto chunk = chunks->next()) {
      if (!chunk->plain) lost.push_back(chunk->range);
      chunk->plain ? frames.append(*chunk->plain) : frames.append(chunk->range.length, '\0');
    }
  }

  [[nodiscard]] bool has_lost(std::uint64_t begin, std::uint64_t end) const {
    return std::ranges::any_of(lost, [=](age::Range range) {
      return range.offset < end && begin < range.offset + range.length;
    });
  }
};

class PackReading final : public ReadSink, public std::enable_shared_from_this<PackReading> {
public:
  PackReading(CompressedPack pack, const ReadRequest& request, ReadSink& sink, ReadRouter& router)
      : pack_(std::move(pack)),
        job_(request.job),
        sink_(sink),
        router_(router),
        size_(pack_.shape->plain_size()),
        delivered_to_(request.length ? request.resume_at : 0),
        requested_to_(delivered_to_),
        end_(request.length ? request.resume_at + *request.length : size_) {}

  void start() {
    if (end_ > size_ || end_ < delivered_to_) return sink_.on_end(job_, changed_while_read());
    sink_.on_open(job_, {.stamp = {size_}}, delivered_to_);
    if (delivered_to_ == end_) return sink_.on_end(job_, {});
    auto request = add_span();
    request ? router_.send(std::move(*request), shared_from_this()) : end(request.error());
  }

  void on_open(JobId /*span*/, const Entry& /*opened*/, std::uint64_t /*offset*/) override {
    const std::lock_guard lock(mutex_);
    read_ahead_if_due();
  }

  bool on_data(JobId span, std::string data) override {
    const std::lock_guard lock(mutex_);
    if (has_ended_) return false;
    spans_[span - spans_done_].add(data);
    advance();
    return !has_ended_ || delivered_to_ == end_;
  }

  void on_end(JobId span, Status outcome) override {
    const std::lock_guard lock(mutex_);
    if (has_ended_) return;
    spans_[span - spans_done_].outcome = std::move(outcome);
    advance();
  }

private:
  [[nodiscard]] const PackPart& part_of(const Span& span) const {
    return pack_.shape->parts[span.part];
  }

  Result<ReadRequest> add_span() {
    Span span;
    while (span.part_offset + part_of(span).plain_size <= requested_to_)
      span.part_offset += pack_.shape->parts[span.part++].plain_size;
    const PackPart& part = part_of(span);
    const std::uint64_t from = requested_to_ - span.part_offset;
    std::uint64_t to = std::min(end_ - span.part_offset, part.plain_size);
    // A short rest is not worth a request of its own.
    if (to - from > kLongestSpan + kLongestSpan / 8) to = from + kLongestSpan;
    span.next_frame = from / part.frame_size;
    span.end_frame = (to - 1) / part.frame_size + 1;
    requested_to_ = span.part_offset +
                    std::min<std::uint64_t>(span.end_frame * part.frame_size, part.plain_size);
    span.offset = part.start_of_frame(span.next_frame);
    age::Range stored{span.offset, part.start_of_frame(span.end_frame) - span.offset};
    if (pack_.key) {
      STAGE_ASSIGN(span.chunks, age::ChunkReader::open(part.start, part.stored_size(),
                                                       std::span(pack_.key.get(), 1), stored));
      span.offset = span.chunks->position();
      stored = span.chunks->stored_range();
    }
    spans_.push_back(std::move(span));
    return ReadRequest{.job = spans_done_ + spans_.size() - 1,
                       .path = pack_.path_of_part(spans_.back().part),
                       .resume_at = stored.offset,
                       .length = stored.length};
  }

  void request_next() {
    auto request = add_span();
    request ? router_.send_next(std::move(*request), shared_from_this()) : end(request.error());
  }

  /// So that the link does not rest between two spans.
  void read_ahead_if_due() {
    if (has_ended_ || spans_.size() > kSpansAhead || requested_to_ >= end_) return;
    has_the_turn_ = has_the_turn_ || router_.take_turn_to_read_ahead(kLongestSpan);
    if (has_the_turn_) request_next();
  }

  void advance() {
    while (!has_ended_) {
      Span& span = spans_.front();
      deliver_frames(span);
      if (has_ended_ || !span.outcome) return;
      if (!*span.outcome || delivered_to_ == end_) return end(*span.outcome);
      if (span.next_frame < span.end_frame) return end(changed_while_read());
      spans_.pop_front();
      ++spans_done_;
      spans_.empty() ? request_next() : read_ahead_if_due();
    }
  }

  void deliver_frames(Span& span) {
    const PackPart& part = part_of(span);
    std::uint64_t used = 0;
    for (; !has_ended_ && span.next_frame < span.end_frame; ++span.next_frame) {
      const std::uint64_t begin = part.start_of_frame(span.next_frame);
      const std::uint64_t end = part.frame_ends[span.next_frame];
      if (end > span.offset + span.frames.size()) break;
      used = end - span.offset;
      const auto frame = std::string_view(span.frames).substr(begin - span.offset, end - begin);
      deliver(span, span.has_lost(begin, end) ? std::nullopt : expanded(frame, part.frame_size));
    }
    span.frames.erase(0, used);
    span.offset += used;
  }

  void deliver(const Span& span, std::optional<std::string> plain) {
    const PackPart& part = part_of(span);
    const std::uint64_t in_part = span.next_frame * part.frame_size;
    const std::uint64_t size = std::min<std::uint64_t>(part.frame_size, part.plain_size - in_part);
    const std::uint64_t skipped = delivered_to_ - (span.part_offset + in_part);
    const std::uint64_t wanted = std::min(size - skipped, end_ - delivered_to_);
    delivered_to_ += wanted;
    if (!plain || plain->size() != size) {
      if (!sink_.on_lost(job_, wanted)) end(Error{ErrorKind::damaged, "its pack is damaged"});
      return;
    }
    plain->erase(0, skipped).resize(wanted);
    if (!sink_.on_data(job_, std::move(*plain))) end(cancelled_error());
  }

  void end(Status outcome) {
    has_ended_ = true;
    if (has_the_turn_) router_.end_turn_to_read_ahead();
    sink_.on_end(job_, std::move(outcome));
  }

  const CompressedPack pack_;
  const JobId job_;
  ReadSink& sink_;
  ReadRouter& router_;
  const std::uint64_t size_;

  std::mutex mutex_;
  /// In the tar.
  std::uint64_t delivered_to_;
  std::uint64_t requested_to_;
  const std::uint64_t end_;
  std::deque<Span> spans_;
  std::size_t spans_done_ = 0;
  bool has_the_turn_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::string CompressedPack::path_of_part(std::size_t index) const {
  return stem +
         (index + 1 == shape->parts.size() ? form.tar_suffix() : form.part_suffix(index + 1));
}

void read_pack(CompressedPack pack, const ReadRequest& request, ReadSink& sink,
               ReadRouter& router) {
  std::make_shared<PackReading>(std::move(pack), request, sink, router)->start();
}

}  // namespace stage::backup
