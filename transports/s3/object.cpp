#include "transports/s3/object.hpp"

#include <fmt/format.h>

#include "base/base64.hpp"
#include "base/text.hpp"

namespace stage::s3 {
namespace {

constexpr const char* kTimeHeader = "x-amz-meta-mtime";
constexpr const char* kModeHeader = "x-amz-meta-mode";
/// Its value is the version of this way to store a link.
constexpr const char* kLinkHeader = "x-amz-meta-stage-link";
constexpr std::uint64_t kLongestLink = 4096;
constexpr std::int32_t kSecondInNanos = 1'000'000'000;

/// Seconds with a fraction, as rclone writes them.
std::optional<Time> parse_time(std::string_view text) {
  const auto parts = split(text, '.');
  std::string fraction(parts.size() == 2 ? parts[1] : "");
  fraction.resize(9, '0');
  const auto seconds = parse_integer<std::int64_t>(parts[0]);
  const auto nanos = parse_integer<std::uint32_t>(fraction);
  if (!seconds || !nanos || parts.size() > 2 || *seconds == INT64_MIN) return std::nullopt;
  const auto part = static_cast<std::int32_t>(*nanos);
  return text.starts_with('-') && part > 0 ? Time{*seconds - 1, kSecondInNanos - part}
                                           : Time{*seconds, part};
}

std::string time_text(Time time) {
  if (time.nanos == 0) return std::to_string(time.seconds);
  if (time.seconds >= 0) return fmt::format("{}.{:09}", time.seconds, time.nanos);
  return fmt::format("-{}.{:09}", -(time.seconds + 1), kSecondInNanos - time.nanos);
}

unsigned type_bits(Kind kind) {
  return kind == Kind::folder ? 0040000 : kind == Kind::link ? 0120000 : 0100000;
}

/// Some programs write a mode in decimal, which as octal would have no known type.
std::optional<std::uint16_t> parse_mode(std::string_view text, int base) {
  const auto mode = parse_integer<unsigned>(text, base);
  const unsigned type = mode.value_or(0) & ~07777U;
  if (!mode || (type != 0 && type != type_bits(Kind::file) && type != type_bits(Kind::folder)))
    return std::nullopt;
  return static_cast<std::uint16_t>(*mode & 07777);
}

std::string_view s3cmd_attribute(const http::Response& answer, std::string_view name) {
  for (const std::string_view pair : split(answer.header("x-amz-meta-s3cmd-attrs"), '/')) {
    if (const auto sides = split(pair, ':'); sides[0] == name) return sides.back();
  }
  return {};
}

std::string known_md5(const http::Response& answer, const std::string& etag) {
  // Under any key but the server's own, and for Swift's large objects, it only looks like an MD5.
  const bool is_opaque =
      contains(answer.header("x-amz-server-side-encryption"), "kms") ||
      !answer.header("x-amz-server-side-encryption-customer-algorithm").empty() ||
      !answer.header("x-static-large-object").empty() ||
      !answer.header("x-object-manifest").empty();
  if (etag.size() == 32 && from_hex(etag) && !is_opaque) return lowercase(etag);
  const auto by_rclone = from_base64(split(answer.header("x-amz-meta-md5chksum"), '=')[0]);
  return by_rclone && by_rclone->size() == 16 ? to_hex(*by_rclone) : "";
}

void take_link(const http::Response& answer, Entry& entry) {
  const std::string& version = answer.header(kLinkHeader);
  if (version.empty()) return;
  const bool is_known = version == "1" && entry.stamp.size <= kLongestLink;
  entry.kind = is_known ? Kind::link : Kind::special;
  entry.mode = 0777;
  if (!is_known) entry.target = "a link that a later stage wrote";
}

}  // namespace

Object Object::written(Entry entry, std::string_view etag) {
  Object object{std::move(entry), bare_etag(etag)};
  // Never zero, and never with the mark of an optional token.
  object.entry.stamp.token = (Digest::of(object.etag).low >> 1) | 1;
  return object;
}

Object Object::listed(pugi::xml_node contents) {
  const Stamp stamp{contents.child("Size").text().as_ullong(), {time_in(contents, "LastModified")}};
  return written({.mode = kUsualFileMode, .stamp = stamp}, contents.child_value("ETag"));
}

Result<Object> Object::described(const http::Response& answer) {
  const std::string& range = answer.header("content-range");
  const auto size = parse_integer<std::uint64_t>(
      range.empty() ? std::string_view(answer.header("content-length")) : split(range, '/').back());
  if (!size || answer.header("etag").empty())
    return Error{ErrorKind::failed, "the server's answer lacks its size or its ETag",
                 "check that the endpoint is an S3 server's"};
  const Time stored{answer.time("last-modified").value_or(0)};
  auto mtime = parse_time(answer.header(kTimeHeader));
  if (!mtime) mtime = parse_time(s3cmd_attribute(answer, "mtime"));
  Object object = written({.stamp = {*size, mtime.value_or(stored)}, .is_undated = !mtime},
                          answer.header("etag"));
  object.entry.mode =
      parse_mode(answer.header(kModeHeader), 8)
          .value_or(parse_mode(s3cmd_attribute(answer, "mode"), 10).value_or(kUsualFileMode));
  take_link(answer, object.entry);
  object.md5 = known_md5(answer, object.etag);
  for (const auto& [name, value] : answer.headers) {
    if (name.starts_with("x-amz-meta-") ||
        is_among(name,
                 "content-type content-encoding content-disposition content-language cache-control "
                 "expires x-amz-storage-class x-amz-server-side-encryption "
                 "x-amz-server-side-encryption-aws-kms-key-id"))
      object.metadata.emplace(name, value);
  }
  return object;
}

http::Headers metadata_for(const Entry& entry, http::Headers others) {
  others[kTimeHeader] = time_text(entry.stamp.mtime);
  others[kModeHeader] = fmt::format("{:o}", type_bits(entry.kind) | entry.mode);
  if (entry.kind == Kind::link) others[kLinkHeader] = "1";
  others.emplace("content-type", "application/octet-stream");
  return others;
}

std::string bare_etag(std::string_view etag) { return replaced(etag, '"', ""); }

std::string md5_in_base64(const std::string& md5) {
  return to_base64(from_hex(md5).value_or("")) + "==";
}

}  // namespace stage::s3
