#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <unordered_map>

#include "transports/channel.hpp"
#include "transports/sftp/wire.hpp"

namespace stage::sftp {

/// Where one call's replies gather, from every lane.
class Mailbox {
public:
  void deliver(std::vector<Reply>& replies);
  /// Ends a wait without a reply.
  void poke();
  /// May be empty.
  std::vector<Reply> wait(Millis longest);

private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Reply> replies_;
  bool poked_ = false;
};

struct Extensions {
  bool posix_rename = false;
  bool fsync = false;
  bool lsetstat = false;
  bool limits = false;
};

/// One SFTP channel: it greets the server, cuts the stream into replies, and routes each to the
/// call that asked. The server answers a lane's requests one at a time.
class Lane final : public ChannelListener {
public:
  enum class State { greeting, ready, refused, lost };

  explicit Lane(std::shared_ptr<Mailbox> watcher) : watcher_(std::move(watcher)) {}

  [[nodiscard]] State state() const { return state_; }
  /// Once ready.
  [[nodiscard]] const Extensions& extensions() const { return extensions_; }
  /// Why it was refused or lost; while greeting, why that may be taking so long.
  [[nodiscard]] Error failure() const;

  /// Call before sending the requests.
  void expect(const std::vector<std::uint32_t>& ids, const std::shared_ptr<Mailbox>& mailbox);

  void on_output(std::string_view bytes) override;
  void on_end(ChannelEnd end) override;

private:
  void take_greeting(std::string_view bytes);
  void take_packets(std::string_view bytes);
  void route(std::vector<Reply> replies);
  void end(Error failure);
  [[nodiscard]] Error no_greeting(const std::string& error_output) const;

  std::shared_ptr<Mailbox> watcher_;
  std::atomic<State> state_ = State::greeting;
  Extensions extensions_;
  std::string length_bytes_;
  std::size_t length_ = 0;
  std::string packet_;

  mutable std::mutex mutex_;
  std::string greeting_;
  std::optional<Error> failure_;
  std::unordered_map<std::uint32_t, std::shared_ptr<Mailbox>> askers_;
};

}  // namespace stage::sftp
