#include "transports/drive/items.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "base/random.hpp"
#include "base/text.hpp"

namespace stage::drive {
namespace {

constexpr const char* kJson = "Content-Type: application/json; charset=UTF-8";
constexpr int kMostListingRestarts = 5;
/// Google does not say how long an unused id lasts.
constexpr std::chrono::minutes kIdLife{10};

std::string file_url(const std::string& id, http::Parameters parameters, bool upload = false) {
  parameters.push_back(kAllDrives);
  return api_url(fmt::format("{}drive/v3/files{}{}", upload ? "upload/" : "", id.empty() ? "" : "/",
                             http::url_encoded(id)),
                 parameters);
}

/// Its Content-Type header, and its body.
std::pair<std::string, std::string> multipart(const Metadata& metadata, std::string_view type,
                                              std::string_view content) {
  const std::string boundary = random_hex(48);
  return {
      "Content-Type: multipart/related; boundary=" + boundary,
      fmt::format("--{0}\r\n{1}\r\n\r\n{2}\r\n--{0}\r\nContent-Type: {3}\r\n\r\n{4}\r\n--{0}--\r\n",
                  boundary, kJson, metadata.dump(), type, content)};
}

Result<Json> fetch(Api& api, const std::string& url, const Cancel& cancel) {
  STAGE_ASSIGN(const http::Response response, api.call({.url = url}, cancel));
  if (auto document = Json::parse(response.body)) return *document;
  return unreadable_reply();
}

}  // namespace

std::string api_url(std::string_view path, const http::Parameters& parameters) {
  return fmt::format("{}{}?{}", kApiHost, path, http::encoded(parameters));
}

Error unreadable_reply() {
  return {ErrorKind::failed, "Google Drive's answer cannot be read",
          "rerun, and check HTTPS_PROXY"};
}

Error may_not_remove() {
  return {ErrorKind::guard,
          "your role in this shared drive lets you add files but not remove them, and a backup has "
          "to remove its lock and its old records",
          "ask a manager to make you a Content manager"};
}

Result<Node> node_in(const http::Response& response) {
  Node node = Node::from(Json::parse(response.body).value_or(Json()));
  if (node.id.empty()) return unreadable_reply();
  return node;
}

Result<AccountQuota> account_quota(Api& api, const Cancel& cancel) {
  const std::string url = api_url("drive/v3/about", {{"fields", "user/emailAddress,storageQuota"}});
  STAGE_ASSIGN(const Json about, fetch(api, url, cancel));
  return AccountQuota{.title = "Google Drive",
                      .user = about.text("/user/emailAddress"),
                      .used = about.integer("/storageQuota/usage"),
                      .limit = about.integer("/storageQuota/limit"),
                      .in_trash = about.integer("/storageQuota/usageInDriveTrash")};
}

Result<Node> Items::get(const std::string& id, const Cancel& cancel) {
  const std::string url = file_url(
      id, {{"fields", fmt::format("{},parents,capabilities/canTrashChildren", kNodeFields)}});
  STAGE_ASSIGN(const http::Response response, api_.call({.url = url}, cancel));
  return node_in(response);
}

Status Items::check_right_to_remove_in(const std::string& folder, const Cancel& cancel) {
  STAGE_ASSIGN(const Node found, get(folder, cancel));
  return !found.is_in_a_shared_drive || found.may_trash_children ? Status{} : may_not_remove();
}

Result<std::vector<Node>> Items::search(const Search& search, const Cancel& cancel) {
  http::Parameters parameters{
      {"q", fmt::format("({}) and trashed = false", search.query)},
      {"pageSize", "1000"},
      {"fields", fmt::format("nextPageToken,incompleteSearch,files({}{})", kNodeFields,
                             search.with_parents ? ",parents" : "")},
      {"includeItemsFromAllDrives", "true"},
      {"corpora", shared_drive_.empty() ? "" : "drive"},
      {"driveId", shared_drive_},
      {"pageToken", ""}};
  std::string& page_token = parameters.back().second;
  std::vector<Node> nodes;
  // Pages can overlap.
  std::unordered_set<std::string> seen;
  for (int restarts = 0;;) {
    const auto page = fetch(api_, file_url("", parameters), cancel);
    const bool start_over = page ? page->text("/incompleteSearch") == "true"
                                 : page.is(ErrorKind::failed) && !page_token.empty();
    if (start_over && restarts++ < kMostListingRestarts) {
      page_token.clear();
      nodes.clear();
      seen.clear();
      continue;
    }
    STAGE_TRY(page);
    if (start_over)
      return Error{ErrorKind::failed, "Google Drive lists only part of it", "rerun later"};
    for (const Json& file : page->items("/files")) {
      if (seen.insert(file.text("/id")).second) nodes.push_back(Node::from(file));
    }
    page_token = page->text("/nextPageToken");
    if (page_token.empty() || search.first_page_only) return nodes;
  }
}

Result<std::string> Items::new_id(const Cancel& cancel) {
  const std::lock_guard lock(ids_mutex_);
  if (ids_.empty() || Steady::now() - ids_made_ > kIdLife) {
    STAGE_ASSIGN(const Json made,
                 fetch(api_, api_url("drive/v3/files/generateIds", {{"count", "1000"}}), cancel));
    ids_.clear();
    for (const Json& id : made.items("/ids")) ids_.push_back(id.text(""));
    ids_made_ = Steady::now();
    if (ids_.empty()) return unreadable_reply();
  }
  std::string id = std::move(ids_.back());
  ids_.pop_back();
  return id;
}

Result<std::string> Items::new_id_in(const std::string& folder, const Cancel& cancel) {
  STAGE_ASSIGN(std::string id, new_id(cancel));
  recent_.expect(folder, id);
  return id;
}

Result<Node> Items::write(const char* method, const std::string& id, const Metadata& metadata,
                          std::optional<std::string_view> content, http::Parameters parameters,
                          const Cancel& cancel) {
  std::string type = kJson;
  std::string body = metadata.dump();
  if (content) {
    std::tie(type, body) = multipart(metadata, "application/octet-stream", *content);
    parameters.emplace_back("uploadType", "multipart");
  }
  parameters.emplace_back("fields", kNodeFields);
  const http::Request request{
      method, file_url(id, std::move(parameters), content.has_value()), {type}, body};
  STAGE_ASSIGN(const http::Response response, api_.call(request, cancel));
  return node_in(response);
}

bool Items::id_stayed_unused(const std::string& id, const Cancel& cancel) {
  if (!get(id, cancel).is(ErrorKind::not_found)) return false;
  const std::lock_guard lock(ids_mutex_);
  ids_.clear();
  return true;
}

Result<Node> Items::create(Metadata metadata, std::optional<std::string_view> content,
                           const Cancel& cancel) {
  for (bool first = true;; first = false) {
    STAGE_ASSIGN(const std::string id, new_id_in(metadata.parent(), cancel));
    auto made = write("POST", "", metadata.id(id), content, {}, cancel);
    // The id is in use, so an earlier try landed. libcurl may have made that one by itself.
    if (made.is(ErrorKind::changed)) return get(id, cancel);
    if (!first || !made.is(ErrorKind::failed) || !id_stayed_unused(id, cancel)) return made;
  }
}

Result<Node> Items::copy(const std::string& original, Metadata metadata, const Cancel& cancel) {
  STAGE_ASSIGN(const std::string id, new_id_in(metadata.parent(), cancel));
  const std::string body = metadata.id(id).dump();
  const auto copied = api_.call({"POST",
                                 api_url("drive/v3/files/" + http::url_encoded(original) + "/copy",
                                         {{"fields", kNodeFields}, kAllDrives}),
                                 {kJson},
                                 body},
                                cancel, Api::Patience::little);
  if (copied.is(ErrorKind::changed)) return get(id, cancel);
  STAGE_TRY(copied);
  return node_in(*copied);
}

// A document takes no id made beforehand, so a tag shows whether a try has landed.
Result<Node> Items::convert(const std::string& parent, Metadata metadata, const std::string& type,
                            std::string_view content, const Cancel& cancel) {
  const std::string tag = random_hex(24);
  const auto [header, body] =
      multipart(metadata.field("properties/stage-import", tag), type, content);
  const Search tagged{fmt::format("{} and properties has {{key='stage-import' and value='{}'}}",
                                  in_folder(parent), tag)};
  for (Api::Tries tries(api_, cancel);;) {
    STAGE_ASSIGN(const bool answered,
                 tries.send({"POST",
                             file_url("", {{"uploadType", "multipart"}, {"fields", kNodeFields}},
                                      /*upload=*/true),
                             {header},
                             body}));
    // libcurl may have sent it twice by itself.
    auto made = search(tagged, cancel);
    if (!answered) STAGE_TRY(made);
    if (!answered && made->empty()) continue;
    STAGE_ASSIGN(Node kept, answered ? node_in(tries.response) : made->front());
    for (const Node& twin : made ? *made : std::vector<Node>()) {
      if (twin.id != kept.id) STAGE_TRY(erase(twin.id, cancel));
    }
    return kept;
  }
}

Result<Node> Items::update(const std::string& id, const Metadata& metadata,
                           std::optional<std::string_view> content, const Cancel& cancel) {
  return write("PATCH", id, metadata, content, {}, cancel);
}

Result<Node> Items::move(const Node& node, const std::string& folder, const Metadata& metadata,
                         const Cancel& cancel) {
  for (const std::string& either : {node.parent, folder}) recent_.expect(either, node.id);
  http::Parameters parents;
  if (folder != node.parent) parents = {{"addParents", folder}, {"removeParents", node.parent}};
  auto moved = write("PATCH", node.id, metadata, std::nullopt, parents, cancel);
  if (moved || ends_the_run(moved)) return moved;
  // After a lost reply, the second try may be refused for the parent that the first one removed.
  auto now = get(node.id, cancel);
  return now && now->parent == folder && folder != node.parent ? now : moved;
}

Status Items::trash(const std::string& id, const Cancel& cancel) {
  STAGE_TRY(update(id, Metadata().trashed(), std::nullopt, cancel));
  return {};
}

Status Items::erase(const std::string& id, const Cancel& cancel) {
  const auto erased = api_.call({"DELETE", file_url(id, {})}, cancel);
  if (erased) return {};
  if (!erased.is(ErrorKind::denied) && !erased.is(ErrorKind::not_found)) return erased.error();
  // A member who may only trash can get a 404 too.
  const Status trashed = trash(id, cancel);
  return trashed.is(ErrorKind::not_found) ? Status{} : trashed;
}

Result<std::string> Items::start_upload(const std::string& replaced_id, const Metadata& metadata,
                                        std::optional<std::uint64_t> size, const Cancel& cancel) {
  const std::string body = metadata.dump();
  http::Request request{
      replaced_id.empty() ? "POST" : "PATCH",
      file_url(replaced_id, {{"uploadType", "resumable"}, {"fields", kNodeFields}},
               /*upload=*/true),
      {kJson, "X-Upload-Content-Type: application/octet-stream"},
      body};
  if (size) request.headers.push_back(fmt::format("X-Upload-Content-Length: {}", *size));
  STAGE_ASSIGN(http::Response response, api_.call(request, cancel));
  // Our access token will be sent to this address, so it must be Google's.
  if (!response.header("location").starts_with(kApiHost)) return unreadable_reply();
  return response.header("location");
}

Result<std::string> Items::read(const std::string& id, std::uint64_t offset, std::uint64_t size,
                                const Cancel& cancel) {
  auto data = read_from(file_url(id, {{"alt", "media"}}), offset, size, cancel);
  // Only after a refusal, as Drive takes it from a file's owner alone.
  if (!data.is(ErrorKind::failed) || !api_.leave.flagged_files) return data;
  return read_from(file_url(id, {{"alt", "media"}, {"acknowledgeAbuse", "true"}}), offset, size,
                   cancel);
}

Result<std::string> Items::read_from(const std::string& url, std::uint64_t offset,
                                     std::uint64_t size, const Cancel& cancel) {
  std::string data;
  for (Api::Tries tries(api_, cancel); data.size() < size;) {
    const std::uint64_t from = offset + data.size();
    const auto whole =
        tries.send({"GET", url, {fmt::format("Range: bytes={}-{}", from, offset + size - 1)}});
    if (whole.is(ErrorKind::changed)) return changed_while_read();
    STAGE_TRY(whole);
    // What came of a download that was cut is kept. A 200 ignores the range.
    std::string& body = tries.response.body;
    if (tries.response.status == 200) body.erase(0, from);
    if (tries.response.status / 100 != 2) body.clear();
    if (!body.empty()) tries.made_progress();
    data.empty() ? data = std::move(body) : data += body;
    if (*whole && data.size() < size) return changed_while_read();
  }
  data.resize(size);
  return data;
}

}  // namespace stage::drive
