#include "cli/gdrive/client.hpp"

#include <set>

#include "base/own_folders.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::cli::gdrive {

Client::Client(std::shared_ptr<drive::Api> api, Context& its_context)
    : context(its_context),
      cancel(its_context.interrupted),
      transport(std::move(api), "", state_folder()) {}

Error failed_to(std::string_view attempt, const Error& cause) {
  Error error = cause.within(fmt::format("Failed to {}", attempt));
  if (error.kind == ErrorKind::usage) error.kind = ErrorKind::failed;
  return error;
}

std::string file_path(const std::string& id, const std::string& kind, const std::string& other) {
  return join_path(join_path("files/" + http::url_encoded(id), kind), http::url_encoded(other));
}

Result<Json> Client::call(const char* method, const std::string& path,
                          const http::Parameters& parameters, const char* attempt,
                          const std::optional<Json>& body) {
  const std::string text = body ? body->compact() : "";
  http::Request request{method, drive::api_url("drive/v3/" + path, parameters), {}, text};
  if (body) request.headers.emplace_back("Content-Type: application/json");
  STAGE_ASSIGN(const http::Response response,
               attempting(attempt, items().api().call(request, cancel)));
  if (request.method == "DELETE") return Json();
  if (auto document = Json::parse(response.body)) return *document;
  return failed_to(attempt, drive::unreadable_reply());
}

Result<std::vector<Json>> Client::pages(const std::string& path, http::Parameters parameters,
                                        const std::string& key, const std::string& fields,
                                        const char* attempt, std::int64_t most) {
  parameters.insert(parameters.end(), {{"fields", fmt::format("nextPageToken,{}({})", key, fields)},
                                       {"pageToken", ""}});
  std::vector<Json> all;
  // Pages can overlap.
  std::set<std::string> seen;
  do {
    STAGE_ASSIGN(const Json page, call("GET", path, parameters, attempt));
    for (Json& item : page.items('/' + key)) {
      if (seen.insert(item.text("/id")).second) all.push_back(std::move(item));
      if (most > 0 && std::ssize(all) == most) return all;
    }
    parameters.back().second = page.text("/nextPageToken");
  } while (!parameters.back().second.empty());
  return all;
}

Result<Json> Client::file(const std::string& id, const std::string& fields) {
  return call("GET", file_path(id), {{"fields", fields}, drive::kAllDrives}, "get file");
}

Result<drive::Node> Client::node(const std::string& id) {
  return attempting("get file", items().get(id, cancel));
}

Result<std::vector<Json>> Client::search(const std::string& query, const std::string& fields,
                                         const std::string& order, std::int64_t most) {
  return pages("files",
               {{"q", query},
                {"orderBy", order},
                {"pageSize", std::to_string(most > 0 && most < 1000 ? most : 1000)},
                {"includeItemsFromAllDrives", "true"},
                drive::kAllDrives},
               "files", fields, "list files", most);
}

Status Client::erase(const Evidence& item) {
  return attempting("delete file", items().erase(item.path(), cancel));
}

Status Client::erase_revision(const std::string& file_id, const Evidence& revision) {
  const auto erased =
      call("DELETE", file_path(file_id, "revisions", revision.path()), {}, "delete revision");
  // It was there a moment ago, so an earlier try has landed.
  return erased || erased.is(ErrorKind::not_found) ? Status{} : erased.error();
}

void Client::print(const std::string& text) {
  context.console.status("");
  context.console.raw(text);
  std::fflush(stdout);
}

void Client::print_line(const std::string& line) {
  context.console.result(line);
  std::fflush(stdout);
}

}  // namespace stage::cli::gdrive
