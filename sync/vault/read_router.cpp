#include "sync/vault/read_router.hpp"

#include <future>

namespace stage::backup {

Status ReadRouter::run(Queue<ReadRequest>& files, const std::function<void(ReadRequest)>& start,
                       const Cancel& cancel) {
  Cancel stop(&cancel);
  auto starting = std::async(std::launch::async, [&] {
    while (auto request = files.pop(stop)) start(std::move(*request));
    const std::lock_guard lock(mutex_);
    has_started_all_ = true;
    if (routes_.empty()) requests_.close();
  });
  Status status = place_.get(requests_, *this, cancel);
  stop.request();
  requests_.close();
  return status;
}

ReadRequest ReadRouter::routed(ReadRequest request, std::shared_ptr<ReadSink> reader) {
  const std::lock_guard lock(mutex_);
  routes_.emplace(next_job_, Route{std::move(reader), request.job});
  request.job = next_job_++;
  return request;
}

void ReadRouter::send(ReadRequest request, std::shared_ptr<ReadSink> reader) {
  requests_.push(routed(std::move(request), std::move(reader)));
}

void ReadRouter::send_next(ReadRequest request, std::shared_ptr<ReadSink> reader) {
  requests_.push_first(routed(std::move(request), std::move(reader)));
}

bool ReadRouter::take_turn_to_read_ahead(std::uint64_t bytes) {
  return !place_.capabilities().local && bytes <= read_ahead_ && !is_reading_ahead_.exchange(true);
}

const ReadRouter::Route& ReadRouter::route_of(JobId job) {
  const std::lock_guard lock(mutex_);
  return routes_.at(job);
}

void ReadRouter::on_open(JobId job, const Entry& opened, std::uint64_t offset) {
  const Route& route = route_of(job);
  route.reader->on_open(route.job, opened, offset);
}

bool ReadRouter::on_data(JobId job, std::string data) {
  const Route& route = route_of(job);
  return route.reader->on_data(route.job, std::move(data));
}

void ReadRouter::on_unfetched(JobId job, std::uint64_t bytes) {
  const Route& route = route_of(job);
  route.reader->on_unfetched(route.job, bytes);
}

void ReadRouter::on_summary(JobId job, const Summary& summary) {
  const Route& route = route_of(job);
  route.reader->on_summary(route.job, summary);
}

void ReadRouter::on_end(JobId job, Status outcome) {
  const Route& route = route_of(job);
  route.reader->on_end(route.job, std::move(outcome));
  const std::lock_guard lock(mutex_);
  routes_.erase(job);
  if (has_started_all_ && routes_.empty()) requests_.close();
}

}  // namespace stage::backup
