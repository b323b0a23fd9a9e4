#pragma once

#include <atomic>
#include <mutex>

#include "transports/channel.hpp"
#include "transports/sftp/mailbox.hpp"

namespace stage::sftp {

struct Extensions {
  bool posix_rename = false;
  bool hardlink = false;
  bool fsync = false;
  bool lsetstat = false;
  bool limits = false;
  bool statvfs = false;
  bool copy_data = false;
  bool fstatvfs = false;
  /// Empty unless the server is `stage serve`.
  std::string helper_version;
  bool helper = false;  ///< That version is ours.
  /// ProFTPD, known by extensions that OpenSSH lacks, gathers the requests of all channels of a
  /// login in one buffer. A second channel would garble them.
  bool mixes_channels = false;

  /// Go's server, which rclone and other gateways to object stores use, is recognised by the
  /// extensions that it lacks. A file there is written once, from start to end, and RENAME
  /// replaces.
  [[nodiscard]] bool of_a_gateway() const { return statvfs && !fstatvfs; }
};

/// One SFTP channel: it greets the server, cuts the stream into replies, and routes each to the
/// call that asked. The server answers a lane's requests one at a time.
class Lane final : public ChannelListener {
public:
  enum class State { greeting, ready, refused, lost };

  explicit Lane(std::shared_ptr<ReplyRouter> router) : router_(std::move(router)) {}

  [[nodiscard]] State state() const { return state_; }
  /// Once ready.
  [[nodiscard]] const Extensions& extensions() const { return extensions_; }
  /// Why it was refused or lost; while greeting, why that may be taking so long.
  [[nodiscard]] Error failure() const;

  /// The start of what was printed by a lane that never greeted.
  [[nodiscard]] std::string last_words() const;

  void on_output(std::string_view bytes) override;
  void on_end(ChannelEnd end) override;
  /// Once ready: the start of what was printed before the server spoke.
  [[nodiscard]] const std::string& noise() const { return noise_; }

private:
  void take_greeting(std::string_view bytes);
  void take_packets(std::string_view bytes);
  void end(Error failure);
  [[nodiscard]] Error no_greeting() const;

  std::shared_ptr<ReplyRouter> router_;
  std::atomic<State> state_ = State::greeting;
  Extensions extensions_;
  std::string length_bytes_;
  std::size_t length_ = 0;
  std::string packet_;
  std::vector<Reply> replies_;

  mutable std::mutex mutex_;
  std::string greeting_;
  std::string noise_;
  std::optional<Error> failure_;
};

}  // namespace stage::sftp
