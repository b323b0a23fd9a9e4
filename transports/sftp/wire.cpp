#include "transports/sftp/wire.hpp"

#include <array>
#include <cerrno>

#include "base/text.hpp"

namespace stage::sftp {
namespace {

constexpr std::uint32_t kHasExtensions = 0x80000000;

constexpr std::size_t kLongestHandle = 256;
/// How far a server's clock may lag ours. A file that is newer than this may still be changing.
constexpr std::int64_t kClockAllowanceSeconds = 2;

Kind kind_of(std::uint32_t mode) {
  switch (mode & 0170000) {
    case 0100000: return Kind::file;
    case 0040000: return Kind::folder;
    case 0120000: return Kind::link;
    default: return Kind::special;
  }
}

}  // namespace

void append(std::string& out, std::uint32_t value) {
  const std::array bytes{static_cast<char>(value >> 24), static_cast<char>(value >> 16),
                         static_cast<char>(value >> 8), static_cast<char>(value)};
  out.append(bytes.data(), bytes.size());
}

void append(std::string& out, std::uint64_t value) {
  append(out, static_cast<std::uint32_t>(value >> 32));
  append(out, static_cast<std::uint32_t>(value));
}

void append(std::string& out, std::string_view text) {
  append(out, static_cast<std::uint32_t>(text.size()));
  out += text;
}

void append(std::string& out, const Attributes& attributes) {
  append(out, (attributes.mode ? kHasMode : 0) | (attributes.mtime ? kHasTimes : 0));
  if (attributes.mode) append(out, std::uint32_t{*attributes.mode});
  if (attributes.mtime) {
    append(out, static_cast<std::uint32_t>(attributes.atime));
    append(out, static_cast<std::uint32_t>(kCapabilities.stored(*attributes.mtime).seconds));
  }
}

std::uint32_t read_u32(const char* bytes) {
  std::uint32_t value = 0;
  for (int i = 0; i < 4; ++i) value = value << 8 | static_cast<unsigned char>(bytes[i]);
  return value;
}

std::string_view Fields::take(std::size_t count) {
  ok_ = ok_ && count <= rest_.size();
  const std::string_view taken = ok_ ? rest_.substr(0, count) : std::string_view();
  rest_.remove_prefix(ok_ ? count : rest_.size());
  return taken;
}

std::uint32_t Fields::u32() {
  const std::string_view bytes = take(4);
  return ok_ ? read_u32(bytes.data()) : 0;
}

std::uint64_t Fields::u64() {
  const std::uint64_t high = u32();
  return high << 32 | u32();
}

std::string_view Fields::text() { return take(u32()); }

std::optional<Entry> Fields::entry() {
  Entry entry;
  const std::uint32_t present = u32();
  if ((present & kHasSize) != 0) entry.stamp.size = u64();
  if ((present & kHasOwner) != 0) entry.owner = static_cast<std::uint32_t>(u64() >> 32);
  const std::uint32_t mode = (present & kHasMode) != 0 ? u32() : 0;
  if ((present & kHasTimes) != 0) {
    entry.atime = u32();
    entry.stamp.mtime.seconds = u32();
  }
  for (std::uint32_t pairs = (present & kHasExtensions) != 0 ? u32() : 0; pairs > 0 && ok_;
       --pairs) {
    text();
    text();
  }
  entry.kind = kind_of(mode);
  entry.mode = static_cast<std::uint16_t>(mode & 07777);
  entry.unsettled_ms = unsettled_ms_of(entry.stamp.mtime);
  const std::uint32_t needed = kHasMode | (entry.kind == Kind::file ? kHasSize | kHasTimes : 0);
  if (!ok_ || (present & needed) != needed) return std::nullopt;
  return entry;
}

std::uint16_t unsettled_ms_of(Time mtime) {
  return mtime.seconds >= wall_clock().seconds - kClockAllowanceSeconds ? 1020 : 0;
}

Error too_many_names() {
  return {ErrorKind::failed, "it has more than " + counted(kMostNames, "name") + ", or " +
                                 format_bytes(kMostNameBytes) + " of them"};
}

Error malformed_reply() { return {ErrorKind::failed, "the server's reply is malformed"}; }

Error unasked_reply() {
  return {ErrorKind::failed, "the SFTP server answered a request that was never made", "",
          Reason::sftp_server};
}

Error Reply::error() const {
  Fields status = fields();
  const std::uint32_t code = status.u32();
  if (type() != Type::status || !status.ok() || code == kOk) return malformed_reply();
  switch (code) {
    case kEndOfFile: return changed_while_read();
    case kNoSuchFile: return error_from_errno(ENOENT);
    case kPermissionDenied: return error_from_errno(EACCES);
    case kBadMessage: return {ErrorKind::failed, "the name is too long, or not valid there"};
    case kUnsupported: return {ErrorKind::failed, "the server does not support this"};
    default: break;
  }
  const std::string_view reason = status.text().substr(0, 200);
  if (reason.empty() || reason == "Failure") {
    return {ErrorKind::failed, "the server refused, and gave no reason"};
  }
  return {ErrorKind::failed, "the server said: " + printable(reason)};
}

Error Reply::storage_error() const {
  Error failure = error();
  if (type() != Type::status || fields().u32() != kFailure) return failure;
  return {ErrorKind::no_space, failure.message + " (space or quota has likely run out)",
          "free some, then rerun"};
}

bool Reply::is_end_of_file() const {
  return type() == Type::status && fields().u32() == kEndOfFile;
}

Status Reply::status() const {
  Fields status = fields();
  return type() == Type::status && status.u32() == kOk && status.ok() ? Status{} : error();
}

Result<std::string> Reply::handle() const {
  Fields rest = fields();
  const std::string_view handle = rest.text();
  if (type() != Type::handle || !rest.ok() || handle.size() > kLongestHandle) return error();
  return std::string(handle);
}

Result<Entry> Reply::entry() const {
  auto entry = type() == Type::attrs ? fields().entry() : std::nullopt;
  if (!entry) return error();
  return std::move(*entry);
}

Result<std::string> Reply::name() const {
  Fields rest = fields();
  const std::uint32_t count = rest.u32();
  const std::string_view name = rest.text();
  if (type() != Type::name || !rest.ok() || count == 0 || name.empty() ||
      name.find('\0') != std::string_view::npos) {
    return error();
  }
  return std::string(name);
}

Result<std::vector<Entry>> Reply::entries() const {
  if (type() != Type::name) return error();
  std::vector<Entry> entries;
  Fields rest = fields();
  for (std::uint32_t count = rest.u32(); count > 0; --count) {
    const std::string_view name = rest.text();
    std::string_view line = rest.text();
    auto entry = rest.entry();
    if (!entry) return malformed_reply();
    // Only this line, which is like one of ls -l, counts the hard links: in its second word.
    line = trimmed(line.substr(std::min(line.find(' '), line.size())));
    entry->names =
        capped_names(parse_integer<std::uint64_t>(line.substr(0, line.find(' '))).value_or(0));
    entry->name = name;
    entries.push_back(std::move(*entry));
  }
  if (!rest.ok()) return malformed_reply();
  return entries;
}

Result<std::string> Reply::take_data() {
  Fields rest = fields();
  const std::size_t size = rest.text().size();
  if (type() != Type::data || !rest.ok()) return error();
  packet_.erase(0, 9);
  packet_.resize(size);
  return std::move(packet_);
}

}  // namespace stage::sftp
