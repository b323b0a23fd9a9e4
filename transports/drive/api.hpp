#pragma once

#include "transports/drive/credentials.hpp"
#include "transports/http/client.hpp"
#include "transports/http/pacer.hpp"
#include "transports/http/retries.hpp"
#include "transports/http/url.hpp"

namespace stage::drive {

constexpr std::string_view kApiHost = "https://www.googleapis.com/";

/// Requests to Drive on behalf of one account: with a live token, at a pace that Drive accepts, and
/// tried again where that may help. Safe from any thread.
class Api {
public:
  Api(Account account, Credentials credentials, Millis timeout, AccessToken token = {});

  /// How long a rate limit is waited out. Little is for work that can be done another way.
  enum class Patience { full, little };

  /// For a request that is safe to repeat.
  Result<http::Response> call(const http::Request& request, const Cancel& cancel,
                              Patience patience = Patience::full);

  [[nodiscard]] const Credentials& credentials() const { return credentials_; }
  [[nodiscard]] Millis timeout() const { return http_.timeout(); }

  /// Hears what the user should know while a call goes on. Set it before the first.
  std::function<void(const std::string&)> note = [](const std::string&) {};
  /// gdrive's commands, which do not set this, take what they can see.
  Leave leave{.own_files_only = true};
  /// If set, gives the message for an error that Drive answers with.
  std::function<std::string(const http::Response&)> word_refusal;

  /// The tries at one piece of work, for a caller that has to ask something else after a failure.
  class Tries {
  public:
    Tries(Api& api, const Cancel& cancel, Patience patience = Patience::full)
        : api_(api), cancel_(cancel), patience_(patience), retries_(api.timeout()) {}

    /// True if it succeeded, or gave 308. False, after a wait, if it is worth another try.
    Result<bool> send(http::Request request);
    /// The failures so far no longer count.
    void made_progress() {
      retries_.start_over();
      tokens_refused_ = 0;
    }

    /// Of the last try, also if that was cut short.
    http::Response response;

  private:
    Result<bool> wait_or_give_up(Error failure);

    Api& api_;
    const Cancel& cancel_;
    const Patience patience_;
    http::Retries retries_;
    int tokens_refused_ = 0;
    std::uint64_t successes_before_ = 0;
  };

private:
  Result<std::string> token(const Cancel& cancel);
  void distrust(const std::string& token);
  /// Ends every later request too, so that a run which is stopping does not wait again.
  Error stop_for_good(Error cause);
  [[nodiscard]] Error dead_login(const Error& cause) const;

  const Account account_;
  const Credentials credentials_;
  http::Client http_;
  /// Drive takes about three writes a second.
  static constexpr Millis kPaceWhenRefused{300};
  http::Pacer reads_{kPaceWhenRefused};
  http::Pacer writes_{kPaceWhenRefused};
  std::atomic<std::uint64_t> successes_ = 0;
  std::atomic<bool> trouble_noted_ = false;
  std::atomic<bool> is_capped_ = false;
  std::timed_mutex refreshing_;
  std::mutex mutex_;
  AccessToken token_;
  std::optional<Error> stopped_;
};

}  // namespace stage::drive
