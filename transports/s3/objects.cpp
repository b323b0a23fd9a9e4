#include "transports/s3/objects.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/digest.hpp"
#include "base/paths.hpp"

namespace stage::s3 {

Error no_such_object() { return {ErrorKind::not_found, "there is no such file"}; }

Result<Object> Objects::describe(const Key& key, const Cancel& cancel) {
  const auto reply = api_.call({"HEAD", key}, cancel);
  if (reply) return Object::described(*reply);
  if (reply.is(ErrorKind::not_found)) return no_such_object();
  if (ends_the_run(reply)) return reply.error();
  // The answer to a HEAD has no body to say why.
  const auto told = api_.call({"GET", key, {}, {{"range", "bytes=0-0"}}}, cancel);
  if (told) return Object::described(*told);
  return told.is(ErrorKind::changed) ? reply.error() : told.error();
}

Result<std::pair<Object, std::string>> Objects::read(const Key& key, std::uint64_t offset,
                                                     std::uint64_t size, const Cancel& cancel) {
  const std::string range = fmt::format("bytes={}-{}", offset, offset + size - 1);
  auto reply =
      size == 0 ? changed_while_read() : api_.call({"GET", key, {}, {{"range", range}}}, cancel);
  if (reply.is(ErrorKind::changed)) {
    // No range is valid for an empty object.
    STAGE_ASSIGN(Object object, describe(key, cancel));
    if (size > 0 && (offset > 0 || object.entry.stamp.size > 0)) return changed_while_read();
    return std::pair(std::move(object), std::string());
  }
  if (!reply) return reply.is(ErrorKind::not_found) ? no_such_object() : reply.error();
  STAGE_ASSIGN(Object object, Object::described(*reply));
  const std::string& given = reply->header("content-range");
  if (reply->body.size() > size ||
      (given.empty() ? offset > 0 : !given.starts_with(fmt::format("bytes {}-", offset))))
    return Error{ErrorKind::failed, "the server sent another part of it than was asked for"};
  return std::pair(std::move(object), std::move(reply->body));
}

// Version 1 of the call, which every server has.
Result<Page> Objects::list(const Key& folder, const std::string& after, std::size_t most,
                           bool is_deep, const Cancel& cancel) {
  Call call{.method = "GET",
            .key = {folder.bucket},
            .query = {{"encoding-type", "url"}, {"max-keys", std::to_string(most)}},
            .answer = "ListBucketResult"};
  if (!folder.name.empty()) call.query["prefix"] = folder.name;
  if (!after.empty()) call.query["marker"] = folder.name + after;
  if (!is_deep) call.query["delimiter"] = "/";
  STAGE_ASSIGN(const Reply reply, api_.call(call, cancel));
  Page page;
  const auto add = [&](const std::string& key, std::optional<Object> object) {
    // Garage gives the folder that the marker names again.
    if (key.starts_with(folder.name) && (after.empty() || key > folder.name + after))
      page.items.emplace_back(key.substr(folder.name.size()), std::move(object));
  };
  for (const pugi::xml_node node : reply.root().children("Contents"))
    add(reply.key_in(node, "Key"), Object::listed(node));
  for (const pugi::xml_node node : reply.root().children("CommonPrefixes"))
    add(reply.key_in(node, "Prefix"), std::nullopt);
  std::ranges::sort(page.items, {}, [](const auto& item) { return std::string_view(item.first); });
  if (reply.text("IsTruncated") != "true") return page;
  // Servers disagree on how NextMarker is encoded, so it serves only for a page without keys.
  const std::string told = reply.text("NextMarker");
  page.next = !page.items.empty()             ? page.items.back().first
              : told.starts_with(folder.name) ? told.substr(folder.name.size())
                                              : "";
  if (*page.next <= after && (page.items.empty() || page.items.size() < most))
    return Error{ErrorKind::failed, "the server's listing stops short"};
  return page;
}

Result<Listing> Objects::buckets(const Cancel& cancel) {
  STAGE_ASSIGN(const Reply reply,
               api_.call({.method = "GET", .answer = "ListAllMyBucketsResult"}, cancel));
  Listing listing;
  for (const pugi::xml_node bucket : reply.root().child("Buckets").children("Bucket")) {
    if (!is_plain_name(bucket.child_value("Name"))) continue;
    listing.push_back({.name = bucket.child_value("Name"),
                       .kind = Kind::folder,
                       .mode = kUsualFolderMode,
                       .stamp = {0, {time_in(bucket, "CreationDate")}}});
  }
  sort_listing(listing);
  return listing;
}

Result<Object> Objects::put(const Key& key, Entry entry, std::string_view content,
                            bool only_if_absent, const Cancel& cancel,
                            std::function<void(std::uint64_t)> on_sent) {
  Call call{.method = "PUT",
            .key = key,
            .headers = metadata_for(entry, {{"content-md5", md5_in_base64(Md5::of(content))}}),
            .body = content,
            .on_sent = std::move(on_sent)};
  if (only_if_absent) call.headers.emplace("if-none-match", "*");
  STAGE_ASSIGN(const Reply reply, api_.call(call, cancel));
  if (reply.header("etag").empty())
    return Error{ErrorKind::failed, "the server did not confirm it", "rerun"};
  entry.stamp.size = content.size();
  return Object::written(std::move(entry), reply.header("etag"));
}

Status Objects::remove(const Key& key, const Cancel& cancel) {
  const auto removed = api_.call({"DELETE", key}, cancel);
  return removed || removed.is(ErrorKind::not_found) ? Status{} : removed.error();
}

Status confirm_spot(Objects& objects, const Key& key, const std::optional<Stamp>& replaces,
                    const Cancel& cancel) {
  const auto there = objects.describe(key, cancel);
  if (!there) return there.is(ErrorKind::not_found) ? Status{} : there.error();
  return replaces && there->holds(*replaces) ? Status{} : changed_since_scan();
}

}  // namespace stage::s3
