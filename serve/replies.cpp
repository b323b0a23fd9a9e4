#include "serve/replies.hpp"

#include <unistd.h>

#include <cerrno>

#include "base/files.hpp"

namespace stage::serve {
namespace {

sftp::Code code_for(int number) {
  switch (number) {
    case 0: return sftp::kOk;
    case ENOENT:
    case ENOTDIR:
    case EBADF:
    case ELOOP: return sftp::kNoSuchFile;
    case EPERM:
    case EACCES: return sftp::kPermissionDenied;
    case ENAMETOOLONG:
    case EINVAL: return sftp::kBadMessage;
    case ENOSYS: return sftp::kUnsupported;
    default: return sftp::kFailure;
  }
}

}  // namespace

void Replies::send_encoded(sftp::Type type, RequestId id, std::string_view fields) {
  const std::lock_guard lock(mutex_);
  sftp::append(waiting_, static_cast<std::uint32_t>(fields.size() + 5));
  waiting_ += static_cast<char>(type);
  sftp::append(waiting_, id);
  waiting_ += fields;
}

void Replies::send_code(RequestId id, sftp::Code code, std::string_view text) {
  send(sftp::Type::status, id, std::uint32_t{code}, text, std::string_view());
}

void Replies::send_errno(RequestId id, int number) {
  send_code(id, code_for(number), number == 0 ? "" : error_from_errno(number).message);
}

void Replies::send_status(RequestId id, const Status& outcome) {
  if (outcome) return send_code(id, sftp::kOk);
  send_code(id,
            outcome.is(ErrorKind::not_found) ? sftp::kNoSuchFile
            : outcome.is(ErrorKind::denied)  ? sftp::kPermissionDenied
                                             : sftp::kFailure,
            outcome.error().message);
}

void Replies::flush() {
  const std::lock_guard lock(mutex_);
  write();
}

void Replies::write() {
  // The client has gone, and no file is ever left half-way under its own name.
  if (!write_all(STDOUT_FILENO, waiting_)) ::_exit(1);
  waiting_.clear();
}

Streams::Ticket Streams::open(RequestId id) {
  const std::lock_guard lock(mutex_);
  streams_[next_ticket_].requests.push_back(id);
  return next_ticket_++;
}

void Streams::ask_for_more(RequestId id, Ticket ticket) {
  const std::lock_guard lock(mutex_);
  if (!streams_.contains(ticket)) return replies_.send_code(id, sftp::kEndOfFile);
  streams_[ticket].requests.push_back(id);
  answer(ticket);
}

void Streams::add(Ticket ticket, std::string part, bool is_last) {
  const std::lock_guard lock(mutex_);
  Stream& stream = streams_.at(ticket);
  stream.parts.push_back(std::move(part));
  stream.is_complete = is_last;
  answer(ticket);
  replies_.flush();
}

void Streams::answer(Ticket ticket) {
  auto& [requests, parts, is_complete] = streams_.at(ticket);
  for (; !requests.empty() && !parts.empty(); requests.pop_front(), parts.pop_front()) {
    const std::uint32_t is_last = is_complete && parts.size() == 1 ? 1 : 0;
    replies_.send(sftp::Type::extended_reply, requests.front(), ticket, is_last, parts.front());
  }
  if (!is_complete || !parts.empty()) return;
  for (const RequestId id : requests) replies_.send_code(id, sftp::kEndOfFile);
  streams_.erase(ticket);
}

}  // namespace stage::serve
