#include "transports/s3/api.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "transports/http/retries.hpp"

namespace stage::s3 {
namespace {

/// One each for the keys, the region and the clock.
constexpr int kMostCorrections = 3;
/// Few, as a failure before the store has ever answered is seldom temporary.
constexpr int kRetriesAtFirstContact = 2;
constexpr int kWaitsBeforeANote = 3;
constexpr std::size_t kSpareConnections = 8;
/// Servers allow 15 minutes.
constexpr std::int64_t kHarmlessSkew = 5 * kMinute;

}  // namespace

Api::Api(Reference reference, Settings its_settings, Millis timeout, Listener note)
    : settings(std::move(its_settings)),
      reference_(std::move(reference)),
      note_(std::move(note)),
      http_(timeout, settings.authorities),
      keys_(settings.keys) {}

// A run's first questions are few, and its next would each wait two round trips for a connection.
void Api::open_spare_connections() {
  const http::Url endpoint = settings.endpoint_in(settings.region);
  while (endpoint.scheme == "https" && spare_connections_.size() < kSpareConnections) {
    spare_connections_.push_back(std::async(std::launch::async, [this, endpoint] {
      return http_.send({"HEAD", endpoint.text() + '/'}, closing_);
    }));
  }
}

Result<Api::Signing> Api::signing_for(const Key& key) {
  const std::lock_guard lock(mutex_);
  if (regions_.empty()) open_spare_connections();
  if (stopped_) return *stopped_;
  return Signing{keys_, regions_.try_emplace(key.bucket, settings.region).first->second,
                 clock_offset_};
}

Reply Api::send(const Call& call, const Signing& signing, const Cancel& cancel) {
  if (!connections_.take(1, /*wait=*/true, cancel)) return {{.broken = cancelled_error()}, call};
  http::Response response =
      http_.send(signed_request(call, settings.endpoint_in(signing.region), signing.keys,
                                signing.region, wall_clock().seconds + signing.clock_offset),
                 cancel);
  connections_.give_back(1);
  return {std::move(response), call};
}

bool Api::correct(const Call& call, const Signing& used, const Reply& reply,
                  const Refusal& refusal) {
  if (reply.status != 301 && reply.status != 400 && reply.status != 403) return false;
  const std::lock_guard lock(mutex_);
  std::string& region = regions_[call.key.bucket];
  if (Signing{keys_, region, clock_offset_} != used) return true;
  for (const std::string& told : {reply.header("x-amz-bucket-region"), reply.text("Region")}) {
    if (is_one_word(told)) region = told;
  }
  const std::int64_t ours = wall_clock().seconds;
  if (const auto theirs = reply.time("date");
      theirs && std::abs(*theirs - ours - clock_offset_) > kHarmlessSkew) {
    clock_offset_ = *theirs - ours;
    note_(fmt::format("this machine's clock is {} {} that of {}, so requests go by the store's",
                      format_duration(std::abs(clock_offset_)),
                      clock_offset_ < 0 ? "ahead of" : "behind", printable(settings.host())));
  }
  // Keys that expire are often renewed in their file while a long run goes on.
  if (refusal.remedy == Refusal::Remedy::other_keys && !stopped_) {
    if (const auto now = load_settings(reference_); now && now->host() == settings.host())
      keys_ = now->keys;
  }
  return Signing{keys_, region, clock_offset_} != used;
}

Error Api::stop(Error cause) {
  const std::lock_guard lock(mutex_);
  if (!stopped_) stopped_ = std::move(cause);
  return *stopped_;
}

void Api::try_anew() {
  const std::lock_guard lock(mutex_);
  if (stopped_ && stopped_->kind != ErrorKind::login) stopped_.reset();
}

Result<Reply> Api::call(const Call& call, const Cancel& cancel) {
  http::Retries retries(timeout());
  std::uint64_t answers_before = 0;
  for (int corrections = 0;;) {
    const auto turn = pacer_.wait_for_turn(cancel);
    STAGE_ASSIGN(const Signing signing, signing_for(call.key));
    Reply reply = send(call, signing, cancel);
    auto refusal = read_refusal(reply, call, settings);
    if (!refusal || refusal->error.kind == ErrorKind::not_found) {
      ++answers_;
      pacer_.speed_up();
    }
    if (!refusal) return reply;
    if (corrections < kMostCorrections && correct(call, signing, reply, *refusal)) {
      ++corrections;
      continue;
    }
    Error& failure = refusal->error;
    if (refusal->remedy == Refusal::Remedy::other_keys) return stop(failure);
    if (refusal->remedy == Refusal::Remedy::none || call.is_tried_once) return failure;
    if (refusal->remedy == Refusal::Remedy::slow_down) pacer_.slow_down(turn);

    // Requests that were under way when the trouble began may still succeed just after it.
    if (retries.waits() <= 1) answers_before = answers_;
    if (retries.waits() == kWaitsBeforeANote && !trouble_noted_.exchange(true))
      note_(failure.message + "; still trying");
    const bool no_contact =
        reply.status == 0 && answers_ == 0 && retries.waits() >= kRetriesAtFirstContact;
    if (!no_contact && retries.wait(cancel)) continue;
    if (cancel.requested()) return cancelled_error();
    if (failure.kind == ErrorKind::rate_limited) return stop(failure);
    // While other requests get through, the trouble is this file's alone.
    failure.kind = answers_ > answers_before ? ErrorKind::failed : ErrorKind::unreachable;
    return failure.kind == ErrorKind::failed ? failure : stop(failure);
  }
}

}  // namespace stage::s3
