#include "sync/packs/archive_reading.hpp"

#include <algorithm>
#include <future>
#include <thread>
#include <unordered_map>
#include <variant>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/packs/shape.hpp"

namespace stage::backup {
namespace {

constexpr std::size_t kBatchSize = 4096;
constexpr std::size_t kQueuedReads = 32;
/// Each takes memory until it is read, and one read may be for a whole batch of tiny ones.
constexpr std::size_t kMostFilesAskedFor = 6 * kBatchSize;
/// Neighbours in a pack share one ranged read, if no more than this lies unused between them.
constexpr std::uint64_t kLargestGap = 32 * kKiB;
constexpr std::uint64_t kLongestSharedRead = 2 * kMiB;
/// In a compressed pack, each read takes whole frames, and so some that others take too.
constexpr std::uint64_t kLongestReadOfFrames = 16 * kMiB;

struct Part {
  JobId job;
  ArchivedItem* archived;
  Location location;
  std::uint64_t skipped;  ///< Of its start, when resuming.

  [[nodiscard]] std::uint64_t begin() const { return location.offset + skipped; }
  [[nodiscard]] std::uint64_t end() const { return location.offset + archived->item.stamp.size; }
};

struct RangedRead {
  std::vector<Part> parts;
  std::size_t current = 0;
  std::uint64_t position = 0;
  std::optional<Hasher> hasher;
  bool dropped = false;   ///< The current part, by its reader.
  bool is_holed = false;  ///< Some of the current part was lost.
};

class ArchiveReader final : public ReadSink {
public:
  ArchiveReader(const StoredItems& stored, ReadSink& sink) : stored_(stored), sink_(sink) {}

  Status run(Queue<ReadRequest>& files, const Cancel& cancel) {
    Cancel stop(&cancel);
    auto feeding = std::async(std::launch::async, [&] {
      while (auto first = files.pop(stop)) feed(std::move(*first), files);
      requests_.close();
    });
    Status status = stored_.place.get(requests_, *this, cancel);
    stop.request();
    requests_.close();
    unanswered_.close();
    return status;
  }

  void on_open(JobId /*job*/, const Entry& /*opened*/, std::uint64_t /*offset*/) override {}

  bool on_data(JobId job, std::string data) override {
    const std::uint64_t size = data.size();
    return take(find(job), size, std::move(data));
  }

  bool on_lost(JobId job, std::uint64_t bytes) override {
    take(find(job), bytes, std::nullopt);
    return find(job).current < find(job).parts.size() - (find(job).is_holed ? 1 : 0);
  }

  bool take(RangedRead& read, std::uint64_t size, std::optional<std::string> data) {
    const std::uint64_t start = std::exchange(read.position, read.position + size);
    while (read.current < read.parts.size() && read.parts[read.current].begin() < read.position) {
      const Part& part = read.parts[read.current];
      const std::uint64_t from = std::max(start, part.begin());
      const std::uint64_t to = std::min(read.position, part.end());
      if (from == part.begin()) {
        read.hasher.emplace();
        sink_.on_open(part.job, Archive::entry_for(part.archived->item), part.skipped);
      }
      read.is_holed |= !data;
      if (!read.is_holed) {
        std::string bytes =
            to - from == size ? std::exchange(*data, {}) : data->substr(from - start, to - from);
        read.hasher->add(bytes);
        read.dropped = read.dropped || !sink_.on_data(part.job, std::move(bytes));
      }
      if (to < part.end()) return !read.dropped || read.parts.size() > 1;
      // The whole of a resumed file is for the copier to check, which has its start.
      const bool sound = !std::exchange(read.is_holed, false) &&
                         (part.skipped > 0 || read.hasher->digest() == part.archived->item.digest);
      sink_.on_end(part.job, std::exchange(read.dropped, false) ? cancelled_error()
                             : sound                            ? Status{}
                                                                : bad_copy(part, "is damaged"));
      ++read.current;
    }
    return true;
  }

  void on_end(JobId job, Status outcome) override {
    RangedRead& read = find(job);
    for (; read.current < read.parts.size(); ++read.current) {
      const Part& part = read.parts[read.current];
      if (outcome.is(ErrorKind::damaged)) {
        sink_.on_end(part.job, bad_copy(part, "is damaged"));
      } else if (outcome.is(ErrorKind::not_found) || outcome.is(ErrorKind::changed)) {
        sink_.on_end(part.job,
                     bad_copy(part, outcome.is(ErrorKind::changed) ? "is damaged: it is cut short"
                                                                   : "is missing"));
      } else {
        sink_.on_end(part.job, outcome);
      }
    }
    unanswered_.try_pop();
    const std::lock_guard lock(mutex_);
    reads_.erase(job);
  }

  [[nodiscard]] std::uint64_t read_ahead() const override { return sink_.read_ahead(); }

private:
  /// A request that is just behind may be for the same frame.
  static std::optional<ReadRequest> next_of(Queue<ReadRequest>& files) {
    if (auto request = files.try_pop(); request || files.drained()) return request;
    std::this_thread::sleep_for(1ms);
    return files.try_pop();
  }

  void feed(ReadRequest first, Queue<ReadRequest>& files) {
    std::vector<Part> parts;
    for (std::optional request = std::move(first); request;
         request = parts.size() < kBatchSize ? next_of(files) : std::nullopt) {
      if (auto part = part_for(*request)) parts.push_back(std::move(*part));
    }
    const auto place_of = [](const Part& part) {
      return std::tie(part.location.path, part.location.offset);
    };
    if (!stored_.keeps_order) std::ranges::sort(parts, {}, place_of);
    RangedRead read;
    for (Part& part : parts) {
      if (!read.parts.empty() && !joins(read, part)) send(std::exchange(read, {}));
      read.parts.push_back(std::move(part));
    }
    if (!read.parts.empty()) send(std::move(read));
  }

  /// Answers by itself where there is nothing to read.
  std::optional<Part> part_for(const ReadRequest& request) {
    ArchivedItem& archived = stored_.items.find(std::string_view(request.path).substr(1))->second;
    const Entry entry = Archive::entry_for(archived.item);
    const std::uint64_t skipped = entry.stamp == request.seen.stamp ? request.resume_at : 0;
    if (skipped >= entry.stamp.size) {
      sink_.on_open(request.job, entry, skipped);
      sink_.on_end(request.job, {});
      return std::nullopt;
    }
    if (const std::lock_guard lock(stored_.mutex); !archived.locations.empty()) {
      return Part{request.job, &archived, archived.locations.front(), skipped};
    }
    sink_.on_end(request.job, Error{ErrorKind::damaged, "its stored copy is missing or damaged"});
    return std::nullopt;
  }

  static bool joins(const RangedRead& read, const Part& part) {
    const Part& last = read.parts.back();
    const bool has_frames = is_a_compressed_pack(part.location.path);
    return part.location.path == last.location.path && part.begin() >= last.end() &&
           part.begin() - last.end() <= (has_frames ? kSharedFrameSize : kLargestGap) &&
           part.end() - read.parts.front().begin() <=
               (has_frames ? kLongestReadOfFrames : kLongestSharedRead);
  }

  void send(RangedRead read) {
    read.position = read.parts.front().begin();
    ReadRequest request{.job = next_job_++,
                        .path = read.parts.front().location.path,
                        .resume_at = read.position,
                        .length = read.parts.back().end() - read.position};
    unanswered_.push({}, read.parts.size());
    {
      const std::lock_guard lock(mutex_);
      reads_.emplace(request.job, std::move(read));
    }
    requests_.push(std::move(request));
  }

  RangedRead& find(JobId job) {
    const std::lock_guard lock(mutex_);
    return reads_.at(job);
  }

  Error bad_copy(const Part& part, const std::string& how) {
    const std::lock_guard lock(stored_.mutex);
    std::vector<Location>& locations = part.archived->locations;
    if (!locations.empty()) locations.erase(locations.begin());
    return {locations.empty() ? ErrorKind::damaged : ErrorKind::changed,
            "its stored copy in " + printable(part.location.path) + ' ' + how};
  }

  const StoredItems& stored_;
  ReadSink& sink_;
  Queue<ReadRequest> requests_{kQueuedReads};
  /// A token for each read, as heavy as its files are many.
  Queue<std::monostate> unanswered_{kMostFilesAskedFor};
  JobId next_job_ = 0;
  std::mutex mutex_;
  std::unordered_map<JobId, RangedRead> reads_;
};

}  // namespace

Status read_archived(const StoredItems& stored, Queue<ReadRequest>& files, ReadSink& sink,
                     const Cancel& cancel) {
  return ArchiveReader(stored, sink).run(files, cancel);
}

}  // namespace stage::backup
