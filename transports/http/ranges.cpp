#include "transports/http/ranges.hpp"

#include <future>

#include "transports/http/workers.hpp"

namespace stage::http {
namespace {

constexpr std::uint64_t kSmallestRange = 64 * kKiB;
constexpr std::size_t kPieceSize = 256 * kKiB;

}  // namespace

RangeReader::RangeReader(ReadSink& sink, Limits limits)
    : sink_(sink),
      limits_(limits),
      window_(std::clamp(sink.read_ahead(), kSmallestRange, limits.read_ahead)),
      room_(window_) {}

Status RangeReader::read(std::uint64_t next, std::uint64_t end, const Fetch& fetch,
                         const Take& take, const Cancel& cancel) {
  Cancel stop(&cancel);
  std::deque<std::pair<std::uint64_t, std::future<Result<std::string>>>> ranges;
  Status status;
  // Ranges that begin together would also end together, and leave the link idle. So they grow.
  const std::uint64_t growth = limits_.range_size / limits_.ranges_of_a_file;
  std::uint64_t longest = end - next > limits_.range_size ? growth : limits_.range_size;
  while (!ranges.empty() || (status && next < end)) {
    const std::uint64_t size = std::min({longest, window_, end - next});
    // Only a download that holds no bytes may wait, or they could deadlock.
    if (status && size > 0 && ranges.size() < limits_.ranges_of_a_file &&
        room_.take(size, ranges.empty(), stop)) {
      const bool is_alone = ranges.empty() && next + size == end;
      ranges.emplace_back(size, std::async(is_alone ? std::launch::deferred : std::launch::async,
                                           [&, next, size] { return fetch(next, size, stop); }));
      next += size;
      longest = std::min(longest + growth, limits_.range_size);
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

Status RangeReader::hand_over(JobId job, std::string data) {
  for (std::size_t at = 0; at < data.size(); at += kPieceSize) {
    if (!sink_.on_data(
            job, data.size() <= kPieceSize ? std::exchange(data, {}) : data.substr(at, kPieceSize)))
      return cancelled_error();
  }
  return {};
}

Status RangeReader::finish(JobId job, Status outcome, const Cancel& cancel) {
  const bool dropped_by_sink = outcome.is(ErrorKind::cancelled) && !cancel.requested();
  if (!dropped_by_sink) STAGE_TRY(run_failure_in(outcome));
  sink_.on_end(job, std::move(outcome));
  return {};
}

}  // namespace stage::http
