#include "transports/s3/multipart.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "transports/s3/objects.hpp"

namespace stage::s3 {
namespace {

constexpr std::uint64_t kSmallestPart = 2 * kBlockSize;
/// A size may be only a guess.
constexpr std::uint64_t kPartsPlanned = 9000;

std::string list_of(const Multipart::Parts& parts) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("CompleteMultipartUpload");
  for (const auto& [number, part] : parts) {
    pugi::xml_node item = root.append_child("Part");
    item.append_child("PartNumber").text() = std::to_string(number).c_str();
    item.append_child("ETag").text() = ('"' + part.etag + '"').c_str();
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return text.str();
}

/// What nearly every server makes of them.
std::string likely_etag(const Multipart::Parts& parts) {
  std::string sums;
  for (const auto& [number, part] : parts) sums += from_hex(part.etag).value_or("");
  return fmt::format("{}-{}", Md5::of(sums), parts.size());
}

}  // namespace

std::uint64_t Multipart::part_size_for(std::uint64_t size) {
  return std::max(kSmallestPart, (size / kPartsPlanned / kBlockSize + 1) * kBlockSize);
}

Result<std::vector<Multipart::Unfinished>> Multipart::unfinished(Api& api, const Key& start,
                                                                 const Cancel& cancel) {
  Call call{.method = "GET",
            .key = {start.bucket},
            .query = {{"uploads", ""}, {"encoding-type", "url"}},
            .answer = "ListMultipartUploadsResult"};
  if (!start.name.empty()) call.query["prefix"] = start.name;
  for (std::vector<Unfinished> all;;) {
    STAGE_ASSIGN(const Reply reply, api.call(call, cancel));
    for (const pugi::xml_node upload : reply.root().children("Upload"))
      all.push_back({reply.key_in(upload, "Key"), upload.child_value("UploadId"),
                     reply.time("date").value_or(0) - time_in(upload, "Initiated")});
    if (reply.text("IsTruncated") != "true") return all;
    if (all.empty() || all.back().id == call.query["upload-id-marker"])
      return Error{ErrorKind::failed, "the server's list of uploads stops short"};
    call.query["key-marker"] = all.back().key;
    call.query["upload-id-marker"] = all.back().id;
  }
}

Status Multipart::create(http::Headers metadata, const Cancel& cancel) {
  STAGE_ASSIGN(const Reply reply, api.call({.method = "POST",
                                            .key = key,
                                            .query = {{"uploads", ""}},
                                            .headers = std::move(metadata),
                                            .answer = "InitiateMultipartUploadResult"},
                                           cancel));
  id = reply.text("UploadId");
  // Without one, a part would be taken for the whole object.
  return id.empty() ? Error{ErrorKind::failed, "the server did not begin its upload"} : Status{};
}

Result<Multipart::Part> Multipart::send(std::size_t number, std::string_view data,
                                        const std::string& md5,
                                        std::function<void(std::uint64_t)> on_sent,
                                        const Cancel& cancel) const {
  STAGE_ASSIGN(const Reply reply,
               api.call({.method = "PUT",
                         .key = key,
                         .query = {{"partNumber", std::to_string(number)}, {"uploadId", id}},
                         .headers = {{"content-md5", md5_in_base64(md5)}},
                         .body = data,
                         .on_sent = std::move(on_sent)},
                        cancel));
  return Part{bare_etag(reply.header("etag")), data.size()};
}

Result<Multipart::Part> Multipart::copy(std::size_t number, http::Headers source,
                                        std::uint64_t offset, std::uint64_t size,
                                        const Cancel& cancel) const {
  source["x-amz-copy-source-range"] = fmt::format("bytes={}-{}", offset, offset + size - 1);
  STAGE_ASSIGN(const Reply reply,
               api.call({.method = "PUT",
                         .key = key,
                         .query = {{"partNumber", std::to_string(number)}, {"uploadId", id}},
                         .headers = std::move(source),
                         .answer = "CopyPartResult",
                         .patience = kPatienceForACopy},
                        cancel));
  return Part{bare_etag(reply.text("ETag")), size};
}

Result<Multipart::Parts> Multipart::stored_parts(const Cancel& cancel) const {
  Call call{.method = "GET", .key = key, .query = {{"uploadId", id}}, .answer = "ListPartsResult"};
  for (Parts parts;;) {
    STAGE_ASSIGN(const Reply reply, api.call(call, cancel));
    const std::size_t known = parts.size();
    for (const pugi::xml_node part : reply.root().children("Part"))
      parts[part.child("PartNumber").text().as_uint()] = {bare_etag(part.child_value("ETag")),
                                                          part.child("Size").text().as_ullong()};
    if (reply.text("IsTruncated") != "true" || parts.size() == known) return parts;
    call.query["part-number-marker"] = std::to_string(parts.rbegin()->first);
  }
}

Result<std::string> Multipart::complete(const Parts& parts, const Cancel& cancel) const {
  const std::string body = list_of(parts);
  const auto reply = api.call({.method = "POST",
                               .key = key,
                               .query = {{"uploadId", id}},
                               .headers = {{"content-type", "application/xml"}},
                               .body = body,
                               .answer = "CompleteMultipartUploadResult",
                               .patience = kPatienceForACopy},
                              cancel);
  if (reply && !reply->text("ETag").empty()) return reply->text("ETag");
  if (!reply && !reply.is(ErrorKind::not_found)) return reply.error();
  // An earlier try may have worked, and its answer been lost.
  STAGE_ASSIGN(const Object there, Objects(api).describe(key, cancel));
  return reply || there.etag == likely_etag(parts) ? Result<std::string>(there.etag)
                                                   : reply.error();
}

Status Multipart::abort(bool is_tried_once, const Cancel& cancel) const {
  // Without an id, this would delete the object.
  if (id.empty()) return {};
  const auto reply = api.call(
      {.method = "DELETE", .key = key, .query = {{"uploadId", id}}, .is_tried_once = is_tried_once},
      cancel);
  return reply || reply.is(ErrorKind::not_found) ? Status{} : reply.error();
}

}  // namespace stage::s3
