#include "transports/sftp/lane.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "transports/sftp/helper/messages.hpp"

namespace stage::sftp {
namespace {

constexpr std::size_t kMostNoise = 256 * kKiB;
constexpr std::size_t kQuotedLength = 120;

Error broken_protocol(const std::string& what) {
  return {ErrorKind::failed, "the SFTP server " + what,
          "check that nothing in the shell's start-up files (~/.bashrc) prints in the background",
          Reason::sftp_server};
}

std::string excerpt(std::string_view text) {
  return printable(trimmed(text).substr(0, kQuotedLength));
}

}  // namespace

void Lane::on_output(std::string_view bytes) {
  if (state_ == State::greeting) {
    take_greeting(bytes);
  } else if (state_ == State::ready) {
    take_packets(bytes);
  }
}

// A start-up file may print before the server does. Text has no NULs and the VERSION packet
// starts with two, so it is safe to skip up to that.
void Lane::take_greeting(std::string_view bytes) {
  constexpr std::string_view kVersion3{"\x02\0\0\0\x03", 5};
  std::unique_lock lock(mutex_);
  greeting_ += bytes;
  const std::string_view text = greeting_;
  const std::size_t at = text.find(kVersion3, 4);
  const std::size_t length = at == std::string_view::npos ? 0 : read_u32(text.data() + at - 4);
  if (length < kVersion3.size() || text.size() - at < length) {
    if (text.size() <= kMostNoise) return;
    const Error failure = no_greeting();
    lock.unlock();
    return end(failure);
  }
  for (Fields pairs(text.substr(at + 5, length - 5)); !pairs.at_end();) {
    const std::string_view name = pairs.text();
    const std::string_view value = pairs.text();
    if (name == helper::kGreeting) extensions_.helper_version = excerpt(value);
    extensions_.posix_rename |= name == kPosixRename;
    extensions_.hardlink |= name == kHardlink;
    extensions_.fsync |= name == kFsync;
    extensions_.lsetstat |= name == kLsetstat;
    extensions_.statvfs |= name == kStatvfs;
    extensions_.copy_data |= name == kCopyData;
    extensions_.fstatvfs |= name == "fstatvfs@openssh.com";
    extensions_.mixes_channels |= name == "check-file" || name == "copy-file" || name == "versions";
    extensions_.limits |= name == kLimits;
  }
  extensions_.helper = extensions_.helper_version == helper::version();
  noise_ = excerpt(text.substr(0, at - 4));
  const std::string rest(text.substr(at + length));
  lock.unlock();
  state_ = State::ready;
  router_->lane_changes.poke();
  take_packets(rest);
}

void Lane::take_packets(std::string_view bytes) {
  const auto fill = [&bytes](std::string& buffer, std::size_t size) {
    const std::size_t count = std::min(size - buffer.size(), bytes.size());
    buffer += bytes.substr(0, count);
    bytes.remove_prefix(count);
    return buffer.size() == size;
  };
  while (!bytes.empty()) {
    if (length_ == 0) {
      if (!fill(length_bytes_, 4)) break;
      length_ = read_u32(length_bytes_.data());
      if (length_ < 5 || length_ > kLongestPacket) {
        return end(broken_protocol(fmt::format("sent {} where a reply should start",
                                               excerpt(length_bytes_ + std::string(bytes)))));
      }
      length_bytes_.clear();
      packet_.reserve(length_);
    }
    if (!fill(packet_, length_)) break;
    replies_.emplace_back(std::exchange(packet_, {}));
    length_ = 0;
  }
  if (!router_->deliver(replies_)) end(unasked_reply());
}

void Lane::on_end(ChannelEnd how) {
  std::unique_lock lock(mutex_);
  greeting_ += how.error_output;
  const Error failure = how.link_failure.value_or(
      state_ == State::greeting ? no_greeting()
                                : Error{ErrorKind::disconnected, "the connection was closed"});
  lock.unlock();
  end(failure);
}

void Lane::end(Error failure) {
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  failure_ = std::move(failure);
  state_ = state_ == State::ready ? State::lost : State::refused;
  router_->lane_changes.poke();
}

Error Lane::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_ ? *failure_ : no_greeting();
}

std::string Lane::last_words() const {
  const std::lock_guard lock(mutex_);
  return excerpt(greeting_);
}

Error Lane::no_greeting() const {
  const std::string said = excerpt(greeting_);
  return {ErrorKind::login,
          said.empty() ? "SFTP did not start" : "SFTP did not start, and the host said: " + said,
          "check that `sftp` works there, and that the shell's start-up file (~/.bashrc) neither "
          "waits nor exits",
          Reason::sftp_server};
}

}  // namespace stage::sftp
