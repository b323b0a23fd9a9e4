#include "tests/support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <random>

#include "tests/support/check.hpp"

namespace stage::test {
namespace {

struct stat status_of(const fs::path& path) {
  struct stat status {};
  check(lstat(path.c_str(), &status) == 0, "lstat " + path.string());
  return status;
}

void put(const fs::path& path, int flags, std::int64_t offset, std::string_view content) {
  fs::create_directories(path.parent_path());
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0644);
  check(fd >= 0, "open " + path.string());
  lseek(fd, offset, SEEK_SET);
  const ssize_t written = write(fd, content.data(), content.size());
  close(fd);
  check(written == static_cast<ssize_t>(content.size()), "write " + path.string());
}

}  // namespace

void write_file(const fs::path& path, std::string_view content) {
  static std::atomic<std::int64_t> clock{1'600'000'000};
  put(path, O_TRUNC, 0, content);
  set_mtime(path, clock += 10);
}

void write_script(const fs::path& path, const std::string& body) {
  write_file(path, "#!/bin/sh\n" + body + "\n");
  set_mode(path, 0755);
}

void append_file(const fs::path& path, std::string_view content) {
  put(path, O_APPEND, 0, content);
}

void write_at(const fs::path& path, std::int64_t offset, std::string_view content) {
  put(path, 0, offset, content);
}

std::string read_file(const fs::path& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  return error ? "" : read_at(path, 0, size);
}

std::string read_at(const fs::path& path, std::int64_t offset, std::size_t size) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return "";
  std::string content(size, '\0');
  const ssize_t count = pread(fd, content.data(), size, offset);
  close(fd);
  content.resize(count < 0 ? 0 : count);
  return content;
}

std::string random_bytes(std::size_t size, std::uint64_t seed) {
  std::mt19937_64 generator{seed};
  std::string bytes(size + 8, '\0');
  for (std::size_t at = 0; at < size; at += 8) {
    const std::uint64_t word = generator();
    std::memcpy(bytes.data() + at, &word, 8);
  }
  bytes.resize(size);
  return bytes;
}

unsigned mode_of(const fs::path& path) { return status_of(path).st_mode & 07777; }

void set_mode(const fs::path& path, unsigned mode) {
  check(chmod(path.c_str(), mode) == 0, "chmod " + path.string());
}

std::int64_t mtime_of(const fs::path& path) { return status_of(path).st_mtime; }

void set_mtime(const fs::path& path, std::int64_t seconds) {
  const timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = seconds}};
  check(utimensat(AT_FDCWD, path.c_str(), times, AT_SYMLINK_NOFOLLOW) == 0,
        "utimensat " + path.string());
}

std::uint64_t inode_of(const fs::path& path) { return status_of(path).st_ino; }

unsigned group_of(const fs::path& path) { return status_of(path).st_gid; }

void remove_tree(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(fs::symlink_status(path, ignored))) {
    fs::permissions(path, fs::perms::owner_all, ignored);
    for (const auto& entry : fs::directory_iterator{path, ignored}) remove_tree(entry.path());
  }
  fs::remove(path, ignored);
}

}  // namespace stage::test
