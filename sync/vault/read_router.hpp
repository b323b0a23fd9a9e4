#pragma once

#include <unordered_map>

#include "transports/transport.hpp"

namespace stage::backup {

/// Lets many readers share one stream of requests to a place.
class ReadRouter final : private ReadSink {
public:
  ReadRouter(Transport& place, std::uint64_t read_ahead) : place_(place), read_ahead_(read_ahead) {}

  /// Hands each of `files` to `start`, and ends when all that was sent has been answered.
  Status run(Queue<ReadRequest>& files, const std::function<void(ReadRequest)>& start,
             const Cancel& cancel);

  /// For `start`. The reader hears of it under the request's own job.
  void send(ReadRequest request, std::shared_ptr<ReadSink> reader);
  /// For a reader that goes on, before its last request has ended.
  void send_next(ReadRequest request, std::shared_ptr<ReadSink> reader);

  /// Leave to read `bytes` before they are needed. One reader at a time has it.
  bool take_turn_to_read_ahead(std::uint64_t bytes);
  void end_turn_to_read_ahead() { is_reading_ahead_ = false; }

private:
  struct Route {
    std::shared_ptr<ReadSink> reader;
    JobId job;
  };

  ReadRequest routed(ReadRequest request, std::shared_ptr<ReadSink> reader);
  const Route& route_of(JobId job);

  void on_open(JobId job, const Entry& opened, std::uint64_t offset) override;
  bool on_data(JobId job, std::string data) override;
  void on_unfetched(JobId job, std::uint64_t bytes) override;
  void on_summary(JobId job, const Summary& summary) override;
  void on_end(JobId job, Status outcome) override;
  [[nodiscard]] std::uint64_t read_ahead() const override { return read_ahead_; }

  Transport& place_;
  const std::uint64_t read_ahead_;
  Queue<ReadRequest> requests_{32};
  std::atomic<bool> is_reading_ahead_ = false;
  std::mutex mutex_;
  std::unordered_map<JobId, Route> routes_;
  JobId next_job_ = 0;
  bool has_started_all_ = false;
};

}  // namespace stage::backup
