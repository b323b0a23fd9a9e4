#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.hpp"

// Descriptors and small files on this machine. Errors give the cause; callers add the path.
namespace stage {

class Fd {
public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Fd() { (void)close(); }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  /// NFS reports a full quota here.
  Status close();

private:
  int number_ = -1;
};

/// Turns a system call's -1 into its error.
Status checked(long returned);

Result<Fd> open_file(const std::string& path, int flags, unsigned mode = 0600);
Status write_all(int fd, std::string_view bytes);

Status write_at(int fd, std::uint64_t offset, std::string_view bytes);
/// Shorter than `size` only at the end of the file.
Result<std::string> read_at(int fd, std::uint64_t offset, std::size_t size);

/// Fails once more than `limit` bytes have come.
Result<std::string> read_to_end(int fd, std::size_t limit);
Result<std::string> read_file(const std::string& path, std::size_t limit);

/// Makes `path` and its parents; the last is for this user alone.
Status make_private_folder(const std::string& path);

/// Gives `path` this content in one step, for this user alone. Missing folders are made.
Status replace_private_file(const std::string& path, std::string_view content);

/// Opens /dev/null as each of stdin, stdout and stderr that is closed. Otherwise the next file or
/// socket would take its number, and get our messages. Call it before anything is opened.
Status occupy_standard_streams();

void set_nonblocking(int fd);

}  // namespace stage
