#include "transports/s3/get.hpp"

#include "transports/http/ranges.hpp"
#include "transports/http/workers.hpp"

namespace stage::s3 {
namespace {

constexpr http::RangeReader::Limits kRanges{
    .range_size = 8 * kMiB, .ranges_of_a_file = 8, .read_ahead = 64 * kMiB};
/// What is asked for first, of a file whose size is not known.
constexpr std::uint64_t kFirstGuess = 256 * kKiB;
/// More would not be faster, and whoever takes them may hold a buffer for each.
constexpr std::size_t kMostLargeFiles = 4;

/// One file on its way to the sink. Each range comes with the object's ETag, which shows that they
/// are all of one version.
class Download {
public:
  Download(Objects& objects, http::RangeReader& ranges, ReadSink& sink, const ReadRequest& request,
           Key key)
      : objects_(objects), ranges_(ranges), sink_(sink), request_(request), key_(std::move(key)) {}

  Status run(const Cancel& cancel) {
    const Stamp& seen = request_.seen.stamp;
    start_ = request_.resume_at;
    if (request_.length) return read_up_to(start_ + *request_.length, cancel);
    if (seen.token != 0 && seen.size > start_) {
      expected_ = seen;
      Status outcome = read_up_to(seen.size, cancel);
      if (is_open_ || !outcome.is(ErrorKind::changed)) return outcome;
    }
    STAGE_ASSIGN(auto first, objects_.read(key_, 0, kFirstGuess, cancel));
    const Object& object = object_.emplace(std::move(first.first));
    expected_ = object.entry.stamp;
    start_ = object.holds(seen) ? std::min(start_, seen.size) : 0;
    if (first.second.size() == expected_->size) return take(first.second.substr(start_));
    return read_up_to(expected_->size, cancel);
  }

private:
  Status read_up_to(std::uint64_t end, const Cancel& cancel) {
    const auto fetch_range = [this](std::uint64_t offset, std::uint64_t size, const Cancel& stop) {
      return fetch(offset, size, stop);
    };
    if (end > start_)
      return ranges_.read(
          start_, end, fetch_range, [this](std::string data) { return take(std::move(data)); },
          cancel);
    STAGE_TRY(fetch(start_, 0, cancel));
    return take("");
  }

  Result<std::string> fetch(std::uint64_t offset, std::uint64_t size, const Cancel& cancel) {
    STAGE_ASSIGN(auto range, objects_.read(key_, offset, size, cancel));
    const std::lock_guard lock(mutex_);
    if (!expected_) expected_ = range.first.entry.stamp;
    if (!range.first.holds(*expected_) || range.second.size() != size) return changed_while_read();
    if (!object_) object_ = std::move(range.first);
    return std::move(range.second);
  }

  Status open(const Object& object) {
    if (object.entry.kind != Kind::file) return no_longer_a_file();
    Entry opened = object.entry;
    // A listing may have shown it with another time.
    if (object.holds(request_.seen.stamp)) opened.stamp = request_.seen.stamp;
    if (start_ == 0 && !request_.length && !object.md5.empty()) md5_.emplace();
    is_open_ = true;
    sink_.on_open(request_.job, opened, start_);
    return {};
  }

  Status take(std::string data) {
    const Object& object = object_.value();
    if (!is_open_) STAGE_TRY(open(object));
    taken_ += data.size();
    if (md5_) md5_->add(data);
    if (md5_ && taken_ == object.entry.stamp.size && md5_->finish_hex() != object.md5)
      return Error{ErrorKind::damaged, "it does not have the MD5 that the store gives for it"};
    return ranges_.hand_over(request_.job, std::move(data));
  }

  Objects& objects_;
  http::RangeReader& ranges_;
  ReadSink& sink_;
  const ReadRequest& request_;
  const Key key_;
  std::mutex mutex_;
  std::optional<Stamp> expected_;
  /// Set by the first range to arrive, and not changed while others are on their way.
  std::optional<Object> object_;
  std::optional<Md5> md5_;
  std::uint64_t start_ = 0;
  std::uint64_t taken_ = 0;
  bool is_open_ = false;
};

}  // namespace

Status get_files(Store& store, Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  http::RangeReader ranges(sink, kRanges);
  http::Room large_files(kMostLargeFiles);
  const auto get = [&](const ReadRequest& request, const Cancel& stop) -> Status {
    STAGE_ASSIGN(Key key, Key::of(request.path));
    const bool is_large = request.length.value_or(request.seen.stamp.size) > kRanges.range_size;
    if (is_large && !large_files.take(1, /*wait=*/true, stop)) return cancelled_error();
    Status outcome = Download(store.objects, ranges, sink, request, std::move(key)).run(stop);
    if (is_large) large_files.give_back(1);
    return outcome;
  };
  const auto serve = [&](const ReadRequest& request, const Cancel& stop) {
    return ranges.finish(request.job, get(request, stop), stop);
  };
  return http::for_each_in<ReadRequest>(files, cancel, serve, kWorkers);
}

}  // namespace stage::s3
