#include "transports/drive/get.hpp"

#include <deque>
#include <future>

#include "transports/http/workers.hpp"

namespace stage::drive {
namespace {

constexpr std::uint64_t kRangeSize = 8 * kMiB;
constexpr std::uint64_t kSmallestRange = 64 * kKiB;
constexpr std::uint64_t kMostReadAhead = 64 * kMiB;
constexpr std::size_t kMostRangesOfAFile = 4;
constexpr std::size_t kPieceSize = 256 * kKiB;

/// Bounds the bytes that one call's downloads hold.
class Room {
public:
  explicit Room(std::uint64_t size) : free_(size) {}

  /// Only a download that holds no bytes may wait, or they could deadlock.
  bool take(std::uint64_t size, bool wait, const Cancel& cancel) {
    std::unique_lock lock(mutex_);
    while (free_ < size && wait && !cancel.requested()) freed_.wait_for(lock, kCancelPoll);
    if (free_ < size) return false;
    free_ -= size;
    return true;
  }

  void give_back(std::uint64_t size) {
    const std::lock_guard lock(mutex_);
    free_ += size;
    freed_.notify_all();
  }

private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::uint64_t free_;
};

class Getter {
public:
  Getter(Drive& drive, ReadSink& sink)
      : drive_(drive),
        sink_(sink),
        window_(std::clamp(sink.read_ahead(), kSmallestRange, kMostReadAhead)),
        room_(window_) {}

  Status get(const ReadRequest& request, const Cancel& cancel) {
    STAGE_ASSIGN(Node file, drive_.folders.find(request.path, cancel));
    const bool as_listed =
        request.length || (request.resume_at == 0 && request.seen.stamp == file.entry.stamp);
    if (as_listed) {
      bool opened = false;
      Status outcome = read(request, file, opened, cancel);
      if (opened || !outcome.is(ErrorKind::changed) || request.length) return outcome;
    }
    STAGE_ASSIGN(file, drive_.folders.refresh(request.path, file, cancel));
    bool opened = false;
    return read(request, file, opened, cancel);
  }

private:
  using Take = std::function<Status(std::string)>;

  // The file may change between ranges, so only the checksum shows that they are of one version.
  Status read(const ReadRequest& request, const Node& file, bool& opened, const Cancel& cancel) {
    if (file.of_a_later_version) return written_by_a_later_stage();
    if (file.entry.kind != Kind::file) return no_longer_a_file();
    const std::uint64_t start =
        request.length || request.seen.stamp == file.entry.stamp ? request.resume_at : 0;
    const std::uint64_t end = request.length ? start + *request.length : file.entry.stamp.size;
    const bool is_whole = start == 0 && !request.length;
    Md5 sum;
    std::uint64_t position = start;
    const Take take = [&](std::string data) -> Status {
      position += data.size();
      if (is_whole) sum.add(data);
      if (is_whole && position == end && sum.finish_hex() != file.md5) return changed_while_read();
      if (!std::exchange(opened, true)) sink_.on_open(request.job, file.entry, start);
      return hand_over(request.job, std::move(data));
    };
    STAGE_TRY(start >= end ? take("") : read_ranges(file.id, start, end, take, cancel));
    if (is_whole || request.length) return {};
    STAGE_ASSIGN(const Node now, drive_.folders.refresh(request.path, file, cancel));
    return now.md5 == file.md5 ? Status{} : changed_while_read();
  }

  Status hand_over(JobId job, std::string data) {
    for (std::size_t at = 0; at < data.size(); at += kPieceSize) {
      if (!sink_.on_data(job, data.size() <= kPieceSize ? std::exchange(data, {})
                                                        : data.substr(at, kPieceSize)))
        return cancelled_error();
    }
    return {};
  }

  /// Several at a time, and taken in order.
  Status read_ranges(const std::string& id, std::uint64_t next, std::uint64_t end, const Take& take,
                     const Cancel& cancel) {
    Cancel stop(&cancel);
    std::deque<std::pair<std::uint64_t, std::future<Result<std::string>>>> ranges;
    Status status;
    while (!ranges.empty() || (status && next < end)) {
      const std::uint64_t size = std::min({kRangeSize, window_, end - next});
      if (status && size > 0 && ranges.size() < kMostRangesOfAFile &&
          room_.take(size, ranges.empty(), stop)) {
        const bool is_alone = ranges.empty() && next + size == end;
        ranges.emplace_back(
            size, std::async(is_alone ? std::launch::deferred : std::launch::async,
                             [&, next, size] { return drive_.items.read(id, next, size, stop); }));
        next += size;
        continue;
      }
      if (ranges.empty()) return cancelled_error();
      auto data = ranges.front().second.get();
      if (status) status = data ? take(std::move(*data)) : data.error();
      if (!status) stop.request();
      room_.give_back(ranges.front().first);
      ranges.pop_front();
    }
    return status;
  }

  Drive& drive_;
  ReadSink& sink_;
  const std::uint64_t window_;
  Room room_;
};

}  // namespace

Status get_files(Drive& drive, Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  Getter getter(drive, sink);
  return http::for_each_in<ReadRequest>(
      files, cancel, [&](const ReadRequest& request, const Cancel& stop) -> Status {
        Status outcome = getter.get(request, stop);
        const bool dropped_by_sink = outcome.is(ErrorKind::cancelled) && !stop.requested();
        if (!dropped_by_sink) STAGE_TRY(http::run_failure_in(outcome));
        // So that a second try starts from what is there now.
        if (const auto file = outcome.is(ErrorKind::changed)
                                  ? drive.folders.find(request.path, stop)
                                  : not_on_drive())
          (void)drive.folders.refresh(request.path, *file, stop);
        sink.on_end(request.job, std::move(outcome));
        return {};
      });
}

}  // namespace stage::drive
