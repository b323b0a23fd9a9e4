#pragma once

#include <libssh/callbacks.h>

#include "transports/channel.hpp"
#include "transports/ssh/outbox.hpp"

namespace stage::ssh {

/// One channel of a nonblocking libssh session. Apart from `outbox` and `abandoned`, it belongs
/// to the session's thread.
class LibsshChannel {
public:
  LibsshChannel(ChannelRequest request, std::shared_ptr<ChannelListener> listener)
      : request_(std::move(request)), listener_(std::move(listener)) {}

  Outbox outbox;
  std::atomic<bool> abandoned = false;

  /// Takes the next step that needs no waiting. False once the channel is over.
  bool advance(ssh_session session);
  /// How much it could write now.
  [[nodiscard]] std::size_t writable() const;
  void write();
  /// Frees it and tells the listener.
  void finish(std::optional<Error> link_failure);

private:
  enum class State { fresh, opening, requesting, running, over };

  void create(ssh_session session);
  void widen_window();
  static int on_data(ssh_session session, ssh_channel channel, void* data, uint32_t size,
                     int is_stderr, void* self);
  static void on_close(ssh_session session, ssh_channel channel, void* self);

  ChannelRequest request_;
  std::shared_ptr<ChannelListener> listener_;
  State state_ = State::fresh;
  bool was_opened_ = false;
  bool closed_by_host_ = false;
  ssh_channel channel_ = nullptr;
  ssh_channel_callbacks_struct callbacks_{};
  std::string error_output_;
  std::size_t received_since_widening_ = 0;
};

}  // namespace stage::ssh
