// Usage: sftp_filter SFTP_SERVER FAULTS_FILE
//
// An SFTP subsystem that runs the real server and spoils the packets that FAULTS_FILE names (see
// sftp_faults.hpp). Until a stall every request reaches the server, so replies keep their order.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "tests/support/sftp_faults.hpp"

namespace {

using stage::test::SftpCounters;
using stage::test::SftpFaults;

enum class Type : unsigned char {
  version = 2,
  open = 3,
  close = 4,
  read = 5,
  write = 6,
  setstat = 9,
  fsetstat = 10,
  remove = 13,
  mkdir = 14,
  rmdir = 15,
  rename = 18,
  symlink = 20,
  handle = 102,
  name = 104,
  extended = 200,
};

constexpr std::uint32_t permission_denied = 3;
constexpr std::uint32_t failure = 4;
constexpr std::uint32_t unsupported = 8;
constexpr std::size_t body = 5;  // after the type and the request id

std::string encoded(std::uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::string encoded(const std::string& text) {
  return encoded(static_cast<std::uint32_t>(text.size())) + text;
}

std::uint32_t number_at(const std::string& packet, std::size_t offset) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    value = value << 8 | static_cast<unsigned char>(packet.at(offset + i));
  }
  return value;
}

std::string text_at(const std::string& packet, std::size_t offset) {
  return packet.substr(offset + 4, number_at(packet, offset));
}

bool opens_for_writing(const std::string& packet) {
  constexpr std::uint32_t for_writing = 2;
  return (number_at(packet, body + 4 + number_at(packet, body)) & for_writing) != 0;
}

// Leaves out FSETSTAT, which touches only a file that is still being written.
bool changes_something(const std::string& packet) {
  switch (static_cast<Type>(packet[0])) {
    case Type::open: return opens_for_writing(packet);
    case Type::write:
    case Type::setstat:
    case Type::remove:
    case Type::mkdir:
    case Type::rmdir:
    case Type::rename:
    case Type::symlink: return true;
    case Type::extended: {
      const std::string name = text_at(packet, body);
      return name == "posix-rename@openssh.com" || name == "hardlink@openssh.com" ||
             name == "copy-data";
    }
    default: return false;
  }
}

bool fill(int fd, std::string& buffer) {
  for (std::size_t done = 0; done < buffer.size();) {
    const ssize_t count = read(fd, buffer.data() + done, buffer.size() - done);
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

bool drain(int fd, const std::string& buffer) {
  for (std::size_t done = 0; done < buffer.size();) {
    const ssize_t count = write(fd, buffer.data() + done, buffer.size() - done);
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

// A packet that `edit` empties is dropped.
template <class Edit>
void pump(int from, int to, Edit edit) {
  std::string length(4, '\0');
  std::string packet;
  while (fill(from, length)) {
    packet.resize(number_at(length, 0));
    if (!fill(from, packet)) break;
    edit(packet);
    if (!packet.empty() && !drain(to, encoded(packet))) break;
  }
  close(to);
}

// Each channel has its own filter, and all of them must fill the same disk.
SftpCounters* map_shared_counters(const std::string& path) {
  const int fd = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (fd < 0 || ftruncate(fd, sizeof(SftpCounters)) != 0) _exit(1);
  return static_cast<SftpCounters*>(
      mmap(nullptr, sizeof(SftpCounters), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
}

class Filter {
public:
  explicit Filter(const std::string& path) : counters_{map_shared_counters(path + ".counters")} {
    std::ifstream file{path};
    file >> faults_;
  }

  void edit_request(std::string& packet) {
    const std::lock_guard lock{mutex_};
    const std::uint32_t id = number_at(packet, 1);
    if (stalls(id, packet)) return packet.clear();
    switch (static_cast<Type>(packet[0])) {
      case Type::open: note_open(id, packet); break;
      case Type::read: shorten_read(packet); break;
      case Type::write: spoil_write(id, packet); break;
      case Type::close:
        if (writable_.erase(text_at(packet, body)) > 0 && faults_.fail_close) {
          verdicts_[id] = failure;
        }
        break;
      case Type::setstat:
      case Type::fsetstat:
        if (faults_.refuse_setstat) refuse(id, packet, permission_denied);
        break;
      case Type::extended:
        if (faults_.no_extensions) {
          refuse(id, packet, unsupported);
        } else if (faults_.fail_close && text_at(packet, body) == "fsync@openssh.com") {
          refuse(id, packet, failure);
        }
        break;
      default: break;
    }
  }

  void edit_reply(std::string& packet) {
    const std::lock_guard lock{mutex_};
    const auto type = static_cast<Type>(packet[0]);
    if (type == Type::version) {
      if (faults_.no_extensions) packet.resize(body);
      return;
    }
    const std::uint32_t id = number_at(packet, 1);
    if (changing_.erase(id) > 0) ++std::atomic_ref{counters_->changes_answered};
    if (opening_.erase(id) > 0 && type == Type::handle) writable_.insert(text_at(packet, body));
    if (type == Type::name) rename_entries(packet);
    if (const auto verdict = verdicts_.extract(id)) {
      packet =
          packet.substr(0, body) + encoded(verdict.mapped()) + encoded("Failure") + encoded("");
    }
  }

private:
  bool stalls(std::uint32_t id, const std::string& packet) {
    if (faults_.stall_after == 0) return false;
    const std::atomic_ref asked{counters_->changes_asked};
    if (!changes_something(packet)) return asked > faults_.stall_after;
    if (++asked > faults_.stall_after) return true;
    changing_.insert(id);
    return false;
  }

  // The server answers an unknown extension with a status and does nothing else.
  void refuse(std::uint32_t id, std::string& packet, std::uint32_t status) {
    packet = static_cast<char>(Type::extended) + encoded(id) + encoded("nothing");
    verdicts_[id] = status;
  }

  void note_open(std::uint32_t id, const std::string& packet) {
    const std::string path = text_at(packet, body);
    if (opens_for_writing(packet)) opening_.insert(id);
    if (!faults_.vanish.empty() && path.ends_with(faults_.vanish)) unlink(path.c_str());
  }

  void shorten_read(std::string& packet) const {
    const std::size_t length = packet.size() - 4;
    if (faults_.longest_read > 0 && number_at(packet, length) > faults_.longest_read) {
      packet.replace(length, 4, encoded(faults_.longest_read));
    }
  }

  void spoil_write(std::uint32_t id, std::string& packet) {
    const std::size_t data = body + 4 + number_at(packet, body) + 8 + 4;
    const std::size_t size = packet.size() - data;
    if ((faults_.space > 0 &&
         (std::atomic_ref{counters_->bytes_written} += size) > faults_.space) ||
        (!faults_.full_while_there.empty() &&
         ::access(faults_.full_while_there.c_str(), F_OK) == 0)) {
      refuse(id, packet, failure);
    } else if (faults_.fail_close) {
      std::fill_n(packet.data() + data, size, '?');
    } else if (faults_.sparse && size > 0 && packet[data] == '\0' &&
               std::memcmp(packet.data() + data, packet.data() + data + 1, size - 1) == 0) {
      refuse(id, packet, 0);
    }
  }

  void rename_entries(std::string& packet) const {
    for (const auto& [real, shown] : faults_.listed_as) {
      const std::size_t at = packet.find(encoded(real));
      if (at != std::string::npos) packet.replace(at, 4 + real.size(), encoded(shown));
    }
  }

  SftpFaults faults_;
  SftpCounters* counters_;
  std::mutex mutex_;
  std::set<std::uint32_t> opening_;
  std::set<std::uint32_t> changing_;
  std::set<std::string> writable_;
  std::map<std::uint32_t, std::uint32_t> verdicts_;
};

}  // namespace

int main(int argc, char** argv) {
  int requests[2];
  int replies[2];
  if (argc != 3 || pipe2(requests, O_CLOEXEC) != 0 || pipe2(replies, O_CLOEXEC) != 0) return 1;
  if (fork() == 0) {
    dup2(requests[0], STDIN_FILENO);
    dup2(replies[1], STDOUT_FILENO);
    execl(argv[1], argv[1], nullptr);
    _exit(127);
  }
  close(requests[0]);
  close(replies[1]);

  Filter filter{argv[2]};
  std::thread{[&] {
    pump(STDIN_FILENO, requests[1], [&](std::string& packet) { filter.edit_request(packet); });
  }}.detach();
  pump(replies[0], STDOUT_FILENO, [&](std::string& packet) { filter.edit_reply(packet); });
  _exit(0);
}
