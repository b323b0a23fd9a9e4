#pragma once

#include <string>
#include <string_view>

#include "transports/transport.hpp"

// SFTP protocol 3, as bytes.
namespace stage::sftp {

enum class Type : std::uint8_t {
  init = 1,
  version = 2,
  open = 3,
  close = 4,
  read = 5,
  write = 6,
  lstat = 7,
  fstat = 8,
  setstat = 9,
  fsetstat = 10,
  opendir = 11,
  readdir = 12,
  remove = 13,
  mkdir = 14,
  rmdir = 15,
  realpath = 16,
  stat = 17,
  rename = 18,
  readlink = 19,
  symlink = 20,
  status = 101,
  handle = 102,
  data = 103,
  name = 104,
  attrs = 105,
  extended = 200,
  extended_reply = 201,
};

constexpr std::uint32_t kOpenRead = 0x01;
constexpr std::uint32_t kOpenWrite = 0x02;
constexpr std::uint32_t kOpenNew = kOpenWrite | 0x08 | 0x20;  // CREAT and EXCL

constexpr std::string_view kPosixRename = "posix-rename@openssh.com";
constexpr std::string_view kHardlink = "hardlink@openssh.com";
constexpr std::string_view kFsync = "fsync@openssh.com";
constexpr std::string_view kLsetstat = "lsetstat@openssh.com";
constexpr std::string_view kStatvfs = "statvfs@openssh.com";
constexpr std::string_view kCopyData = "copy-data";
constexpr std::string_view kLimits = "limits@openssh.com";

constexpr std::uint32_t kHasSize = 0x1;
constexpr std::uint32_t kHasOwner = 0x2;
constexpr std::uint32_t kHasMode = 0x4;
constexpr std::uint32_t kHasTimes = 0x8;

enum Code : std::uint32_t {
  kOk = 0,
  kEndOfFile = 1,
  kNoSuchFile = 2,
  kPermissionDenied = 3,
  kFailure = 4,
  kBadMessage = 5,
  kUnsupported = 8,
};

/// Four times what OpenSSH will send. A longer reply is refused unread.
constexpr std::size_t kLongestPacket = kMiB;

/// No file system has names of more than 255 characters.
constexpr std::size_t kLongestName = 1024;
/// Of one folder.
constexpr std::size_t kMostNames = 20'000'000;
constexpr std::size_t kMostNameBytes = kGiB;

constexpr Capabilities kCapabilities{
    .whole_seconds = true, .earliest = 0, .latest = 0xFFFFFFFF, .holes = true, .is_a_disk = true};

/// Attributes to set. The protocol sets both times or neither.
struct Attributes {
  std::optional<std::uint16_t> mode;
  std::optional<Time> mtime;
  std::int64_t atime = 0;
};

void append(std::string& out, std::uint32_t value);
void append(std::string& out, std::uint64_t value);
void append(std::string& out, std::string_view text);
void append(std::string& out, const Attributes& attributes);

std::uint32_t read_u32(const char* bytes);

template <class... Fields>
void append_packet(std::string& out, Type type, std::uint32_t id, const Fields&... fields) {
  const std::size_t start = out.size();
  out.append(4, '\0');
  out += static_cast<char>(type);
  append(out, id);
  (append(out, fields), ...);
  std::string length;
  append(length, static_cast<std::uint32_t>(out.size() - start - 4));
  out.replace(start, 4, length);
}

/// Reads fields off a packet. Past its end it gives zeros, and ok() turns false.
class Fields {
public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  std::uint32_t u32();
  std::uint64_t u64();
  std::string_view text();
  /// Empty if the server left out the type, size or time.
  std::optional<Entry> entry();

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

private:
  std::string_view take(std::size_t count);

  std::string_view rest_;
  bool ok_ = true;
};

/// One answer. Each accessor gives the server's error, if that is what came instead.
class Reply {
public:
  /// A packet without its length: type, id, fields. At least five bytes.
  explicit Reply(std::string packet) : packet_(std::move(packet)) {}

  [[nodiscard]] Type type() const { return static_cast<Type>(packet_[0]); }
  [[nodiscard]] std::uint32_t id() const { return read_u32(packet_.data() + 1); }
  [[nodiscard]] Fields fields() const { return Fields(std::string_view(packet_).substr(5)); }

  [[nodiscard]] bool is_end_of_file() const;
  [[nodiscard]] Status status() const;
  [[nodiscard]] Result<std::string> handle() const;
  [[nodiscard]] Result<Entry> entry() const;
  /// The one name of a REALPATH or READLINK.
  [[nodiscard]] Result<std::string> name() const;
  /// A READDIR's entries, "." and ".." included.
  [[nodiscard]] Result<std::vector<Entry>> entries() const;
  Result<std::string> take_data();

  /// The error of a request that takes up space. OpenSSH gives no reason for a full disk or quota.
  [[nodiscard]] Error storage_error() const;
  /// For a reply that is not of the kind that was asked for.
  [[nodiscard]] Error error() const;

private:
  std::string packet_;
};

std::uint16_t unsettled_ms_of(Time mtime);

Error too_many_names();
Error malformed_reply();
Error unasked_reply();

}  // namespace stage::sftp
