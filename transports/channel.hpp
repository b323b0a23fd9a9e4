#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/cancel.hpp"
#include "base/result.hpp"
#include "transports/transport.hpp"

namespace stage {

struct ChannelRequest {
  enum class Type { subsystem, command };

  Type type = Type::subsystem;
  std::string text;
};

struct ChannelEnd {
  /// Set if the whole connection was lost, and not just this channel.
  std::optional<Error> link_failure;
  std::string error_output;  ///< The start of what came on stderr.
  bool was_refused = false;  ///< The host had no session for it, so nothing ran.
};

/// Called on the connection's own thread, which it must not hold up.
class ChannelListener {
public:
  virtual ~ChannelListener() = default;
  virtual void on_output(std::string_view bytes) = 0;
  /// The last call. A channel that the host refuses gets only this one.
  virtual void on_end(ChannelEnd end) = 0;
};

/// A subsystem or command on a host. Destroying it closes it.
class Channel {
public:
  virtual ~Channel() = default;
  /// Queues `bytes` and returns at once, from any thread. The caller bounds what is queued.
  virtual void send(std::string bytes) = 0;
  virtual void end_input() = 0;
};

/// One login. It must outlive its channels.
class Connection {
public:
  virtual ~Connection() = default;
  virtual std::unique_ptr<Channel> open(ChannelRequest request,
                                        std::shared_ptr<ChannelListener> listener) = 0;
  /// Whether it notices a silent link by itself, so that a slow answer is only a slow host.
  [[nodiscard]] virtual bool watches_link() const = 0;
};

/// Runs scripts on the machine that holds a place's files.
class Shell {
public:
  static constexpr std::size_t kMostOutput = 1 << 20;

  virtual ~Shell() = default;
  /// Gives whatever came on stdout, which from a host that refuses commands may be anything.
  virtual Result<std::string> run(const std::string& script, bool as_login, Millis patience,
                                  const Cancel& cancel) = 0;

  // For those that implement it.

  /// A line for `sh -c` that runs the script on its stdin.
  static std::string launcher(bool as_login);
  static Error too_slow(Millis patience);
};

class Host {
public:
  virtual ~Host() = default;

  /// As the user typed it.
  [[nodiscard]] virtual std::string name() const = 0;
  /// The account that the name leads to.
  [[nodiscard]] virtual std::string identity() const = 0;
  [[nodiscard]] virtual Address address() const = 0;
  /// How long a silent link is waited for.
  [[nodiscard]] virtual Millis timeout() const = 0;

  /// Only the first call may prompt. Later ones fail as `login` where they would have to.
  virtual Result<std::unique_ptr<Connection>> connect(const Cancel& cancel) = 0;
  /// Whether another connect() would give a link of its own, with no prompt on any hop.
  [[nodiscard]] virtual bool allows_more_logins() const = 0;
  /// After a login: why an unattended one would fail. Empty if it would work.
  [[nodiscard]] virtual std::string needs_a_person() const = 0;
};

}  // namespace stage
