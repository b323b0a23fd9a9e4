#include "cli/gdrive/account.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"

namespace stage::cli::gdrive {
namespace {

Status list_conversions(const std::string& field, const Line& line, Client& client) {
  STAGE_ASSIGN(const Json account, client.call("GET", "about", {{"fields", field}}, "get about"));
  Rows rows{{"From", "To"}};
  for (const auto& [from, to] : account.lists('/' + field))
    rows.push_back({printable(from), printable(fmt::to_string(fmt::join(to, ", ")))});
  client.print(table_text(std::move(rows), line));
  return {};
}

}  // namespace

Status about(const Line& line, Client& client) {
  STAGE_ASSIGN(
      const Json account,
      client.call("GET", "about", {{"fields", "maxUploadSize,storageQuota,user"}}, "get about"));
  const bool exact = line.has("--bytes");
  const auto used = account.integer("/storageQuota/usage");
  const auto limit = account.integer("/storageQuota/limit");
  client.say("User: {}, {}\nUsed: {}\nFree: {}\nTotal: {}\nMax upload size: {}",
             printable(account.text("/user/displayName")),
             printable(account.text("/user/emailAddress")), size_text(used, exact),
             limit ? size_text(*limit - used.value_or(0), exact) : "unlimited",
             limit ? size_text(limit, exact) : "unlimited",
             size_text(account.integer("/maxUploadSize"), exact));
  return {};
}

Status about_import(const Line& line, Client& client) {
  return list_conversions("importFormats", line, client);
}

Status about_export(const Line& line, Client& client) {
  return list_conversions("exportFormats", line, client);
}

Status list_changes(const Line& line, Client& client) {
  if (line.has("--now")) {
    STAGE_ASSIGN(const Json start,
                 client.call("GET", "changes/startPageToken", {}, "get start page token"));
    client.say("Page token: {}", printable(start.text("/startPageToken")));
    return {};
  }
  STAGE_ASSIGN(
      const Json page,
      client.call(
          "GET", "changes",
          {{"pageToken", line.text("--since", "1")},
           {"pageSize", line.text("--max", "100")},
           {"restrictToMyDrive", "true"},
           {"fields", "newStartPageToken,nextPageToken,changes(fileId,removed,time,file(name))"}},
          "list changes"));
  Rows rows{{"Id", "Name", "Action", "Time"}};
  for (const Json& change : page.items("/changes")) {
    rows.push_back({printable(change.text("/fileId")),
                    shortened(change.text("/file/name"), line.number("--name-width", 40)),
                    change.text("/removed") == "true" ? "remove" : "update",
                    time_text(change.text("/time"))});
  }
  const bool more = !page.text("/nextPageToken").empty();
  if (rows.size() == 1)
    client.say("No changes");
  else
    client.say("{}\nToken: {}, more: {}", table_text(std::move(rows), line),
               printable(page.text(more ? "/nextPageToken" : "/newStartPageToken")), more);
  return {};
}

}  // namespace stage::cli::gdrive
