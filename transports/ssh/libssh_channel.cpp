#include "transports/ssh/libssh_channel.hpp"

#include "base/units.hpp"

namespace stage::ssh {
namespace {

constexpr std::size_t kLargestWrite = 64 * kKiB;
constexpr std::size_t kWideWindow = 8 * kMiB;
constexpr std::size_t kWidenEvery = 256 * kKiB;

}  // namespace

void LibsshChannel::create(ssh_session session) {
  channel_ = ssh_channel_new(session);
  state_ = channel_ == nullptr ? State::over : State::opening;
  if (channel_ == nullptr) return;
  callbacks_.userdata = this;
  callbacks_.channel_data_function = on_data;
  callbacks_.channel_close_function = on_close;
  ssh_callbacks_init(&callbacks_);
  ssh_set_channel_callbacks(channel_, &callbacks_);
}

bool LibsshChannel::advance(ssh_session session) {
  if (abandoned || closed_by_host_) return false;
  const auto step = [this](int result, State next) {
    if (result != SSH_AGAIN) state_ = result == SSH_OK ? next : State::over;
  };
  if (state_ == State::fresh) create(session);
  if (state_ == State::opening) step(ssh_channel_open_session(channel_), State::requesting);
  if (state_ == State::requesting) {
    was_opened_ = true;
    step(request_.type == ChannelRequest::Type::subsystem
             ? ssh_channel_request_subsystem(channel_, request_.text.c_str())
             : ssh_channel_request_exec(channel_, request_.text.c_str()),
         State::running);
  }
  if (state_ == State::running) {
    if (outbox.take_end()) ssh_channel_send_eof(channel_);
    if (received_since_widening_ >= kWidenEvery) widen_window();
  }
  return state_ != State::over;
}

// libssh 0.10 lets only about 640 KB come in each round trip. Asking to read more raises the
// window to that size; nothing is read, since on_data has taken it all.
void LibsshChannel::widen_window() {
  thread_local const auto unused = std::make_unique_for_overwrite<char[]>(kWideWindow);
  received_since_widening_ = 0;
  ssh_channel_read_timeout(channel_, unused.get(), kWideWindow, 0, 0);
}

std::size_t LibsshChannel::writable() const {
  // Input may follow the request without waiting for its answer, which saves a round trip.
  if (state_ != State::running && state_ != State::requesting) return 0;
  if (closed_by_host_) return 0;
  return std::min<std::size_t>(
      {outbox.front().bytes.size(), ssh_channel_window_size(channel_), kLargestWrite});
}

void LibsshChannel::write() {
  const auto size = static_cast<uint32_t>(writable());
  const int written = ssh_channel_write(channel_, outbox.front().bytes.data(), size);
  if (written > 0) outbox.consume(written);
  if (written == SSH_ERROR) state_ = State::over;
}

void LibsshChannel::finish(std::optional<Error> link_failure) {
  if (channel_ != nullptr) {
    ssh_remove_channel_callbacks(channel_, &callbacks_);
    ssh_channel_free(std::exchange(channel_, nullptr));
  }
  state_ = State::over;
  const bool was_refused = !was_opened_ && !link_failure;
  std::exchange(listener_, nullptr)->on_end({std::move(link_failure), error_output_, was_refused});
}

int LibsshChannel::on_data(ssh_session /*session*/, ssh_channel /*channel*/, void* data,
                           uint32_t size, int is_stderr, void* self) {
  auto& channel = *static_cast<LibsshChannel*>(self);
  const std::string_view bytes(static_cast<const char*>(data), size);
  if (is_stderr != 0) {
    channel.error_output_ += bytes.substr(0, kKeptErrorOutput - channel.error_output_.size());
  } else {
    channel.received_since_widening_ += size;
    channel.listener_->on_output(bytes);
  }
  return static_cast<int>(size);
}

void LibsshChannel::on_close(ssh_session /*session*/, ssh_channel /*channel*/, void* self) {
  static_cast<LibsshChannel*>(self)->closed_by_host_ = true;
}

}  // namespace stage::ssh
