#include "cli/gdrive/sharing.hpp"

#include "base/text.hpp"

namespace stage::cli::gdrive {
namespace {

Result<std::vector<Json>> permissions_of(const std::string& id, Client& client) {
  return client.pages(file_path(id, "permissions"), {drive::kAllDrives}, "permissions",
                      "id,role,type,domain,emailAddress,allowFileDiscovery", "list permissions");
}

Status take_back(const std::string& id, const std::string& permission, Client& client) {
  STAGE_TRY(client.call("DELETE", file_path(id, "permissions", permission), {drive::kAllDrives},
                        "revoke permission"));
  client.say("Permission revoked");
  return {};
}

// Drive has one permission for each grantee, so a repeat makes no second one.
Status grant(const std::string& id, const Json& permission, Client& client) {
  STAGE_TRY(client.call(
      "POST", file_path(id, "permissions"),
      {drive::kAllDrives, {"transferOwnership", permission.text("/role") == "owner" ? "true" : ""}},
      "share file", permission));
  return {};
}

}  // namespace

Status share_with_anyone(const std::string& id, Client& client) {
  STAGE_TRY(grant(id, Json().text("/role", "reader").text("/type", "anyone"), client));
  STAGE_ASSIGN(const Json file, client.file(id, "webContentLink"));
  client.say("File is readable by anyone at {}", printable(file.text("/webContentLink")));
  return {};
}

Status share(const Line& line, Client& client) {
  const std::string& id = line.operands[0];
  if (line.has("--revoke")) {
    STAGE_ASSIGN(const auto permissions, permissions_of(id, client));
    for (const Json& permission : permissions) {
      if (permission.text("/role") != "owner")
        STAGE_TRY(take_back(id, permission.text("/id"), client));
    }
    return {};
  }
  const std::string role = line.text("--role", "reader");
  const std::string type = line.text("--type", "anyone");
  if (type == "anyone" && (line.has("--email") || line.has("--domain")))
    return usage_error("this would share it with anyone", "add --type user, group or domain");
  Json permission;
  permission.text("/role", role).text("/type", type);
  if (line.has("--email")) permission.text("/emailAddress", line.text("--email"));
  if (line.has("--domain")) permission.text("/domain", line.text("--domain"));
  if (line.has("--discoverable")) permission.flag("/allowFileDiscovery", true);
  STAGE_TRY(grant(id, permission, client));
  client.say("Granted {} permission to {}", printable(role), printable(type));
  return {};
}

Status list_permissions(const Line& line, Client& client) {
  STAGE_ASSIGN(const auto permissions, permissions_of(line.operands[0], client));
  Rows rows{{"Id", "Type", "Role", "Email", "Domain", "Discoverable"}};
  for (const Json& permission : permissions) {
    auto& row = rows.emplace_back();
    for (const char* field : {"/id", "/type", "/role", "/emailAddress", "/domain"})
      row.push_back(printable(permission.text(field)));
    row.push_back(truth_text(permission.text("/allowFileDiscovery")));
  }
  client.print(table_text(std::move(rows), line));
  return {};
}

Status revoke_permission(const Line& line, Client& client) {
  return take_back(line.operands[0], line.operands[1], client);
}

}  // namespace stage::cli::gdrive
