#include "sync/vault/pack_reading.hpp"

#include <deque>

namespace stage::backup {
namespace {

/// The most of the tar for one request, and so the most that waits in memory.
constexpr std::uint64_t kLongestSpan = 32 * kMiB;

/// Frames of one part that are fetched together.
struct Span {
  std::size_t part = 0;
  std::uint64_t part_offset = 0;  ///< In the tar.
  std::size_t next_frame = 0;
  std::size_t end_frame = 0;
  std::optional<age::Decryptor> decryptor;
  /// What has come, from `offset` in the part's file.
  std::string fetched;
  std::uint64_t offset = 0;
  std::optional<Status> outcome;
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
    spans_[span - spans_done_].fetched += data;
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

  /// What the part's file has of these frames. With the first comes the header, to be compared.
  [[nodiscard]] age::Range stored_range(const Span& span, std::size_t first,
                                        std::size_t end) const {
    const PackPart& part = part_of(span);
    const age::Range frames{part.start_of_frame(first),
                            part.start_of_frame(end) - part.start_of_frame(first)};
    if (!span.decryptor) return frames;
    const age::Range chunks = *span.decryptor->stored_range(frames);
    return chunks.offset == part.start.size() ? age::Range{0, chunks.offset + chunks.length}
                                              : chunks;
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
    requested_to_ = span.part_offset + std::min(span.end_frame * part.frame_size, part.plain_size);
    if (pack_.key) {
      STAGE_ASSIGN(span.decryptor, age::Decryptor::open(part.start, part.stored_size(),
                                                        std::span(pack_.key.get(), 1)));
    }
    const auto [offset, length] = stored_range(span, span.next_frame, span.end_frame);
    span.offset = offset;
    spans_.push_back(std::move(span));
    return ReadRequest{.job = spans_done_ + spans_.size() - 1,
                       .path = pack_.path_of_part(spans_.back().part),
                       .resume_at = offset,
                       .length = length};
  }

  void request_next() {
    auto request = add_span();
    request ? router_.send_next(std::move(*request), shared_from_this()) : end(request.error());
  }

  /// So that the link does not rest between two spans.
  void read_ahead_if_due() {
    if (has_ended_ || spans_.size() > 1 || requested_to_ >= end_) return;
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
    std::uint64_t needed_from = span.offset;
    for (; !has_ended_ && span.next_frame < span.end_frame; ++span.next_frame) {
      const auto [offset, length] = stored_range(span, span.next_frame, span.next_frame + 1);
      needed_from = offset;
      if (offset + length > span.offset + span.fetched.size()) break;
      deliver(span, std::string_view(span.fetched).substr(offset - span.offset, length));
    }
    span.fetched.erase(0, needed_from - std::exchange(span.offset, needed_from));
  }

  /// Empty if it is damaged.
  [[nodiscard]] std::optional<std::string> open_frame(Span& span, std::string_view stored) const {
    const PackPart& part = part_of(span);
    if (!span.decryptor) return expanded(stored, part.frame_size);
    if (stored.starts_with(part.start)) stored.remove_prefix(part.start.size());
    const std::uint64_t start = part.start_of_frame(span.next_frame);
    const auto frame =
        span.decryptor->read({start, part.frame_ends[span.next_frame] - start}, stored);
    return frame ? expanded(*frame, part.frame_size) : std::nullopt;
  }

  void deliver(Span& span, std::string_view stored) {
    const PackPart& part = part_of(span);
    const std::uint64_t in_part = span.next_frame * part.frame_size;
    const std::uint64_t size = std::min<std::uint64_t>(part.frame_size, part.plain_size - in_part);
    const std::uint64_t skipped = delivered_to_ - (span.part_offset + in_part);
    const std::uint64_t wanted = std::min(size - skipped, end_ - delivered_to_);
    delivered_to_ += wanted;
    std::optional<std::string> plain = open_frame(span, stored);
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
