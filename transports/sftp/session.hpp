#pragma once

#include <future>
#include <thread>

#include "transports/sftp/sftp_transport.hpp"
#include "transports/sftp/view.hpp"

namespace stage::sftp {

/// The server's limits. The defaults are those that every server must accept.
struct Limits {
  std::size_t request_size = 32 * kKiB;
  /// For one call on one lane, leaving as many for another call.
  int open_handles = 250;
};

/// A lane as its users hold it.
struct LaneLink {
  Channel* channel;
  std::size_t connection;  ///< Lanes of one connection share its TCP window.
};

/// The logins and lanes to one host, from connecting until any of them is lost.
class Session {
public:
  Session(Host& host, Tuning tuning) : may_have_find(tuning.shell), host_(host), tuning_(tuning) {}
  ~Session();

  /// Returns when the first lane is ready. That is the helper's, if it is to be tried and starts.
  Status start(bool tries_helper, const Cancel& cancel);
  /// Starts with the helper on the login of `plain`, or fails.
  Status take_over_from(const Session& plain, const Cancel& cancel);
  /// Why the helper does not serve, if it was tried.
  [[nodiscard]] const Status& helper_trial() const { return helper_trial_; }

  /// Opens more lanes and logins in the background, if this much work is worth them. A login is
  /// used only if it shows `landmarks` as the first one does.
  void widen(std::uint64_t files, std::uint64_t bytes, const std::vector<std::string>& landmarks);

  /// Adds lanes that have become ready to `known`. Fails if the session is lost.
  Status refresh(std::vector<LaneLink>& known);
  /// Marks the session lost.
  Error abandon(const Error& cause);
  [[nodiscard]] bool lost() const;
  /// Lets the server's side of every lane end.
  void close();

  [[nodiscard]] const Tuning& tuning() const { return tuning_; }
  [[nodiscard]] Millis timeout() const { return host_.timeout(); }
  [[nodiscard]] const Extensions& extensions() const { return extensions_; }
  /// The logins that are made or being made.
  [[nodiscard]] std::size_t logins_expected() const { return logins_expected_; }
  [[nodiscard]] std::string noise() const {
    const std::lock_guard lock(mutex_);
    return lanes_[0].lane->noise();
  }
  [[nodiscard]] Millis round_trip() const {
    const std::lock_guard lock(mutex_);
    return round_trip_;
  }
  [[nodiscard]] Limits limits() const;
  void set_limits(Limits limits, Millis round_trip);
  /// How much data one call keeps on its way.
  [[nodiscard]] std::uint64_t window() const;
  /// How long the server may leave every request unanswered.
  [[nodiscard]] Millis patience() const { return patience_; }

  [[nodiscard]] ReplyRouter& router() const { return *router_; }
  std::unique_ptr<Channel> open_command(std::string command,
                                        std::shared_ptr<ChannelListener> listener);
  /// Whether lanes may have been in a command's way, and no longer are.
  bool await_free_session(Steady::time_point deadline, const Cancel& cancel);

  std::atomic<bool> may_have_find;

private:
  struct OpenLane {
    std::shared_ptr<Lane> lane;
    std::unique_ptr<Channel> channel;
    std::size_t connection = 0;
    bool counted = false;
  };

  void adopt(std::shared_ptr<Connection> connection);
  Status try_helper(const Cancel& cancel);
  std::vector<OpenLane> open_lanes(Connection& connection, int count, bool to_helper);
  void add_lanes(std::vector<OpenLane> lanes, std::size_t connection);
  Status await_greeting(const Lane& lane, const Cancel& cancel) const;
  void free_a_session();
  [[nodiscard]] int lanes_per_login() const;
  Status log_in_again(const std::shared_future<Result<View>>& first,
                      const std::vector<std::string>& landmarks);
  Error lose(const Error& cause);

  Host& host_;
  const Tuning tuning_;
  Extensions extensions_;
  Status helper_trial_;
  Millis patience_{};
  std::shared_ptr<ReplyRouter> router_ = std::make_shared<ReplyRouter>();
  Cancel closing_;
  std::atomic<std::size_t> logins_expected_ = 1;

  mutable std::mutex mutex_;
  Limits limits_;
  Millis round_trip_{};
  std::vector<std::shared_ptr<Connection>> connections_;
  std::vector<OpenLane> lanes_;
  std::vector<LaneLink> ready_;
  std::optional<Error> failure_;
  bool lanes_widened_ = false;
  /// The server does not say how many sessions it allows. So one lane more is opened than is
  /// needed, and is closed once all are answered, which leaves a session for commands.
  enum class Spare { none, wanted, held, closed } spare_state_ = Spare::none;
  OpenLane spare_;
  std::vector<std::thread> logins_;
};

}  // namespace stage::sftp
