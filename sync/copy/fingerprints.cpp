#include "sync/copy/fingerprints.hpp"

#include <unordered_map>

namespace stage {
namespace {

class HashingSink final : public ReadSink {
public:
  HashingSink(const std::vector<FingerprintRequest>& requests,
              std::vector<Result<Fingerprint>>& answers, Observer& observer, Throttle& throttle,
              const Cancel& cancel)
      : requests_(requests),
        answers_(answers),
        observer_(observer),
        throttle_(throttle),
        cancel_(cancel) {}

  void on_open(JobId job, const Entry& opened, std::uint64_t /*offset*/) override {
    Reading& reading = reading_of(job);
    reading.as_seen = opened.stamp == requests_[job].seen.stamp;
    reading.glimpse = Glimpse(opened.stamp.size);
    if (const auto algorithm = requests_[job].algorithm) reading.sum.emplace(*algorithm);
  }

  bool on_data(JobId job, std::string data) override {
    throttle_.admit(data.size(), cancel_);
    Reading& reading = reading_of(job);
    reading.hasher.add(data);
    reading.glimpse.add(data);
    if (reading.sum) reading.sum->add(data);
    if (requests_[job].essence_of != nullptr) reading.content += data;
    observer_.on_bytes(data.size());
    return reading.as_seen;
  }

  void on_end(JobId job, Status outcome) override {
    Reading& reading = reading_of(job);
    if (!reading.as_seen) outcome = changed_while_read();
    if (outcome) {
      answers_[job] =
          Fingerprint{reading.hasher.digest(), reading.sum ? reading.sum->finish_hex() : ""};
      answers_[job]->wholeness = reading.glimpse.appearance().wholeness;
      if (const auto essence_of = requests_[job].essence_of)
        answers_[job]->essence = essence_of(reading.content);
    } else {
      answers_[job] = outcome.error();
    }
    observer_.on_examined(1);
    const std::lock_guard lock(mutex_);
    readings_.erase(job);
  }

  [[nodiscard]] std::uint64_t read_ahead() const override { return throttle_.read_ahead(); }

private:
  struct Reading {
    Hasher hasher;
    Glimpse glimpse{0};
    std::optional<Checksum> sum;
    std::string content;
    bool as_seen = true;
  };

  Reading& reading_of(JobId job) {
    const std::lock_guard lock(mutex_);
    return readings_[job];
  }

  const std::vector<FingerprintRequest>& requests_;
  std::vector<Result<Fingerprint>>& answers_;
  Observer& observer_;
  Throttle& throttle_;
  const Cancel& cancel_;
  std::mutex mutex_;
  std::unordered_map<JobId, Reading> readings_;
};

Status ask_host(Transport& place, const std::vector<FingerprintRequest>& requests,
                std::vector<Result<Fingerprint>>& answers, Observer& observer,
                const Cancel& cancel) {
  struct Asked {
    std::vector<std::string> paths;
    std::vector<std::size_t> requests;
  };
  std::map<Algorithm, Asked> by_algorithm;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!requests[i].algorithm) continue;
    Asked& asked = by_algorithm[*requests[i].algorithm];
    asked.paths.push_back(requests[i].path);
    asked.requests.push_back(i);
  }
  for (const auto& [algorithm, asked] : by_algorithm) {
    const auto take = [&, &numbers = asked.requests](std::size_t index, std::string sum) {
      answers[numbers[index]] = Fingerprint{std::nullopt, std::move(sum)};
      observer.on_bytes(requests[numbers[index]].seen.stamp.size);
      observer.on_examined(1);
    };
    STAGE_TRY(place.checksum(asked.paths, algorithm, take, cancel));
  }
  return {};
}

}  // namespace

Result<std::vector<Result<Fingerprint>>> take_fingerprints(
    Transport& place, const std::vector<FingerprintRequest>& requests, Observer& observer,
    Throttle& throttle, const Cancel& cancel) {
  std::vector<Result<Fingerprint>> answers(requests.size(), cancelled_error());
  STAGE_TRY(ask_host(place, requests, answers, observer, cancel));

  std::vector<ReadRequest> reads;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!requests[i].algorithm && requests[i].essence_of == nullptr) {
      if (const auto digest =
              place.recorded_digest(requests[i].path, requests[i].seen.stamp, cancel))
        answers[i] = Fingerprint{digest};
    }
    if (answers[i]) continue;
    reads.push_back({i, requests[i].path, requests[i].seen, 0, requests[i].follow_links});
    bytes += requests[i].seen.stamp.size;
  }
  if (reads.empty()) return answers;
  place.expect_work(reads.size(), bytes);
  Queue<ReadRequest> queue(std::move(reads));
  Throttle unlimited(0);
  HashingSink sink(requests, answers, observer, place.capabilities().local ? unlimited : throttle,
                   cancel);
  STAGE_TRY(place.get(queue, sink, cancel));
  return answers;
}

void Settling::note(const Entry& entry) {
  after_listing_ = std::max(after_listing_, Millis(entry.unsettled_ms));
}

void Settling::note_for_whole_seconds(const Entry& entry) {
  note(entry);
  if (entry.stamp.mtime.seconds != now_.seconds || entry.stamp.size < kQuickToRead) return;
  until_ = Steady::now() + 1020ms - std::chrono::nanoseconds(now_.nanos);
}

Status Settling::wait(Steady::time_point listed, const Cancel& cancel) const {
  return cancel.sleep_until(std::max(until_, listed + after_listing_)) ? Status{}
                                                                       : cancelled_error();
}

}  // namespace stage
