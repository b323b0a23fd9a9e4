#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "transports/sftp/helper/messages.hpp"

namespace stage::serve {

using RequestId = std::uint32_t;

/// The server's output. Safe from any thread.
class Replies {
public:
  template <class... Fields>
  void send(sftp::Type type, RequestId id, const Fields&... fields) {
    const std::lock_guard lock(mutex_);
    sftp::append_packet(waiting_, type, id, fields...);
    if (waiting_.size() >= kMostWaiting) write();
  }
  /// `fields` are encoded already.
  void send_encoded(sftp::Type type, RequestId id, std::string_view fields);
  void send_code(RequestId id, sftp::Code code, std::string_view text = "");
  /// With the code that OpenSSH gives for this errno. 0 is success.
  void send_errno(RequestId id, int number);
  void send_status(RequestId id, const Status& outcome);
  template <class T>
  void send_message(RequestId id, const T& message, std::string_view content = "") {
    send(sftp::Type::extended_reply, id, sftp::helper::pack(message), content);
    flush();
  }
  void flush();

private:
  static constexpr std::size_t kMostWaiting = 128 * kKiB;

  void write();

  std::mutex mutex_;
  std::string waiting_;
};

/// Answers that come in parts, each of which is the reply to one request. Safe from any thread.
class Streams {
public:
  using Ticket = std::uint32_t;

  explicit Streams(Replies& replies) : replies_(replies) {}

  /// The first part will answer `id`.
  Ticket open(RequestId id);
  void ask_for_more(RequestId id, Ticket ticket);
  void add(Ticket ticket, std::string part, bool is_last);

private:
  struct Stream {
    std::deque<RequestId> requests;
    std::deque<std::string> parts;
    bool is_complete = false;
  };

  void answer(Ticket ticket);

  Replies& replies_;
  std::mutex mutex_;
  std::map<Ticket, Stream> streams_;
  Ticket next_ticket_ = 0;
};

}  // namespace stage::serve
