#pragma once

#include <future>

#include "transports/http/pacer.hpp"
#include "transports/http/room.hpp"
#include "transports/s3/reply.hpp"

namespace stage::s3 {

/// A small request spends its time waiting, and stores take thousands in a second.
constexpr std::size_t kWorkers = 192;

/// Requests to one store: signed with live keys, at a pace that it accepts, and tried again where
/// that may help. Safe from any thread.
class Api {
public:
  using Listener = std::function<void(const std::string&)>;

  /// `note` hears what the user should know while a call goes on.
  Api(Reference reference, Settings its_settings, Millis timeout, Listener note);

  ~Api() { closing_.request(); }

  /// The call must be safe to repeat.
  Result<Reply> call(const Call& call, const Cancel& cancel);
  /// Lets calls through again, after the store could not be reached.
  void try_anew();

  [[nodiscard]] Millis timeout() const { return http_.timeout(); }

  const Settings settings;

private:
  /// What a request is signed with. A refusal may correct any of it.
  struct Signing {
    Keys keys;
    std::string region;
    std::int64_t clock_offset = 0;

    bool operator==(const Signing&) const = default;
  };

  void open_spare_connections();
  Result<Signing> signing_for(const Key& key);
  Reply send(const Call& call, const Signing& signing, const Cancel& cancel);
  /// Whether the same call would now be signed in another way.
  bool correct(const Call& call, const Signing& used, const Reply& reply, const Refusal& refusal);
  /// Ends every later request too, so that a run which is stopping does not wait again.
  Error stop(Error cause);

  const Reference reference_;
  const Listener note_;
  http::Client http_;
  http::Pacer pacer_{20ms};
  http::Room connections_{kWorkers};
  std::atomic<std::uint64_t> answers_ = 0;
  std::atomic<bool> trouble_noted_ = false;
  std::mutex mutex_;
  Keys keys_;
  std::map<std::string, std::string> regions_;
  std::int64_t clock_offset_ = 0;
  std::optional<Error> stopped_;
  Cancel closing_;
  std::vector<std::future<http::Response>> spare_connections_;
};

}  // namespace stage::s3
